// Requests to asrkit: a line of JSON and, after it, any samples.

import { notify } from "./notices.js";

const WRONG_KEY = 403;
export const CHANGED_ON_DISK = 409;
export const USELESS_TAKE = 422;

/** Sends "change" when asrkit stops answering, and when it answers again. */
export const connection = Object.assign(new EventTarget(), { isLost: false });

export async function call(action, fields = {}, samples = "") {
  const body = new Blob([JSON.stringify(fields), "\n", samples]);
  const response = await fetch(`/api/${action}`, {
    method: "POST",
    headers: { "X-Asrkit-Key": location.hash.slice(1) },
    body,
    keepalive: action === "save" && body.size < 16384, // a save outlives its tab
  }).catch(() => {
    // Only the fragment of the new address differs, so the page and its edits stay.
    const remedy = `Start it with --port ${location.port} and paste its new address into this tab.`;
    throw cutOff(`asrkit label does not answer. ${remedy}`);
  });
  if (response.status === WRONG_KEY) throw cutOff((await response.json()).error);
  report(null);
  if (!response.ok) {
    throw Object.assign(new Error((await response.json()).error), { status: response.status });
  }
  const isJson = response.headers.get("Content-Type") === "application/json";
  return isJson ? response.json() : response.arrayBuffer();
}

/** One notice tells of this, however many requests fail of it. */
function cutOff(message) {
  report(message);
  return Object.assign(new Error(message), { isCutOff: true });
}

function report(message) {
  notify("connection", message ? [message] : [], { error: true });
  if (connection.isLost === Boolean(message)) return;
  connection.isLost = Boolean(message);
  connection.dispatchEvent(new Event("change"));
}
