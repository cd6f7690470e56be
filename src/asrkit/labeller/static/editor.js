// The take that is open: its selection, and the commands that play and edit it.

import { $, clamp } from "./dom.js";
import { notify } from "./notices.js";
import * as player from "./player.js";
import { END, START, indexAt, join, mark, moveBoundary, split, spokenWords } from "./segments.js";
import { call } from "./server.js";
import { showStatus, showWaiting } from "./status.js";
import { Timeline } from "./timeline.js";

export class Editor {
  take = null;
  timeline = new Timeline();
  #chosen = null; // { index } of a segment, or { start, end } of a region or the cursor

  /** No command reaches the take that is still drawn while another is on its way. */
  suspend(text) {
    player.stop();
    $("label-input").blur();
    this.take = null;
    showWaiting(text);
  }

  open(take, sound) {
    this.suspend("");
    this.take = take;
    $("editor").inert = false;
    $("editor").hidden = !take;
    $("empty").hidden = Boolean(take);
    $("heard").hidden = true;
    this.#chosen = null;
    if (take) this.timeline.load(sound);
    this.refresh();
  }

  refresh() {
    showStatus(this.take, this.timeline);
    if (this.take) this.drawMarks();
  }

  get selection() {
    return this.#selectionIn(this.take.segments);
  }

  #selectionIn(segments) {
    if (this.#chosen?.index === undefined) return this.#chosen;
    const index = clamp(this.#chosen.index, 0, segments.length - 1);
    return { index, start: segments[index][START], end: segments[index][END] };
  }

  drawMarks(segments = this.take.segments) {
    const selection = this.#selectionIn(segments);
    this.timeline.drawMarks(segments, selection);
    const times = selection ? new Set([selection.start, selection.end]) : [];
    const text = [...times].map((time) => time.toFixed(3)).join(" – ");
    $("selection").textContent = text && `${text} s`;
  }

  select(chosen) {
    this.#chosen = chosen;
    this.drawMarks();
  }

  selectNext(step) {
    const { segments } = this.take;
    const from = this.selection
      ? (this.selection.index ?? indexAt(segments, this.selection.start))
      : -1;
    this.select({ index: clamp(from + step, 0, segments.length - 1) });
    this.timeline.reveal(this.#middle());
  }

  zoom(factor) {
    this.timeline.zoom(factor, this.#middle());
  }

  #middle() {
    const { selection, timeline } = this;
    return selection ? (selection.start + selection.end) / 2 : timeline.start + timeline.span / 2;
  }

  /** A segment or a region; from the cursor on; or everything. */
  playSelection(selection = this.selection) {
    const { start = 0, end = 0 } = selection ?? {};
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
    const { segments } = this.take;
    const from = segments[this.#selectedIndex()][side];
    this.take.edit(moveBoundary(segments, from, from + seconds, this.timeline.duration));
  }

  split() {
    if (!this.selection) throw new Error("Click where the segment should be split.");
    this.take.edit(split(this.take.segments, this.#middle()));
  }

  join() {
    const index = this.#selectedIndex();
    this.#chosen = { index: Math.max(index - 1, 0) };
    this.take.edit(join(this.take.segments, index));
  }

  #selectedIndex() {
    const index = this.selection?.index ?? indexAt(this.take.segments, this.selection?.start);
    if (index < 0) throw new Error("Select a segment first.");
    return index;
  }

  async propose() {
    const { take } = this;
    if (!take.isEditable) return;
    const isUntouched = take.watch();
    const proposal = await call("propose", { name: take.name, words: spokenWords(take.segments) });
    if (isUntouched()) take.edit(proposal.segments);
    else proposal.notes = ["The labels changed while Propose ran, so they stay as they are."];
    if (take === this.take) notify("notes", proposal.notes);
  }

  /** Rename the selected segment, or make one of the selected region. */
  label() {
    const { take } = this;
    if (!take.isEditable) return;
    take.touch();
    if (!(this.selection?.start < this.selection?.end))
      this.select({ index: this.#selectedIndex() });
    const { start, end, index } = this.selection;
    const old = take.segments[index]?.[2] ?? "";
    this.timeline.reveal(this.#middle());
    askForLabel(old, this.timeline.left(this.#middle()), (text) => {
      // A label is one word, unless the file holds sentences.
      const name = text.replaceAll(/\s+/g, take.hasSentences ? " " : "_");
      if (index >= 0) return take.edit(take.segments.with(index, [start, end, name]));
      const marked = mark(take.segments, start, end, name);
      this.#chosen = { index: indexAt(marked, start) };
      take.edit(marked);
    });
  }
}

function askForLabel(old, left, onLabel) {
  const input = Object.assign($("label-input"), { value: old, hidden: false });
  input.style.left = `clamp(85px, ${left}, 100% - 85px)`;
  input.onkeydown = ({ key, isComposing }) => {
    if (isComposing) return; // these keys belong to the input method
    if (key === "Escape") input.value = old;
    if (key === "Escape" || key === "Enter") input.blur();
  };
  input.onblur = () => {
    input.onblur = null;
    input.hidden = true;
    const text = input.value.trim();
    if (text && input.value !== old) onLabel(text);
  };
  input.focus();
  input.select();
}
