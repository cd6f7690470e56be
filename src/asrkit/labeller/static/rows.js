// The lists of takes and of discarded takes, as they are shown.

import { $, element } from "./dom.js";
import { attempt } from "./notices.js";
import { STATES } from "./status.js";

const LONGEST_SUMMARY = 30; // characters; the start of a longer text would tell little

export class Rows {
  #rows = new Map(); // by name: { button, text, doubts, prompt }
  #discarded = new Map(); // by place: the button that restores it

  /** `onOpen` is called with the name of a take that is clicked. */
  constructor(prompts, onOpen) {
    Object.assign(this, { prompts, onOpen });
  }

  get names() {
    return [...this.#rows.keys()];
  }

  get(name) {
    return this.#rows.get(name);
  }

  /** Add a take, or bring its row up to date. Call `count` after the last. */
  list({ name, words, state, doubts = [] }) {
    if (!this.#rows.has(name)) {
      const button = namedButton(name, () => this.onOpen(name), "");
      this.#rows.set(name, { button: $("takes").appendChild(button), doubts });
    }
    const row = Object.assign(this.#rows.get(name), { text: words.join(" ") });
    const isDoubted = row.doubts.length > 0;
    const summary = isDoubted ? "Doubtful" : row.text.length > LONGEST_SUMMARY ? "" : row.text;
    row.button.dataset.state = state;
    row.button.classList.toggle("doubted", isDoubted);
    row.button.title = `${name}: ${STATES[state]}`;
    row.button.lastChild.textContent = state.startsWith("sav") ? summary : STATES[state];
    return row;
  }

  count() {
    $("take-count").textContent = this.#rows.size;
    this.prompts.count([...this.#rows.values()].map((row) => row.text));
  }

  point(name) {
    $("takes").querySelector("[aria-current]")?.removeAttribute("aria-current");
    const button = this.get(name)?.button;
    button?.setAttribute("aria-current", true);
    button?.scrollIntoView({ block: "nearest" });
  }

  remove(name) {
    this.get(name).button.remove();
    this.#rows.delete(name);
    this.count();
  }

  /** Put back a row that was removed from this position. */
  insert(name, row, index) {
    this.#rows = new Map([...this.#rows].toSpliced(index, 0, [name, row]));
    $("takes").insertBefore(row.button, $("takes").children[index] ?? null);
    row.button.removeAttribute("aria-current");
    this.count();
  }

  listDiscarded(place, name, onRestore) {
    this.#discarded.set(place, $("discarded").appendChild(namedButton(name, onRestore, "Restore")));
    this.#countDiscarded();
  }

  unlistDiscarded(place) {
    this.#discarded.get(place).remove();
    this.#discarded.delete(place);
    this.#countDiscarded();
  }

  isDiscarded(place) {
    return this.#discarded.has(place);
  }

  #countDiscarded() {
    $("bin").hidden = !this.#discarded.size;
    $("discarded-count").textContent = this.#discarded.size;
  }
}

/** A name is never cut: its folders have a line of their own, and what is too long wraps. */
function namedButton(name, action, note) {
  const cut = name.lastIndexOf("/") + 1;
  const folders = element("i", { textContent: name.slice(0, cut) });
  return element(
    "button",
    { onclick: () => attempt(action) },
    folders,
    element("span", { textContent: name.slice(cut) }),
    element("small", { textContent: note }),
  );
}
