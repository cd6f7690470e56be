// What the page says about the open take, and what can be done about a save that failed.

import { $ } from "./dom.js";
import { notify } from "./notices.js";
import { CHANGED_ON_DISK } from "./server.js";

export const STATES = {
  saved: "Saved",
  saving: "Saving…",
  unsaved: "Not saved",
  unmarked: "Not labelled",
  faulty: "Faulty",
  trial: "Not kept",
};

export function showWaiting(text) {
  showObstacle(null);
  $("editor").inert = true;
  $("take-name").textContent = text;
}

export function showStatus(take, { duration, sound }) {
  showObstacle(take);
  if (!take) return;
  const { name, state, source } = take;
  $("take-name").textContent = name ?? "Trial";
  $("state").dataset.state = state;
  $("state").textContent =
    source && !take.isEdited ? `Proposed from ${source}, not saved` : STATES[state];
  const level = (20 * Math.log10(Math.max(sound.peak, 1e-5))).toFixed(0).replace("-", "−");
  $("facts").textContent =
    `${duration.toFixed(2)} s · ${Math.round(sound.rate)} Hz · peak ${level} dB`;
  $("undo").disabled = !take.past.length;
  $("redo").disabled = !take.future.length;
  $("save").hidden = state !== "unmarked" || !take.isEditable;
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
  } else if (take?.failure) {
    report([take.failure.message], { "Try again": () => take.save(Boolean(take.fault)) });
  } else if (take?.fault) {
    report([take.fault, "Nothing is saved until you mend this file or replace it."], {
      "Load it again": () => take.reload(),
      "Replace it, keeping a copy": () => take.save(true),
    });
  } else {
    notify("obstacle", take?.lock ? [take.lock] : []);
  }
}
