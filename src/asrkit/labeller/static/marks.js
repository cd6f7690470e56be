// The tiers, boundaries, doubts and selection of the span that is in view.

import { $, clamp, element } from "./dom.js";
import { edges, isSilence } from "./segments.js";

// In pixels
const WIDEST_HANDLE = 14;
const ROOM_FOR_HANDLES = 12; // on average for each boundary; closer ones could not be told apart
const ROOM_FOR_LABELS = 4;
// With more boundaries than this in view, a drag over the sound would seldom miss them all.
const MOST_OVER_SOUND = 12;

/** `at` is the active tier. `selection` is null or { start, end }, with a segment's `index`. */
export function drawMarks(view, { tiers, at, selection, doubts }) {
  const width = $("timeline").clientWidth;
  const rows = [];
  const overlay = timed(doubts).map((doubt) => band(view, doubt, "doubt"));
  if (selection) overlay.push(band(view, selection, regionKind(selection)));
  tiers.forEach((tier, row) => {
    const times = edges(tier.segments).filter((time) => view.isVisible(time));
    const room = width / times.length;
    const boxes =
      room < ROOM_FOR_LABELS
        ? [element("p", { textContent: "Zoom in to see the labels." })]
        : segmentBoxes(view, tier.segments, row === at ? selection?.index : null);
    const dataset = tiers.length > 1 ? { name: tier.name, depth: tier.depth } : {};
    rows.push(element("div", { className: "tier", dataset, ariaCurrent: row === at }, ...boxes));
    if (room < ROOM_FOR_HANDLES) return;
    const isOverSound = tiers.length === 1 && times.length <= MOST_OVER_SOUND;
    if (row === at && !isOverSound) overlay.push(...times.map((time) => guide(view, time)));
    const gapTo = (time, other) => (Math.abs((other ?? Infinity) - time) / view.span) * width;
    times.forEach((time, i) => {
      const gap = Math.min(gapTo(time, times[i - 1]), gapTo(time, times[i + 1]));
      const handle = boundary(view, time, row, clamp(gap / 2, 3, WIDEST_HANDLE));
      handle.classList.toggle("tall", isOverSound);
      handle.style.setProperty("--below", tiers.length - 1 - row);
      overlay.push(handle);
    });
  });
  $("timeline").style.setProperty("--tiers", tiers.length);
  $("timeline").classList.toggle("layered", tiers.length > 1);
  $("tiers").replaceChildren(...rows);
  $("overlay").replaceChildren(...overlay);
}

export const timed = (doubts) =>
  doubts.flatMap(([start, end]) => (start === null || end === null ? [] : [{ start, end }]));

const regionKind = ({ start, end, index }) =>
  index >= 0 ? "region" : start < end ? "region free" : "cursor";

const band = (view, { start, end }, className) =>
  element("div", { className, style: view.box(start, end) });

const guide = (view, time) =>
  element("div", { className: "guide", style: { left: view.left(time) } });

function segmentBoxes(view, segments, selected) {
  return segments.flatMap(([start, end, name], index) => {
    if (end <= view.start || start >= view.start + view.span) return [];
    const style = view.box(start, end);
    const box = element("div", { className: "segment", textContent: name, style });
    box.classList.toggle("silence", isSilence(name));
    box.classList.toggle("selected", index === selected);
    return [box];
  });
}

function boundary(view, time, tier, pixels) {
  const isOuter = time === 0 || time > view.duration - 1e-4;
  const style = { left: view.left(time), width: `${pixels}px` };
  const className = isOuter ? "boundary outer" : "boundary";
  return element("div", { className, dataset: { time, tier }, style });
}
