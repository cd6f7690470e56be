// Messages above the editor. A topic's new messages replace its old ones.

import { $, element } from "./dom.js";

/** `actions` maps the text of each button to its function. */
export function notify(topic, messages, { error = false, actions = {} } = {}) {
  const text = messages.join("\n");
  const old = $("notices").querySelector(`[data-topic="${topic}"]`);
  if (old?.textContent === text) return; // with no buttons, it is the same and keeps its place
  old?.remove();
  if (!text) return;
  const buttons = Object.entries(actions).map(([textContent, action]) =>
    element("button", { textContent, onclick: () => attempt(action) }),
  );
  const properties = { className: error ? "notice error" : "notice", dataset: { topic } };
  $("notices").append(element("div", properties, element("p", { textContent: text }), ...buttons));
}

export async function attempt(action) {
  notify("failure", []);
  try {
    await action();
  } catch (error) {
    if (!error.isCutOff) notify("failure", [error.message], { error: true });
  }
}
