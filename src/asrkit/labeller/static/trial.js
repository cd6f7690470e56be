// Hands the microphone's samples to the model as they come, and collects what it accepts.

import { joined } from "./microphone.js";
import { call } from "./server.js";

const BLOCK_SECONDS = 0.1;

export class Trial {
  #name = crypto.randomUUID();
  #utterances = [];
  #blocks = []; // not sent yet
  #sent = 0; // seconds
  #sending = null;

  /** `onHeard` is called with all the utterances so far, and `onFailure` with an error. */
  constructor(onHeard, onFailure) {
    Object.assign(this, { onHeard, onFailure });
  }

  /** One request at a time, so blocks arrive in order. After a failure, none is sent. */
  add(block, seconds, rate) {
    this.#blocks.push(block);
    if (this.#sending || seconds - this.#sent < BLOCK_SECONDS) return;
    this.#sending = this.#send({ rate });
    this.#sending.then(() => (this.#sending = null), this.onFailure);
  }

  /** Resolves to the text and the segments of the whole sound. */
  async finish({ samples, rate }) {
    await this.#sending;
    const { segments } = await this.#send({ rate, end: samples.length / rate });
    return { text: this.#utterances.join(" · "), segments };
  }

  async #send(fields) {
    const [samples, start] = [joined(this.#blocks.splice(0)), this.#sent];
    this.#sent += samples.length / fields.rate;
    const answer = await call("hear", { name: this.#name, start, ...fields }, samples);
    this.#utterances.push(...answer.utterances);
    if (answer.utterances.length) this.onHeard(this.#utterances);
    return answer;
  }
}
