// Draws the visible span of a sound, and where that lies in the whole.

import { $, clamp, element } from "./dom.js";
import { drawMarks, timed } from "./marks.js";
import { START, isSilence } from "./segments.js";
import { drawSpectrogram, highestFrequency } from "./spectrogram.js";
import { drawWaveform } from "./waveform.js";

// In seconds
const NARROWEST_VIEW = 0.05;
const WORD_VIEW = 6; // a take of more than twice its view opens zoomed in
const PHONE_VIEW = 2;

export class Timeline {
  sound = null;
  #marks = null;
  #frame = 0;
  #isFollowing = false; // the playhead was in view when it was last drawn

  /** `onShow` is called with [start, span] whenever the view changes. */
  constructor(onShow) {
    this.onShow = onShow;
    new ResizeObserver(() => this.sound && this.show(this.start, this.span)).observe($("timeline"));
  }

  /** A long take opens at its first word. The result tells whether it is one. */
  load({ samples, rate }, tiers, doubts) {
    let peak = 0;
    for (let i = 0; i < samples.length; i++) peak = Math.max(peak, Math.abs(samples[i]));
    this.sound = { samples, rate, peak };
    this.duration = samples.length / rate;
    this.#marks = { tiers, at: 0, selection: null, doubts };
    const marks = timed(doubts).map(({ start, end }) =>
      element("i", { style: this.#onMap(start, end - start) }),
    );
    $("map").replaceChildren($("window"), ...marks);
    const span = tiers.some((tier) => tier.depth) ? PHONE_VIEW : WORD_VIEW;
    const isLong = this.duration > 2 * span;
    const starts = tiers.map(({ segments }) => segments.find((s) => !isSilence(s[2]))?.[START]);
    const first = Math.min(...starts.filter((time) => time >= 0), this.duration);
    this.show(first - span / 10, isLong ? span : Infinity);
    return isLong;
  }

  show(start, span) {
    this.span = Math.min(this.duration, Math.max(span, NARROWEST_VIEW));
    this.start = clamp(start, 0, this.duration - this.span);
    Object.assign($("window").style, this.#onMap(this.start, this.span));
    $("map").classList.toggle("whole", this.span === this.duration);
    this.drawMarks();
    this.onShow([this.start, this.span]);
    cancelAnimationFrame(this.#frame);
    this.#frame = requestAnimationFrame(() => this.#drawSound());
  }

  /** By shares of the view. */
  scroll(by) {
    this.show(this.start + by * this.span, this.span);
  }

  /** Bring all of a stretch into the middle of the view. */
  frame(start, end) {
    const span = Math.max(this.span, 1.2 * (end - start));
    this.show((start + end - span) / 2, span);
  }

  zoom(factor, around) {
    const span = Math.max(this.span / factor, NARROWEST_VIEW);
    this.show(around - ((around - this.start) * span) / this.span, span);
  }

  reveal(time) {
    if (!this.isVisible(time)) this.show(time - this.span / 2, this.span);
  }

  timeAt(clientX) {
    const { left, width } = $("timeline").getBoundingClientRect();
    return this.start + ((clientX - left) / width) * this.span;
  }

  left(time) {
    return `${100 * this.#share(time)}%`;
  }

  drawMarks(changes = {}) {
    drawMarks(this, Object.assign(this.#marks, changes));
  }

  /** The view turns like a page when the playhead leaves it. */
  drawPlayhead(time) {
    if (time > this.start + this.span && this.#isFollowing) this.show(time, this.span);
    this.#isFollowing = time !== null && this.isVisible(time);
    $("playhead").hidden = !this.#isFollowing;
    $("playhead").style.left = this.left(time);
  }

  #drawSound() {
    const [start, end] = [this.start, this.start + this.span];
    drawWaveform($("waveform"), this.sound, start, end);
    drawSpectrogram($("spectrogram"), this.sound, start, end);
    const times = ticks(start, end, $("timeline").clientWidth / 110).map((time) =>
      element("span", { textContent: `${time} s`, style: { left: this.left(time) } }),
    );
    $("axis").replaceChildren(...times);
    const highest = highestFrequency(this.sound.rate) / 1000;
    const frequencies = ticks(0, highest, 4).map((kHz) =>
      element("span", {
        textContent: `${kHz} kHz`,
        style: { top: `${100 - (100 * kHz) / highest}%` },
      }),
    );
    $("frequencies").replaceChildren(...frequencies);
  }

  #share = (time) => clamp((time - this.start) / this.span, 0, 1);

  isVisible(time) {
    return this.start <= time && time <= this.start + this.span + 1e-6;
  }

  #onMap(start, span) {
    return { left: `${(100 * start) / this.duration}%`, width: `${(100 * span) / this.duration}%` };
  }

  box(start, end) {
    return { left: this.left(start), width: `${100 * (this.#share(end) - this.#share(start))}%` };
  }
}

/** At most `count` round numbers, clear of both ends. */
function ticks(low, high, count) {
  const least = (high - low) / Math.max(count, 1);
  const power = 10 ** Math.floor(Math.log10(least));
  const step = power * [1, 2, 5, 10].find((factor) => factor * power >= least);
  const found = [];
  for (let n = Math.ceil((low + least / 4) / step); n * step < high - least / 4; n++) {
    found.push(Number((n * step).toFixed(4)));
  }
  return found;
}
