// The folder's takes: their list, and which of them is open.

import { $, element } from "./dom.js";
import { attempt, notify } from "./notices.js";
import { spokenWords } from "./segments.js";
import { call } from "./server.js";
import { STATES, showHeard } from "./status.js";
import { Take } from "./take.js";

const LONGEST_RECOGNISED = 30; // seconds; a longer take would keep the model busy

export class Library {
  #rows = new Map(); // by name: { button, text }
  #opened = new Map(); // by name: the Take, whose edits and history outlast a switch
  #wanted = null;

  constructor(editor, prompts, { takes, model }) {
    Object.assign(this, { editor, prompts, hasModel: Boolean(model) });
    takes.forEach((summary) => this.#list(summary));
    this.#count();
  }

  get hasUnsavedEdits() {
    return [...this.#opened.values()].some((take) => take.isEdited);
  }

  async open(name) {
    this.#point(name);
    try {
      const [opened, bytes] = await Promise.all([
        call("open", { name }),
        call("samples", { name }),
      ]);
      if (name !== this.#wanted) return;
      const samples = new Float32Array(new Int16Array(bytes)).map((sample) => sample / 32768);
      const take = this.#remember(opened);
      this.editor.open(take, { samples, rate: opened.rate });
      this.#changed(take);
      notify("notes", opened.notes);
      if (this.hasModel && samples.length < LONGEST_RECOGNISED * opened.rate) this.#recognize(take);
    } catch (error) {
      if (name !== this.#wanted) return;
      this.editor.open(null);
      throw error;
    }
  }

  /** Show what the model made of a sound that is not kept. */
  openTrial(sound, { text, segments }) {
    this.#point(null);
    this.editor.open(new Take({ name: null, segments }), sound);
    showHeard(text);
  }

  async step(by) {
    const names = [...this.#rows.keys()];
    const name = names[Math.max(0, names.indexOf(this.#wanted) + by)];
    if (name && name !== this.#wanted) await this.open(name);
  }

  async discard() {
    const { name } = this.editor.take;
    if (!name) return;
    const { place } = await call("discard", { name });
    const index = [...this.#rows.keys()].indexOf(name);
    this.#rows.get(name).button.remove();
    this.#rows.delete(name);
    this.#opened.delete(name);
    this.#count();
    const names = [...this.#rows.keys()];
    this.editor.open(null);
    if (names.length) await this.open(names[Math.min(index, names.length - 1)]);
    notify("notes", [`${name} was moved to ${place}, where training does not look.`]);
  }

  #remember(opened) {
    const known = this.#opened.get(opened.name);
    if (known && (known.isEdited || known.version === opened.version)) return known;
    const take = new Take(opened, (changed) => this.#changed(changed));
    this.#opened.set(take.name, take);
    return take;
  }

  async #recognize(take) {
    try {
      const { text } = await call("recognize", { name: take.name });
      if (take === this.editor.take) showHeard(text);
    } catch (error) {
      if (take === this.editor.take) notify("failure", [error.message]);
    }
  }

  #changed(take) {
    const { name, state, source, segments, failure } = take;
    if (this.#opened.get(name) !== take) return;
    this.#list({ name, state, words: source ? [] : spokenWords(segments) });
    this.#count();
    if (take === this.editor.take) this.editor.refresh();
    else if (failure)
      notify("failure", [`${name} is not saved: ${failure.message}`], { error: true });
  }

  #point(name) {
    notify("notes", []);
    this.#rows.get(this.#wanted)?.button.removeAttribute("aria-current");
    this.#wanted = name;
    if (!name) return;
    if (!this.#rows.has(name)) this.#list({ name, words: [], state: "saved" });
    const { button } = this.#rows.get(name);
    button.ariaCurrent = true;
    button.scrollIntoView({ block: "nearest" });
  }

  #list({ name, words, state }) {
    if (!this.#rows.has(name)) {
      const onclick = () => attempt(() => this.open(name));
      const button = element(
        "button",
        { onclick },
        element("span", { textContent: name }),
        element("small"),
      );
      this.#rows.set(name, { button: $("takes").appendChild(button) });
    }
    const row = Object.assign(this.#rows.get(name), { text: words.join(" ") });
    row.button.dataset.state = state;
    row.button.title = `${name}: ${STATES[state]}`;
    row.button.lastChild.textContent = state.startsWith("sav") ? row.text : STATES[state];
  }

  #count() {
    $("take-count").textContent = this.#rows.size;
    this.prompts.count([...this.#rows.values()].map((row) => row.text));
  }
}
