// Builds the parts of the page, and names the commands that keys and buttons run.

import { $ } from "./dom.js";
import { Editor } from "./editor.js";
import { followKeys } from "./keys.js";
import { Library } from "./library.js";
import { attempt } from "./notices.js";
import { followPointer } from "./pointer.js";
import { Prompts } from "./prompts.js";
import { END, START } from "./segments.js";
import { call } from "./server.js";
import { Studio } from "./studio.js";

const NUDGE = 0.01; // seconds

function takeCommands(editor, library) {
  return {
    play: () => editor.togglePlaying(),
    playAll: () => editor.playSelection(null),
    previousSegment: () => editor.selectNext(-1),
    nextSegment: () => editor.selectNext(1),
    startEarlier: () => editor.nudge(START, -NUDGE),
    startLater: () => editor.nudge(START, NUDGE),
    endEarlier: () => editor.nudge(END, -NUDGE),
    endLater: () => editor.nudge(END, NUDGE),
    label: () => editor.label(),
    split: () => editor.split(),
    join: () => editor.join(),
    propose: () => editor.propose(),
    zoomIn: () => editor.zoom(2),
    zoomOut: () => editor.zoom(1 / 2),
    zoomAll: () => editor.timeline.show(0, Infinity),
    redo: () => editor.take.redo(),
    save: () => ["unmarked", "unsaved"].includes(editor.take.state) && editor.take.save(),
    discard: () => library.discard(),
  };
}

async function start() {
  const overview = await call("overview");
  window.onhashchange = null;
  document.title = `${overview.folder} · asrkit label`;
  $("folder").textContent = `${overview.folder} · ${overview.rate} Hz`;
  const said = new Set(overview.takes.map((take) => take.words.join(" ")).filter(Boolean));
  const prompts = new Prompts(overview.prompts.length ? overview.prompts : [...said]);
  const editor = new Editor();
  const library = new Library(editor, prompts, overview);
  const studio = new Studio(library, prompts, overview);
  prompts.chooseRarest();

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
  await library.step(1);
}

// An address with another key loads no new page, so a start that failed is tried again.
window.onhashchange = () => attempt(start);
attempt(start);
