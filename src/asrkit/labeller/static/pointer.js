// The mouse, pen or finger on the timeline.

import { $, clamp } from "./dom.js";
import { SHORTEST, indexAt } from "./segments.js";
import { moveBoundary } from "./tiers.js";

const CLICK_PIXELS = 3;

export function followPointer(editor) {
  const surface = $("timeline");
  const { timeline } = editor;
  const timeOf = (event) => clamp(timeline.timeAt(event.clientX), 0, timeline.duration);
  const tierAt = ({ clientY }) =>
    [...$("tiers").children].findLastIndex((row) => clientY >= row.getBoundingClientRect().top);

  function drag(onMove, onDrop) {
    const { take } = editor; // a key may open another in the middle of the drag
    surface.onpointermove = (event) => take === editor.take && onMove(event);
    surface.onlostpointercapture = () => {
      surface.onpointermove = surface.onlostpointercapture = null;
      if (take === editor.take) onDrop();
    };
  }

  function dragBoundary(at, from, down) {
    const { take } = editor;
    const before = take.tiers;
    let moved = before;
    take.touch();
    if (at !== editor.at) editor.select(null, at);
    drag(
      (event) => {
        const to = from + timeline.timeAt(event.clientX) - timeline.timeAt(down.clientX);
        const isClick = event.clientX === down.clientX;
        moved = isClick ? before : moveBoundary(before, at, from, to, timeline.duration);
        editor.drawMarks(moved);
      },
      // A key may have changed the labels in the middle of the drag.
      () => (take.tiers === before && moved !== before ? take.edit(moved) : editor.drawMarks()),
    );
  }

  function dragRegion(down) {
    const anchor = timeOf(down);
    editor.select({ start: anchor, end: anchor });
    drag(
      (event) => {
        const [start, end] = [anchor, timeOf(event)].sort((a, b) => a - b);
        const isClick = Math.abs(event.clientX - down.clientX) < CLICK_PIXELS;
        if (!isClick && end - start >= SHORTEST) editor.select({ start, end });
      },
      () => editor.selection?.start < editor.selection?.end && editor.playSelection(),
    );
  }

  surface.onpointerdown = (event) => {
    if (!editor.take || event.button !== 0 || event.target === $("label-input")) return;
    const { time, tier } = event.target.dataset;
    $("label-input").blur();
    surface.setPointerCapture(event.pointerId);
    const at = tierAt(event);
    const index = indexAt(editor.take.tiers[at]?.segments ?? [], timeOf(event));
    if (time && editor.take.isEditable) {
      dragBoundary(Number(tier), Number(time), event);
    } else if (index >= 0) {
      editor.select({ index }, at);
      editor.playSelection();
    } else {
      dragRegion(event);
    }
  };

  surface.ondblclick = (event) => {
    if (editor.take && tierAt(event) >= 0 && event.target !== $("label-input")) editor.label();
  };

  surface.onwheel = (event) => {
    event.preventDefault();
    const sideways = event.deltaX || (event.shiftKey ? event.deltaY : 0);
    if (event.shiftKey || Math.abs(event.deltaX) > Math.abs(event.deltaY)) {
      timeline.scroll(sideways / surface.clientWidth);
    } else {
      timeline.zoom(Math.exp(-event.deltaY / 400), timeOf(event));
    }
  };

  $("map").onpointerdown = $("map").onpointermove = (event) => {
    if (event.type === "pointerdown") $("map").setPointerCapture(event.pointerId);
    if (!$("map").hasPointerCapture(event.pointerId)) return;
    const { left, width } = $("map").getBoundingClientRect();
    const time = ((event.clientX - left) / width) * timeline.duration;
    timeline.frame(time, time);
  };
}
