// The folder's takes: which of them is open, and which were discarded.

import { recall, remember } from "./memory.js";
import { attempt, notify } from "./notices.js";
import { Rows } from "./rows.js";
import { call } from "./server.js";
import { showHeard } from "./status.js";
import { Take } from "./take.js";

const LONGEST_RECOGNISED = 30; // seconds; a longer take would keep the model busy

export class Library {
  #rows;
  #opened = new Map(); // by name: the Take, whose edits and history outlast a switch
  #wanted = null;
  #isMissing = false; // the wanted take could not be opened, for want of a server
  #turn = 0; // only the latest request for the editor may fill it
  #discards = []; // those that undo reaches: { place, name, row, index, take, neighbour, edits }
  #moving = Promise.resolve(); // once no take is being discarded or restored

  constructor(editor, prompts, { takes, discarded, model }) {
    Object.assign(this, { editor, prompts, hasModel: Boolean(model) });
    this.#rows = new Rows(prompts, (name) => this.open(name));
    takes.forEach((summary) => this.#rows.list(summary));
    this.#rows.count();
    for (const [place, name] of Object.entries(discarded)) this.#listDiscarded({ place, name });
  }

  /** Open what this tab showed before a reload, or else the take that the command named. */
  async begin(first) {
    const isListed = (name) => this.#rows.get(name);
    await this.open([recall("take"), first ?? this.#rows.names[0]].find(isListed));
  }

  /** Do what failed while there was no server. */
  async resume() {
    for (const take of this.#opened.values()) if (take.failure?.isCutOff) take.retry();
    if (this.#isMissing) await this.#load(this.#wanted);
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
      this.#rows.list({ name, words: prompt.split(" "), state: "saved" }).prompt = prompt;
      this.#rows.count();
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
      this.editor.open(new Take({ name: null, tiers: [{ segments, depth: 0 }] }), sound);
      showHeard(text);
    });
  }

  async step(by) {
    const { names } = this.#rows;
    const name = names[Math.max(0, names.indexOf(this.#wanted) + by)];
    if (name && name !== this.#wanted) await this.open(name);
  }

  /** After the last doubt of a take comes the next take that has any. */
  async nextDoubt() {
    if (this.editor.take && this.editor.nextDoubt()) return;
    const { names } = this.#rows;
    const later = names.slice(names.indexOf(this.#wanted) + 1);
    const next = later.find((name) => this.#rows.get(name).doubts.length);
    if (next) await this.open(next);
    else notify("doubt", ["There are no more doubts."]);
  }

  async discard() {
    const { take } = this.editor;
    if (!take.name) return;
    const row = this.#rows.get(take.name);
    this.prompts.goTo(row.prompt ?? take.words.join(" "));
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
      const index = this.#rows.names.indexOf(name);
      this.#rows.remove(name);
      this.#opened.delete(name);
      const next = this.#rows.names[index] ?? this.#rows.names.at(-1);
      const neighbour = this.#opened.get(next);
      const discard = { place, name, row, index, take, neighbour, edits: neighbour?.past.length };
      this.#listDiscarded(discard);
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

  #listDiscarded(discard) {
    const restore = () => this.#move(() => this.#restore(discard));
    this.#rows.listDiscarded(discard.place, discard.name, restore);
  }

  /** A take that was discarded before the page was loaded has only its place and its name. */
  async #restore(discard) {
    const { place, name, row, index, take } = discard;
    if (!this.#rows.isDiscarded(place)) return;
    const bringing = call("restore", { place });
    const earlier = this.#discards.filter((other) => other !== discard);
    await this.#awaiting(`Restoring ${name}…`, bringing, (_, isLatest) => {
      this.#rows.unlistDiscarded(place);
      if (take) {
        this.#rows.insert(name, row, index);
        this.#opened.set(name, take);
      } else {
        this.#rows.list({ name, words: [], state: "saved" });
      }
      notify("discard", []);
      this.#discards = isLatest ? earlier : [];
      if (isLatest) return this.#load(name);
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
    this.#isMissing = false;
    if (!this.#rows.get(name)) return this.editor.open(null);
    try {
      const known = this.#opened.get(name);
      const isUntouched = known?.watch();
      await known?.settled;
      const [opened, bytes] = await Promise.all([
        call("open", { name }),
        call("samples", { name }),
      ]);
      if (!isLatest()) return;
      const samples = new Float32Array(new Int16Array(bytes));
      for (let i = 0; i < samples.length; i++) samples[i] /= 32768;
      const isNewer = known && (known.isEdited || !isUntouched());
      const isSame = known && known.version === opened.version && !known.lock && !opened.lock;
      const take = isNewer || isSame ? known : new Take(opened, (own) => this.#changed(own));
      this.#opened.set(name, take);
      this.editor.open(take, { samples, rate: opened.rate }, this.#rows.get(name).doubts);
      this.#changed(take);
      notify("notes", notes ?? opened.notes);
      const isPlain = take.tiers.length === 1 && samples.length < LONGEST_RECOGNISED * opened.rate;
      if (this.hasModel && isPlain) this.#recognize(take);
    } catch (error) {
      if (!isLatest()) return;
      this.#isMissing = Boolean(error.isCutOff);
      this.editor.open(null);
      throw error;
    }
  }

  async #recognize(take) {
    try {
      const { text } = await call("recognize", { name: take.name });
      if (take === this.editor.take) showHeard(text);
    } catch (error) {
      if (take === this.editor.take && !error.isCutOff) notify("failure", [error.message]);
    }
  }

  #changed(take) {
    const { name, state, source, failure } = take;
    if (this.#opened.get(name) !== take) return;
    this.#rows.list({ name, state, words: source ? [] : take.words });
    this.#rows.count();
    if (take === this.editor.take) this.editor.refresh();
    else if (take.isEdited && failure && !failure.isCutOff)
      notify("failure", [`${name} is not saved: ${failure.message}`], { error: true });
  }

  #point(name) {
    notify("notes", []);
    this.#wanted = name;
    this.#rows.point(name);
    remember("take", name ?? null);
  }
}
