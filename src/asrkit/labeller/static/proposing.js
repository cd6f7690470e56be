// New boundaries for words that are labelled already. Their phones follow them.

import { notify } from "./notices.js";
import { END, START, isSilence, spokenWords } from "./segments.js";
import { call } from "./server.js";
import { family, replace } from "./tiers.js";

const MARGIN = 0.006; // seconds; doubts name their times to 10 ms
const NO_PHONES = "Only a model can place phones: start asrkit label with --model and --lexicon.";

export async function propose(editor) {
  const { take, at, selection } = editor;
  if (!take.isEditable) return;
  const members = family(take.tiers, at);
  const span = wordsToPlace(take.tiers[members[0]].segments, selection, take.tiers.length > 1);
  const isUntouched = take.watch();
  let notes = ["Proposing…"];
  notify("notes", notes);
  try {
    const proposal = await call("propose", { name: take.name, ...span });
    const lists = [proposal.words, proposal.phones].filter((list) => list.length);
    if (!isUntouched()) {
      notes = ["The labels changed while Propose ran, so they stay as they are."];
    } else if (lists.length < members.length) {
      notes = [proposal.refusal ?? NO_PHONES];
    } else {
      notes = proposal.notes;
      take.needsReview = !proposal.is_trusted || (take.needsReview && Boolean(span.end));
      take.edit(replace(take.tiers, at, span.start, span.end ?? Infinity, lists));
    }
  } catch (error) {
    notes = [];
    throw error;
  } finally {
    if (take === editor.take) notify("notes", notes);
  }
}

/** Those that a region touches, or else all. An alignment is never redone as a whole unasked. */
function wordsToPlace(segments, selection, isAlignment) {
  const { start, end, index } = selection ?? {};
  if (!(start < end && (isAlignment || index === undefined))) {
    if (isAlignment) throw new Error("Select the words that are to be aligned again.");
    return { words: spokenWords(segments), start: 0 };
  }
  const touched = segments.filter((s) => s[END] > start + MARGIN && s[START] < end - MARGIN);
  if (touched.every((s) => isSilence(s[2]))) throw new Error("The selection holds no word.");
  // The rest of a pause may hold another speaker.
  const edge = (segment, side, time) =>
    isSilence(segment[2]) && Math.abs(segment[side] - time) > 2 * MARGIN ? time : segment[side];
  const [first, last] = [edge(touched[0], START, start), edge(touched.at(-1), END, end)];
  return { words: spokenWords(touched), start: first, end: last };
}
