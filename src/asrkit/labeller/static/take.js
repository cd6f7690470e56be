// A take's labels, with their history. Every edit is saved at once; one that cannot be stays here.

import { spokenWords } from "./segments.js";
import { CHANGED_ON_DISK, call } from "./server.js";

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

  adopt({ tiers, version, fault, source, needsReview, lock }) {
    // `source` says what proposed the labels, for as long as they are not on disk.
    Object.assign(this, { tiers, version, fault, source, needsReview, lock });
    Object.assign(this, { isEdited: false, failure: null });
    this.hasSentences = tiers.some(({ segments }) => segments.some((s) => /\s/.test(s[2])));
    this.touch();
  }

  get words() {
    return this.tiers.flatMap(({ segments, depth }) => (depth ? [] : spokenWords(segments)));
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
    if (this.failure) return "stale";
    if (this.fault) return "faulty";
    return this.source ? "unmarked" : "saved";
  }

  edit(tiers) {
    if (!this.isEditable || tiers === this.tiers) return;
    this.past.push(this.tiers);
    this.future = [];
    this.#show(tiers);
  }

  undo() {
    this.#step(this.past, this.future);
  }

  redo() {
    this.#step(this.future, this.past);
  }

  #step(from, to) {
    if (!from.length) return;
    to.push(this.tiers);
    this.#show(from.pop());
  }

  #show(tiers) {
    this.tiers = tiers;
    this.#keep(false);
  }

  /** Learn whether the labels on disk are still those that were loaded or saved here. */
  async verify() {
    if (this.isEdited || this.isSaving) return;
    const isUntouched = this.watch();
    const message = `The labels of ${this.name} changed on disk.`;
    const failure = await call("version", { name: this.name }).then(
      ({ version }) => (version === this.version ? null : { message, status: CHANGED_ON_DISK }),
      (error) => (error.isCutOff ? this.failure : error),
    );
    if (!isUntouched() || failure?.message === this.failure?.message) return;
    this.failure = failure;
    this.onChange(this);
  }

  /** What was shown until now is one undo away, unless the file has other tiers now. */
  async reload() {
    await this.settled;
    const isUntouched = this.watch();
    const opened = await call("open", { name: this.name });
    if (!isUntouched()) throw new Error(`${this.name} was edited meanwhile, so it was not loaded.`);
    const names = (tiers) => (tiers.length > 1 ? tiers.map(({ name }) => name).join("\n") : "");
    const isAlike = names(opened.tiers) === names(this.tiers) && !this.lock;
    [this.past, this.future] = [isAlike ? [...this.past, this.tiers] : [], []];
    this.adopt(opened);
    this.onChange(this);
  }

  /** The user's own wish, which also accepts a proposal. */
  save(replace = false) {
    this.needsReview = false;
    this.#keep(replace);
  }

  retry() {
    this.#keep(Boolean(this.fault));
  }

  #keep(replace) {
    if (!this.isEditable) return;
    this.touch();
    this.isEdited = true;
    if (this.isSaving || this.needsReview || (this.fault && !replace)) this.onChange(this);
    else this.settled = this.#send(replace);
  }

  /** One request at a time, since each must name the version that the last one wrote. */
  async #send(replace) {
    Object.assign(this, { isSaving: true, failure: null });
    this.onChange(this);
    try {
      while (this.isEdited) {
        const { name, tiers, version } = this;
        const lists = tiers.map(({ segments }) => segments);
        const saved = await call("save", { name, tiers: lists, version, replace });
        Object.assign(this, saved, { fault: null, source: null });
        this.isEdited = tiers !== this.tiers;
      }
    } catch (error) {
      this.failure = error;
    }
    this.isSaving = false;
    this.onChange(this);
  }
}
