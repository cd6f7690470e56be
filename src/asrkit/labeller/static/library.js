// The folder's takes: their list, and which of them is open.

import { $, element } from "./dom.js";
import { attempt, notify } from "./notices.js";
import { spokenWords } from "./segments.js";
import { call } from "./server.js";
import { STATES, showHeard } from "./status.js";
import { Take } from "./take.js";

const LONGEST_RECOGNISED = 30; // seconds; a longer take would keep the model busy

export class Library {
  #rows = new Map(); // by name: { button, text, prompt }
  #opened = new Map(); // by name: the Take, whose edits and history outlast a switch
  #wanted = null;
  #turn = 0; // only the latest request for the editor may fill it
  #discards = []; // those that undo reaches: { place, row, index, take, neighbour, edits }
  #moving = Promise.resolve(); // once no take is being discarded or restored

  constructor(editor, prompts, { takes, model }) {
    Object.assign(this, { editor, prompts, hasModel: Boolean(model) });
    takes.forEach((summary) => this.#list(summary));
    this.#count();
  }

  get hasUnsavedEdits() {
    return [...this.#opened.values()].some((take) => take.isEdited);
  }

  /** The user's own choice of a take, whose history undo follows from now on. */
  async open(name) {
    this.#discards = [];
    await this.#load(name);
  }

  /** `saving` gives the answer to "record", or nothing if the take was not saved. */
  async openRecorded(prompt, saving) {
    this.#discards = [];
    notify("discard", []);
    await this.#awaiting("Saving the take…", saving, async ({ name, notes }, isLatest) => {
      this.#list({ name, words: prompt.split(" "), state: "saved" });
      this.#rows.get(name).prompt = prompt;
      this.#count();
      if (isLatest) await this.#load(name, notes);
      else notify("notes", [`${name} was saved.`, ...notes]);
    });
  }

  /** Show what the model makes of a sound that is not kept. */
  async openTrial(sound, recognising) {
    this.#discards = [];
    await this.#awaiting("Recognising…", recognising, ({ text, segments }, isLatest) => {
      if (!isLatest) return;
      this.#point(null);
      this.editor.open(new Take({ name: null, segments }), sound);
      showHeard(text);
    });
  }

  async step(by) {
    const names = [...this.#rows.keys()];
    const name = names[Math.max(0, names.indexOf(this.#wanted) + by)];
    if (name && name !== this.#wanted) await this.open(name);
  }

  async discard() {
    const { take } = this.editor;
    if (!take.name) return;
    const row = this.#rows.get(take.name);
    this.prompts.goTo(row.prompt ?? spokenWords(take.segments).join(" "));
    const isLatest = this.#claim(`Discarding ${take.name}…`);
    take.touch();
    const discards = this.#discards;
    await this.#move(async () => {
      const { name } = take;
      await take.settled;
      const { place } = await call("discard", { name }).catch((error) => {
        if (isLatest()) attempt(() => this.#load(name));
        throw error;
      });
      const index = [...this.#rows.keys()].indexOf(name);
      row.button.remove();
      this.#rows.delete(name);
      this.#opened.delete(name);
      this.#count();
      const next = [...this.#rows.keys()].at(Math.min(index, this.#rows.size - 1));
      const neighbour = this.#opened.get(next);
      const discard = { place, row, index, take, neighbour, edits: neighbour?.past.length };
      discards.push(discard);
      if (this.#wanted === name) {
        if (neighbour) neighbour.future = []; // as after any other action
        attempt(() => this.#load(next));
      }
      notify("discard", [`${name} was moved to ${place}, where training does not look.`], {
        actions: { "Bring it back": () => this.#move(() => this.#restore(discard)) },
      });
    });
  }

  /** Take back the last action: an edit since the last Discard, or else that Discard. */
  async undo() {
    const { take } = this.editor;
    const { neighbour, edits } = this.#discards.at(-1) ?? {};
    if (take && take.past.length > (take === neighbour ? edits : 0)) return take.undo();
    await this.#move(() => this.#discards.length && this.#restore(this.#discards.at(-1)));
  }

  async #restore(discard) {
    const { place, row, index, take } = discard;
    if (this.#rows.has(take.name)) return;
    const bringing = call("restore", { place });
    const earlier = this.#discards.filter((other) => other !== discard);
    await this.#awaiting(`Restoring ${take.name}…`, bringing, (_, isLatest) => {
      this.#rows = new Map([...this.#rows].toSpliced(index, 0, [take.name, row]));
      $("takes").insertBefore(row.button, $("takes").children[index] ?? null);
      row.button.removeAttribute("aria-current");
      this.#opened.set(take.name, take);
      this.#count();
      notify("discard", []);
      this.#discards = isLatest ? earlier : [];
      if (isLatest) return this.#load(take.name);
    });
  }

  /** One at a time, so that undo meets them in order. */
  #move(action) {
    const done = this.#moving.then(action);
    this.#moving = done.catch(() => {}); // the caller reports it
    return done;
  }

  /** Suspend the editor. The result tells whether nothing else has claimed it since. */
  #claim(text) {
    const turn = ++this.#turn;
    this.editor.suspend(text);
    return () => turn === this.#turn;
  }

  /** Suspend the editor until `reply` comes. Without one, the last take is opened again. */
  async #awaiting(text, reply, onReply) {
    const isLatest = this.#claim(text);
    let answer;
    try {
      answer = await reply;
    } finally {
      // The failure of the reply is the one to report.
      if (!answer && isLatest()) await this.#load(this.#wanted).catch(() => {});
    }
    if (answer) await onReply(answer, isLatest());
  }

  async #load(name, notes = null) {
    const isLatest = this.#claim(`Opening ${name}…`);
    this.#point(name);
    if (!this.#rows.has(name)) return this.editor.open(null);
    try {
      const known = this.#opened.get(name);
      const isUntouched = known?.watch();
      await known?.settled;
      const [opened, bytes] = await Promise.all([
        call("open", { name }),
        call("samples", { name }),
      ]);
      if (!isLatest()) return;
      const samples = new Float32Array(new Int16Array(bytes)).map((sample) => sample / 32768);
      const isNewer = known && (known.isEdited || !isUntouched());
      const isSame = known && known.version === opened.version && !known.lock && !opened.lock;
      const take = isNewer || isSame ? known : new Take(opened, (own) => this.#changed(own));
      this.#opened.set(name, take);
      this.editor.open(take, { samples, rate: opened.rate });
      this.#changed(take);
      notify("notes", notes ?? opened.notes);
      if (this.hasModel && samples.length < LONGEST_RECOGNISED * opened.rate) this.#recognize(take);
    } catch (error) {
      if (!isLatest()) return;
      this.editor.open(null);
      throw error;
    }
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
    if (!this.#rows.has(name)) return;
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
