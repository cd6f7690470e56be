// The list of prompts, with the number of takes of each.

import { $, element } from "./dom.js";
import { recall, remember } from "./memory.js";

// In characters
const LONG_PROMPT = 30;
const LONGEST_GUESSED = 80; // a longer transcript is not something to say again

const typed = () => recall("typed") ?? [];

export class Prompts {
  #texts;
  #index = 0;
  #counts = new Map();

  /** With no prompts given, they are what the takes say. */
  constructor({ prompts, takes }) {
    const said = takes.map((take) => take.words.join(" "));
    const guessed = said.filter((text) => text && text.length <= LONGEST_GUESSED);
    this.#texts = [...new Set([...(prompts.length ? prompts : guessed), ...typed()])];
    $("new-prompt").onkeydown = ({ key, isComposing, target }) => {
      if (isComposing || (key !== "Enter" && key !== "Escape")) return;
      if (key === "Enter") this.#add(target.value.trim().replaceAll(/\s+/g, " "));
      target.value = "";
      target.blur();
    };
  }

  get current() {
    return this.#texts[this.#index];
  }

  step(by) {
    this.#choose((this.#index + by + this.#texts.length) % this.#texts.length || 0);
  }

  /** A text that is no prompt changes nothing. */
  goTo(text) {
    if (this.#texts.includes(text)) this.#choose(this.#texts.indexOf(text));
  }

  /** `transcripts` holds the text of every take. */
  count(transcripts) {
    this.#counts.clear();
    for (const text of transcripts) this.#counts.set(text, (this.#counts.get(text) ?? 0) + 1);
    this.#draw();
  }

  /** Go on where this tab was, or else with the prompt that has the fewest takes. */
  resume() {
    if (this.#texts.includes(recall("prompt"))) return this.goTo(recall("prompt"));
    const counts = this.#texts.map((text) => this.#counts.get(text) ?? 0);
    this.#choose(counts.reduce((best, count, index) => (count < counts[best] ? index : best), 0));
  }

  #add(text) {
    if (!text) return;
    if (!this.#texts.includes(text)) this.#texts.push(text);
    remember("typed", [...typed(), text]);
    this.goTo(text);
  }

  #choose(index) {
    this.#index = index;
    remember("prompt", this.current ?? null);
    this.#draw();
    $("prompts").children[index]?.scrollIntoView({ block: "nearest" });
  }

  #draw() {
    const rows = this.#texts.map((text, index) =>
      element(
        "button",
        { title: text, ariaCurrent: index === this.#index, onclick: () => this.#choose(index) },
        element("span", { textContent: text }),
        element("small", { textContent: this.#counts.get(text) ?? 0 }),
      ),
    );
    $("prompts").replaceChildren(...rows);
    $("prompt").textContent = this.current ?? "";
    $("prompt").classList.toggle("long", this.current?.length > LONG_PROMPT);
  }
}
