// The take that is open: its selection, and the commands that play and edit it.

import { $, clamp } from "./dom.js";
import { askForLabel } from "./label_input.js";
import { recall, remember } from "./memory.js";
import { notify } from "./notices.js";
import * as player from "./player.js";
import { END, START, indexAt } from "./segments.js";
import { showStatus, showWaiting } from "./status.js";
import * as tier from "./tiers.js";
import { Timeline } from "./timeline.js";

export class Editor {
  take = null;
  timeline = new Timeline((view) => this.take?.name && remember("view", [this.take.name, view]));
  at = 0; // the position of the active tier
  #chosen = null; // { index } of a segment, or { start, end } of a region or the cursor
  #doubts = []; // of the model, about this take: [start, end, text, name of the tier]
  #doubt = -1; // the one that was shown last

  /** No command reaches the take that is still drawn while another is on its way. */
  suspend(text) {
    player.stop();
    $("label-input").blur();
    this.take = null;
    notify("doubt", []);
    showWaiting(text);
  }

  open(take, sound, doubts = []) {
    this.suspend("");
    this.take = take;
    $("editor").hidden = !take;
    $("empty").hidden = Boolean(take);
    $("heard").hidden = true;
    $("next-doubt").hidden = !doubts.length;
    [this.at, this.#chosen, this.#doubts, this.#doubt] = [0, null, doubts, -1];
    if (take) {
      const [name, view] = recall("view") ?? [];
      const isLong = this.timeline.load(sound, take.tiers, doubts);
      this.nextDoubt();
      if (isLong && name === take.name) this.timeline.show(...view);
    }
    this.refresh();
  }

  refresh() {
    showStatus(this.take, this.timeline);
    if (this.take) this.drawMarks();
  }

  get segments() {
    return this.take.tiers[this.at].segments;
  }

  get selection() {
    return this.#selectionIn(this.segments);
  }

  #selectionIn(segments) {
    if (this.#chosen?.index === undefined) return this.#chosen;
    const index = clamp(this.#chosen.index, 0, segments.length - 1);
    return { index, start: segments[index][START], end: segments[index][END] };
  }

  drawMarks(tiers = this.take.tiers) {
    this.at = Math.min(this.at, tiers.length - 1); // a file that was loaded again may have fewer
    const selection = this.#selectionIn(tiers[this.at].segments);
    this.timeline.drawMarks({ tiers, at: this.at, selection });
    const times = selection ? new Set([selection.start, selection.end]) : [];
    const text = [...times].map((time) => time.toFixed(3)).join(" – ");
    $("selection").textContent = text && `${text} s`;
  }

  select(chosen, at = this.at) {
    [this.#chosen, this.at] = [chosen, at];
    this.drawMarks();
  }

  /** With no segment selected, the first at the cursor, in the region or in view. */
  selectNext(step) {
    const { index, start = this.timeline.start } = this.selection ?? {};
    const next = index >= 0 ? index + step : this.#indexFrom(start, this.at);
    this.select({ index: clamp(next, 0, this.segments.length - 1) });
    this.timeline.reveal(this.#middle());
  }

  /** A region or the cursor stays, and a segment gives way to the one at its start. */
  selectTier(step) {
    const at = clamp(this.at + step, 0, this.take.tiers.length - 1);
    const { index, start } = this.selection ?? {};
    this.select(index >= 0 ? { index: this.#indexFrom(start, at) } : this.#chosen, at);
  }

  #indexFrom(time, at) {
    const { segments } = this.take.tiers[at];
    const index = segments.findIndex((segment) => segment[END] > time);
    return index < 0 ? segments.length - 1 : index;
  }

  /** Show and select the next doubtful place. False if this take has no more. */
  nextDoubt() {
    if (this.#doubt + 1 >= this.#doubts.length) return false;
    const [start, end, text, name] = this.#doubts[++this.#doubt];
    notify("doubt", [`Doubt ${this.#doubt + 1} of ${this.#doubts.length}: ${text}`]);
    if (start === null || end === null) return true;
    const at = this.take.tiers.findIndex((tier) => tier.name === name);
    this.select({ start, end }, Math.max(at, 0));
    this.timeline.frame(start, end);
    return true;
  }

  zoom(factor) {
    const isInView = this.timeline.isVisible(this.#middle());
    this.timeline.zoom(factor, this.#middle(isInView ? this.selection : null));
  }

  #middle(selection = this.selection) {
    const { start, span } = this.timeline;
    return selection ? (selection.start + selection.end) / 2 : start + span / 2;
  }

  /** A segment or a region; or from the cursor, or the start of the view, on. */
  playSelection(selection = this.selection) {
    const { start = this.timeline.start, end = 0 } = selection ?? {};
    player.play(this.timeline.sound, start, start < end ? end : this.timeline.duration, (time) => {
      this.timeline.drawPlayhead(time);
      $("play").textContent = time === null ? "Play" : "Stop";
    });
  }

  togglePlaying() {
    if (player.isPlaying()) player.stop();
    else this.playSelection();
  }

  nudge(side, seconds) {
    const { take, at, timeline } = this;
    const from = this.segments[this.#selectedIndex()][side];
    take.edit(tier.moveBoundary(take.tiers, at, from, from + seconds, timeline.duration));
  }

  split() {
    if (!this.selection) throw new Error("Click where the segment should be split.");
    this.take.edit(tier.split(this.take.tiers, this.at, this.#middle()));
  }

  join() {
    const { take, at } = this;
    const index = this.#selectedIndex();
    this.#chosen = { index: Math.min(index, tier.heir(take.tiers, at, index)) };
    take.edit(tier.join(take.tiers, at, index));
  }

  #selectedIndex() {
    const index = this.selection?.index ?? indexAt(this.segments, this.selection?.start);
    if (index < 0) throw new Error("Select a segment first.");
    return index;
  }

  /** Rename the selected segment, or make one of the selected region. */
  label() {
    const { take, at } = this;
    if (!take.isEditable) return;
    take.touch();
    if (!(this.selection?.start < this.selection?.end))
      this.select({ index: this.#selectedIndex() });
    const { start, end, index } = this.selection;
    this.timeline.reveal(this.#middle());
    const place = { left: this.timeline.left(this.#middle()), below: take.tiers.length - 1 - at };
    askForLabel(this.segments[index]?.[2] ?? "", place, (text) => {
      // A label is one word, unless the file holds sentences.
      const name = text.replaceAll(/\s+/g, take.hasSentences ? " " : "_");
      if (index >= 0) return take.edit(tier.rename(take.tiers, at, index, name));
      const marked = tier.mark(take.tiers, at, start, end, name);
      this.#chosen = { index: indexAt(marked[at].segments, (start + end) / 2) };
      take.edit(marked);
    });
  }
}
