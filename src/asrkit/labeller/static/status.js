// What the page says about the open take, and what can be done about a save that failed.

import { $ } from "./dom.js";
import { notify } from "./notices.js";
import { CHANGED_ON_DISK, connection } from "./server.js";

export const STATES = {
  saved: "Saved",
  saving: "Saving…",
  unsaved: "Not saved",
  stale: "Out of date",
  unmarked: "Not labelled",
  faulty: "Faulty",
  trial: "Not kept",
};

/** With no text, the wait is over. */
export function showWaiting(text) {
  $("editor").inert = Boolean(text);
  $("waiting").hidden = !text;
  $("waiting").textContent = text;
  if (!text) return;
  showObstacle(null);
  $("empty").hidden = true;
  $("take-name").textContent = text;
}

export function showStatus(take, { duration, sound }) {
  showObstacle(take);
  if (!take) return;
  const { name, state, source } = take;
  const isUnknown = connection.isLost && state === "saved";
  const text = source && !take.isEdited ? `Proposed from ${source}, not saved` : STATES[state];
  $("take-name").textContent = name ?? "Trial";
  $("state").dataset.state = isUnknown ? "stale" : state;
  $("state").textContent = isUnknown ? "Not connected" : text;
  const level = String(Math.round(20 * Math.log10(Math.max(sound.peak, 1e-5)))).replace("-", "−");
  $("facts").textContent =
    `${duration.toFixed(2)} s · ${Math.round(sound.rate)} Hz · peak ${level} dB`;
  $("undo").disabled = !take.past.length;
  $("redo").disabled = !take.future.length;
  const awaitsSave = (source || take.needsReview) && !take.fault && !take.isSaving;
  $("save").hidden = !(take.isEditable && awaitsSave);
  $("discard").disabled = !name;
  for (const button of document.querySelectorAll(".edits")) button.disabled = !take.isEditable;
}

export function showHeard(text) {
  $("heard").hidden = false;
  $("heard").querySelector("b").textContent = text || "no words";
}

function showObstacle(take) {
  const report = (lines, actions) => notify("obstacle", lines, { error: true, actions });
  if (take?.failure?.status === CHANGED_ON_DISK) {
    report([take.failure.message, "Load it to go on. Undo then brings your labels back."], {
      "Load the file": () => take.reload(),
    });
  } else if (take?.failure && !take.failure.isCutOff) {
    report([take.failure.message], take.isEdited ? { "Try again": () => take.retry() } : {});
  } else if (take?.fault && take.lock) {
    report([take.fault], { "Load it again": () => take.reload() });
  } else if (take?.fault) {
    report([take.fault, "Nothing is saved until you mend this file or replace it."], {
      "Load it again": () => take.reload(),
      "Replace it, keeping a copy": () => take.save(true),
    });
  } else if (take?.needsReview && take.isEdited) {
    notify("obstacle", ["This proposal needs checking, so it is saved only by Save labels."]);
  } else {
    notify("obstacle", take?.lock ? [take.lock] : []);
  }
}
