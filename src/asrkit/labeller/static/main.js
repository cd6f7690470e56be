// Builds the parts of the page, and names the commands that keys and buttons run.

import { $ } from "./dom.js";
import { Editor } from "./editor.js";
import { followKeys } from "./keys.js";
import { Library } from "./library.js";
import { rememberFor } from "./memory.js";
import { attempt } from "./notices.js";
import { followPointer } from "./pointer.js";
import { Prompts } from "./prompts.js";
import { propose } from "./proposing.js";
import { END, START } from "./segments.js";
import { call, connection } from "./server.js";
import { showWaiting } from "./status.js";
import { Studio } from "./studio.js";

const NUDGE = 0.01; // seconds
const WATCH_MS = 3000;

function takeCommands(editor, library) {
  return {
    play: () => editor.togglePlaying(),
    playAll: () => editor.playSelection({ start: 0 }),
    previousSegment: () => editor.selectNext(-1),
    nextSegment: () => editor.selectNext(1),
    previousTier: () => editor.selectTier(-1),
    nextTier: () => editor.selectTier(1),
    startEarlier: () => editor.nudge(START, -NUDGE),
    startLater: () => editor.nudge(START, NUDGE),
    endEarlier: () => editor.nudge(END, -NUDGE),
    endLater: () => editor.nudge(END, NUDGE),
    label: () => editor.label(),
    split: () => editor.split(),
    join: () => editor.join(),
    propose: () => propose(editor),
    zoomIn: () => editor.zoom(2),
    zoomOut: () => editor.zoom(1 / 2),
    zoomAll: () => editor.timeline.show(0, Infinity),
    scrollBack: () => editor.timeline.scroll(-0.9),
    scrollOn: () => editor.timeline.scroll(0.9),
    redo: () => editor.take.redo(),
    save: () => ["unmarked", "unsaved"].includes(editor.take.state) && editor.take.save(),
    discard: () => library.discard(),
  };
}

/** Notice a label file that changes, and a server that stops or comes back. */
function watch(editor, library, studio) {
  const check = () => {
    if (document.hidden) return;
    if (editor.take?.name && !connection.isLost) editor.take.verify();
    else call("version").catch(() => {}); // the connection has its own notice
  };
  setInterval(check, WATCH_MS);
  window.onfocus = window.onhashchange = check;
  connection.addEventListener("change", () => {
    if (editor.take) editor.refresh();
    if (!connection.isLost) attempt(() => Promise.all([library.resume(), studio.resume()]));
  });
}

async function start() {
  showWaiting("Reading the folder…");
  const overview = await call("overview").finally(() => showWaiting(""));
  const { folder, rate, canRecord, takes, first } = overview;
  rememberFor(folder);
  document.title = `${folder} · asrkit label`;
  $("folder").textContent = canRecord ? `${folder} · ${rate} Hz` : folder;
  document.body.classList.toggle("no-recording", !canRecord);
  document.body.classList.toggle("no-doubts", !takes.some((take) => take.doubts.length));
  const prompts = new Prompts(canRecord ? overview : { prompts: [], takes: [] });
  const editor = new Editor();
  const library = new Library(editor, prompts, overview);
  const studio = new Studio(library, prompts, overview);
  prompts.resume();
  watch(editor, library, studio);

  const always = {
    record: () => studio.toggle("record"),
    speak: () => studio.toggle("speak"),
    cancel: () => (studio.isLive ? studio.cancel() : editor.take && editor.select(null)),
  };
  const inFolder = {
    previousTake: () => library.step(-1),
    nextTake: () => library.step(1),
    previousPrompt: () => prompts.step(-1),
    nextPrompt: () => prompts.step(1),
    nextDoubt: () => library.nextDoubt(),
    undo: () => library.undo(),
  };
  const onTake = takeCommands(editor, library);
  followKeys((name) => {
    const whenIdle = inFolder[name] ?? (editor.take && onTake[name]);
    const command = always[name] ?? (!studio.isLive && whenIdle);
    if (command) attempt(command);
  });
  followPointer(editor);
  window.onbeforeunload = (event) => {
    $("label-input").blur();
    if (library.hasUnsavedEdits || studio.hasUnsavedTake) event.preventDefault();
  };
  await library.begin(first);
}

// An address with another key loads no new page, so a start that failed is tried again.
window.onhashchange = () => attempt(start);
attempt(start);
