// Recording a take of the prompt, or a trial for the model.

import { $ } from "./dom.js";
import { listen } from "./microphone.js";
import { attempt, notify } from "./notices.js";
import * as player from "./player.js";
import { USELESS_TAKE, call } from "./server.js";
import { Trial } from "./trial.js";

const BUTTONS = { record: "Record", speak: "Try the model" };
const HEADER_BYTES = 16384; // room for the JSON before the samples
const SHOWN_UTTERANCES = 4;

export class Studio {
  #live = null; // while the microphone is open: { purpose, prompt, stop, trial }
  #isBusy = false;
  #unsent = null; // a take that is not on disk yet: { prompt, sound }

  constructor(library, prompts, { uploadLimit, model, canRecord }) {
    Object.assign(this, { library, prompts, limit: (uploadLimit - HEADER_BYTES) / 4 });
    $("record").hidden = !canRecord;
    $("speak").hidden = !(model && canRecord);
    $("speak").title = model;
  }

  get isLive() {
    return Boolean(this.#live);
  }

  get hasUnsavedTake() {
    return Boolean(this.#unsent) || this.#live?.purpose === "record";
  }

  /** `purpose` is "record" or "speak". */
  async toggle(purpose) {
    if (this.#isBusy || $(purpose).hidden) return;
    await this.#working(() => (this.#live ? this.#finish() : this.#begin(purpose)));
  }

  /** Send a take again that failed while there was no server. */
  async resume() {
    if (this.#unsent && !this.#isBusy) await this.#working(() => this.#send());
  }

  cancel() {
    this.#live?.stop();
    this.#live = null;
    this.#draw();
  }

  async #working(action) {
    this.#isBusy = true;
    this.#draw();
    try {
      await action();
    } finally {
      this.#isBusy = false;
      this.#draw();
    }
  }

  async #begin(purpose) {
    if (purpose === "record" && !this.prompts.current) return $("new-prompt").focus();
    if (this.#unsent) throw new Error("The last take is not saved yet. Deal with it first.");
    player.stop();
    const trial = purpose === "speak" && this.#newTrial();
    const stop = await listen({
      limit: this.limit,
      onBlock: (block, seconds, rate) => {
        if (trial) trial.add(block, seconds, rate);
        const peak = Math.max(...block.map(Math.abs));
        $("level").value = Math.max(20 * Math.log10(peak + 1e-9), $("level").value - 0.15);
        $("cue-title").textContent = `Listening · ${seconds.toFixed(1)} s`;
      },
      onEnd: () => this.#live && attempt(() => this.toggle(purpose)),
    });
    this.#live = { purpose, prompt: this.prompts.current, stop, trial };
  }

  #newTrial() {
    $("utterances").textContent = "";
    const isLive = () => this.#live?.trial === trial;
    const trial = new Trial(
      (heard) =>
        isLive() && ($("utterances").textContent = heard.slice(-SHOWN_UTTERANCES).join(" · ")),
      () => isLive() && attempt(() => this.toggle("speak")), // finishing tells of the failure
    );
    return trial;
  }

  async #finish() {
    const { purpose, prompt, stop, trial } = this.#live;
    const sound = stop();
    this.#live = null;
    this.#draw();
    if (purpose === "speak") {
      await this.library.openTrial(sound, trial.finish(sound));
    } else {
      this.#unsent = { prompt, sound };
      await this.#send();
    }
  }

  async #send() {
    const { prompt, sound } = this.#unsent;
    notify("unsent", []);
    const fields = { words: prompt.split(" "), rate: sound.rate };
    const saving = call("record", fields, sound.samples).then(
      (saved) => {
        this.#unsent = null;
        if ($("advance").checked && this.prompts.current === prompt) this.prompts.step(1);
        return saved;
      },
      (error) => this.#keep(error),
    );
    await this.library.openRecorded(prompt, saving);
  }

  /** Only a take that asrkit found useless is dropped without asking. */
  #keep(error) {
    const drop = () => {
      this.#unsent = null;
      notify("unsent", []);
    };
    if (error.status === USELESS_TAKE) {
      drop();
      throw error;
    }
    const actions = {
      "Try again": () => this.#working(() => this.#send()),
      "Drop it": drop,
    };
    const cause = error.isCutOff ? "It will be as soon as asrkit answers." : error.message;
    notify("unsent", [`The take is not saved. ${cause}`], { error: true, actions });
  }

  #draw() {
    $("studio").classList.toggle("live", this.isLive);
    $("lists").inert = this.isLive;
    $("cue-title").textContent = this.#isBusy || this.#live ? "Wait…" : "Say";
    $("prompt").hidden = Boolean(this.#live?.trial);
    $("utterances").hidden = !this.#live?.trial;
    $("level").value = $("level").min;
    for (const [purpose, text] of Object.entries(BUTTONS)) {
      const isOwn = this.#live?.purpose === purpose;
      $(purpose).firstElementChild.textContent = isOwn ? "Stop" : text;
      $(purpose).disabled = this.#isBusy || (this.isLive && !isOwn);
    }
  }
}
