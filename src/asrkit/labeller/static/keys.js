// Keyboard shortcuts, and the line that lists them.

import { $, element } from "./dom.js";

// Each row: what it does, the command of each key, and any class that says when it is listed.
const SHORTCUTS = [
  ["play", { Space: "play" }],
  ["play all", { A: "playAll" }],
  ["segment", { "←": "previousSegment", "→": "nextSegment" }],
  ["tier", { "Shift+↑": "previousTier", "Shift+↓": "nextTier" }, "for-tiers"],
  ["next doubt", { N: "nextDoubt" }, "for-doubts"],
  ["take", { "↑": "previousTake", "↓": "nextTake" }],
  ["prompt", { "[": "previousPrompt", "]": "nextPrompt" }, "for-recording"],
  ["move start", { ",": "startEarlier", ".": "startLater" }],
  ["move end", { "<": "endEarlier", ">": "endLater" }],
  ["label", { Enter: "label" }],
  ["split", { S: "split" }],
  ["join", { J: "join" }],
  ["propose", { P: "propose" }],
  ["zoom", { "-": "zoomOut", "+": "zoomIn" }],
  ["scroll", { PageUp: "scrollBack", PageDown: "scrollOn" }],
  ["fit", { F: "zoomAll" }],
  ["undo", { "Ctrl+Z": "undo" }],
  ["redo", { "Ctrl+Y": "redo" }],
  ["save a proposal", { "Ctrl+S": "save" }],
  ["cancel", { Escape: "cancel" }],
];
const UNLISTED = { R: "record", T: "speak", "=": "zoomIn", "Ctrl+Shift+Z": "redo" };
const COMMANDS = Object.assign({}, UNLISTED, ...SHORTCUTS.map(([, keys]) => keys));
const NAMES = { " ": "Space", ArrowLeft: "←", ArrowRight: "→", ArrowUp: "↑", ArrowDown: "↓" };
// These run once for a key that is held, or for a double click.
const ONCE = new Set(["record", "speak", "play", "split", "join", "propose", "discard"]);

export function followKeys(run) {
  const hints = SHORTCUTS.map(([text, keys, className = ""]) => {
    const caps = Object.keys(keys).map((key) => element("kbd", {}, key));
    return element("span", { className }, ...caps, ` ${text}`);
  });
  $("shortcuts").replaceChildren(...hints);

  document.onkeydown = (event) => {
    const name = keyName(event);
    const isTyping = event.target.matches("input:not([type=checkbox])");
    const isPressing =
      event.target.matches("button, input, summary") && ["Space", "Enter"].includes(name);
    if (isTyping || isPressing || !COMMANDS[name]) return;
    event.preventDefault();
    if (!(event.repeat && ONCE.has(COMMANDS[name]))) run(COMMANDS[name]);
  };

  document.onclick = ({ target, detail }) => {
    const control = target.closest("button, summary, [type=checkbox]");
    if (detail) control?.blur(); // after a click, Space must play and not press it again
    const command = control?.dataset.command;
    if (command && !(detail > 1 && ONCE.has(command))) run(command);
  };
}

function keyName(event) {
  const { key, ctrlKey, metaKey, shiftKey, altKey } = event;
  const name = NAMES[key] ?? (key.length === 1 ? key.toUpperCase() : key);
  if (altKey && /^[a-z]/i.test(key)) return null; // the browser's own, such as its menus
  if (shiftKey && ["↑", "↓"].includes(name)) return `Shift+${name}`;
  // Some layouts type brackets with AltGr, which counts as Ctrl and Alt.
  return (ctrlKey || metaKey) && !altKey ? `Ctrl+${shiftKey ? "Shift+" : ""}${name}` : name;
}
