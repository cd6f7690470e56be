// The field in which a label is typed.

import { $ } from "./dom.js";

/** `below` is the number of tiers under the label's own. */
export function askForLabel(old, { left, below }, onLabel) {
  const input = Object.assign($("label-input"), { value: old, hidden: false });
  input.style.left = `clamp(85px, ${left}, 100% - 85px)`;
  input.style.setProperty("--below", below);
  input.onkeydown = ({ key, isComposing }) => {
    if (isComposing) return; // these keys belong to the input method
    if (key === "Escape") input.value = old;
    if (key === "Escape" || key === "Enter") input.blur();
  };
  input.onblur = () => {
    input.onblur = null;
    input.hidden = true;
    const text = input.value.trim();
    if (text && input.value !== old) onLabel(text);
  };
  input.focus();
  input.select();
}
