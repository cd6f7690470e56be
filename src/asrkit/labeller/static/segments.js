// Edits of a sorted list of [start, end, name], in seconds. Each returns a new list in which no
// segments overlap, or the same list if there is nothing to do.

export const START = 0;
export const END = 1;
export const SHORTEST = 0.01;

export const isSilence = (name) => name === "sil" || name === "sp";
export const spokenWords = (segments) => segments.map((s) => s[2]).filter((n) => !isSilence(n));
export const indexAt = (segments, time) => segments.findIndex((s) => s[0] <= time && time < s[1]);
export const edges = (segments) => [...new Set(segments.flatMap(([start, end]) => [start, end]))];

/** The earliest and the latest time for a boundary, so that no segment is under SHORTEST. */
export function room(segments, from) {
  let [low, high] = [0, Infinity];
  for (const [start, end] of segments) {
    if (start < from) low = Math.max(low, end === from ? start + SHORTEST : end);
    if (end > from) high = Math.min(high, start === from ? end - SHORTEST : start);
  }
  return [Math.min(low, from), Math.max(high, from)];
}

/** Segments that meet at this boundary move with it. */
export function move(segments, from, to) {
  return segments.map((s) => (s.includes(from) ? s.map((x) => (x === from ? to : x)) : s));
}

export function split(segments, time, shortest = SHORTEST) {
  const index = indexAt(segments, time);
  if (index < 0) return segments;
  const [start, end, name] = segments[index];
  if (time === start || Math.min(time - start, end - time) < shortest) return segments;
  return segments.toSpliced(index, 1, [start, time, name], [time, end, name]);
}

/** The segment's time goes to its neighbour at `heir`. */
export function join(segments, index, heir) {
  const first = Math.min(index, heir);
  const joined = [segments[first][START], segments[first + 1][END], segments[heir][2]];
  return segments.toSpliced(first, 2, joined);
}

/** Two pauses that meet at this time become one. */
export function joinPauses(segments, time) {
  const index = segments.findIndex((s) => s[START] === time);
  const isSeam = index > 0 && [index - 1, index].every((i) => isSilence(segments[i][2]));
  return isSeam ? join(segments, index, index - 1) : segments;
}

/** Give a span a label, and cut back whatever it covers. */
export const mark = (segments, from, to, label) => replace(segments, from, to, [[from, to, label]]);

/** Between two times, `others` take the place of the segments. Rounding leaves no sliver. */
export function replace(segments, from, to, others) {
  const snap = (time) => [from, to].find((edge) => Math.abs(edge - time) < 1e-4) ?? time;
  const snapped = others.map(([start, end, name]) => [snap(start), snap(end), name]);
  return [...within(segments, 0, from), ...within(snapped, from, to), ...within(segments, to)];
}

function within(segments, from, to = Infinity) {
  const inside = segments.filter(([start, end]) => end > from && start < to);
  return inside.map(([start, end, name]) => [Math.max(start, from), Math.min(end, to), name]);
}
