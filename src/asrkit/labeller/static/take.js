// A take's labels, with their history. Every edit is saved at once; one that cannot be stays here.

import { call } from "./server.js";

export class Take {
  past = [];
  future = [];
  isEdited = false; // since the labels were last loaded or saved
  isSaving = false;
  failure = null;
  settled = Promise.resolve(); // once no save is under way
  #revision = 0;

  /** `opened` is the answer to "open". A take with no name is a trial, and is never saved. */
  constructor(opened, onChange) {
    this.name = opened.name;
    this.onChange = onChange;
    this.adopt(opened);
  }

  adopt({ segments, version, fault, source, lock }) {
    // `source` says what proposed the labels, for as long as they are not on disk.
    Object.assign(this, { segments, version, fault, source, lock, isEdited: false, failure: null });
    this.hasSentences = segments.some(([, , name]) => /\s/.test(name));
    this.touch();
  }

  get isEditable() {
    return Boolean(this.name) && !this.lock;
  }

  /** The user has begun or made a change, so replies that are on their way are out of date. */
  touch() {
    this.#revision++;
  }

  /** Call this before a request. The result tells whether the take is still as it was then. */
  watch() {
    const revision = this.#revision;
    return () => revision === this.#revision;
  }

  get state() {
    if (!this.name) return "trial";
    if (this.isSaving) return "saving";
    if (this.isEdited) return "unsaved";
    if (this.fault) return "faulty";
    return this.source ? "unmarked" : "saved";
  }

  edit(segments) {
    if (!this.isEditable || segments === this.segments) return;
    this.past.push(this.segments);
    this.future = [];
    this.#show(segments);
  }

  undo() {
    this.#step(this.past, this.future);
  }

  redo() {
    this.#step(this.future, this.past);
  }

  #step(from, to) {
    if (!from.length) return;
    to.push(this.segments);
    this.#show(from.pop());
  }

  #show(segments) {
    this.segments = segments;
    this.save();
  }

  /** What was shown until now is one undo away. */
  async reload() {
    await this.settled;
    const isUntouched = this.watch();
    const opened = await call("open", { name: this.name });
    if (!isUntouched()) throw new Error(`${this.name} was edited meanwhile, so it was not loaded.`);
    this.past.push(this.segments);
    this.adopt(opened);
    this.onChange(this);
  }

  save(replace = false) {
    if (!this.isEditable) return;
    this.touch();
    this.isEdited = true;
    if (this.isSaving || (this.fault && !replace)) this.onChange(this);
    else this.settled = this.#send(replace);
  }

  /** One request at a time, since each must name the version that the last one wrote. */
  async #send(replace) {
    Object.assign(this, { isSaving: true, failure: null });
    this.onChange(this);
    try {
      while (this.isEdited) {
        const { name, segments, version } = this;
        const saved = await call("save", { name, segments, version, replace });
        Object.assign(this, saved, { fault: null, source: null });
        this.isEdited = segments !== this.segments;
      }
    } catch (error) {
      this.failure = error;
    }
    this.isSaving = false;
    this.onChange(this);
  }
}
