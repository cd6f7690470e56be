// Edits of a take's tiers: [{ name, depth, segments }]. A deeper tier divides the one before it, as
// phones divide words, and the boundaries that such a family shares stay shared. Each edit returns
// new tiers, or the same ones if there is nothing to do.

import { clamp } from "./dom.js";
import * as segment from "./segments.js";
import { END, SHORTEST, START, edges } from "./segments.js";

/** The positions of the tiers that belong together with the one at `at`, words first. */
export function family(tiers, at) {
  const members = [at - tiers[at].depth];
  while (tiers[members.at(-1) + 1]?.depth) members.push(members.at(-1) + 1);
  return members;
}

/** The boundary moves on every tier that has it, and stops short of the next on any of them. */
export function moveBoundary(tiers, at, from, to, duration) {
  const sharing = family(tiers, at).filter((i) => edges(tiers[i].segments).includes(from));
  const rooms = sharing.map((i) => segment.room(tiers[i].segments, from));
  const low = Math.max(...rooms.map((room) => room[START]));
  const time = clamp(
    to,
    low,
    Math.min(Math.max(duration, from), ...rooms.map((room) => room[END])),
  );
  if (time === from) return tiers;
  return tiers.map((tier, i) =>
    sharing.includes(i) ? { ...tier, segments: segment.move(tier.segments, from, time) } : tier,
  );
}

export function split(tiers, at, time) {
  return withSegments(tiers, at, segment.split(tiers[at].segments, snapped(tiers, at, time)));
}

export function mark(tiers, at, from, to, name) {
  const [start, end] = [snapped(tiers, at, from), snapped(tiers, at, to)];
  return start < end
    ? withSegments(tiers, at, segment.mark(tiers[at].segments, start, end, name))
    : tiers;
}

export function rename(tiers, at, index, name) {
  const { segments } = tiers[at];
  return withSegments(tiers, at, segments.with(index, segments[index].with(2, name)));
}

/** Which neighbour takes a segment's time: the one before it, unless that is in another word. */
export function heir(tiers, at, index) {
  const { segments, depth } = tiers[at];
  const walls = depth ? edges(tiers[at - 1].segments) : [];
  if (index > 0 && !walls.includes(segments[index][START])) return index - 1;
  if (index + 1 < segments.length && !walls.includes(segments[index][END])) return index + 1;
  throw new Error(`This is all that its ${depth ? "word" : "tier"} holds, so it cannot be joined.`);
}

export function join(tiers, at, index) {
  return withSegments(tiers, at, segment.join(tiers[at].segments, index, heir(tiers, at, index)));
}

/** Between two times, a family takes these lists of segments, one for each of its tiers. */
export function replace(tiers, at, from, to, lists) {
  return tiers.map((tier, i) => {
    const list = lists[family(tiers, at).indexOf(i)];
    if (!list) return tier;
    const replaced = segment.replace(tier.segments, from, to, list);
    return { ...tier, segments: [from, to].reduce(segment.joinPauses, replaced) };
  });
}

/** A new boundary takes the time of one close by in its family, so that no sliver is left. */
function snapped(tiers, at, time) {
  const times = family(tiers, at).flatMap((i) => edges(tiers[i].segments));
  return times.find((other) => Math.abs(other - time) < SHORTEST) ?? time;
}

/** Deeper tiers are split at a new boundary, and no segment comes to span two words. */
function withSegments(tiers, at, segments) {
  if (segments === tiers[at].segments) return tiers;
  const [before, after] = [new Set(edges(tiers[at].segments)), new Set(edges(segments))];
  const walls = tiers[at].depth ? edges(tiers[at - 1].segments) : [];
  const lost = walls.filter((time) => before.has(time) && !after.has(time));
  const added = [...after].filter((time) => !before.has(time));
  const cut = (list, times) => times.reduce((parts, time) => segment.split(parts, time, 0), list);
  const deeper = family(tiers, at).filter((i) => i > at);
  return tiers.map((tier, i) => {
    if (i === at) return { ...tier, segments: cut(segments, lost) };
    return deeper.includes(i) ? { ...tier, segments: cut(tier.segments, added) } : tier;
  });
}
