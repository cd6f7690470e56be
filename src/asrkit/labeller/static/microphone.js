// Unprocessed samples at the browser's own rate. asrkit resamples them.

const UNPROCESSED = { echoCancellation: false, noiseSuppression: false, autoGainControl: false };

/**
 * Calls onBlock(block, seconds, rate) as samples arrive, and onEnd once `limit` samples have or the
 * microphone is gone. Resolves to a function that stops, and returns { samples, rate }.
 */
export async function listen({ limit, onBlock, onEnd }) {
  const context = new AudioContext();
  await context.audioWorklet.addModule("capture.js");
  const stream = await navigator.mediaDevices
    .getUserMedia({ audio: UNPROCESSED })
    .catch((error) => {
      context.close();
      throw new Error(`The microphone cannot be used (${error.message}). Allow it for this page.`);
    });
  const mono = { channelCount: 1, channelCountMode: "explicit" };
  const capture = new AudioWorkletNode(context, "capture", mono);
  const blocks = [];
  let count = 0;
  capture.port.onmessage = ({ data }) => {
    if (count + data.length > limit) return onEnd();
    blocks.push(data);
    count += data.length;
    onBlock(data, count / context.sampleRate, context.sampleRate);
  };
  stream.getAudioTracks()[0].onended = onEnd;
  // The node's output is silent, but some browsers run only what leads to the speakers.
  context.createMediaStreamSource(stream).connect(capture).connect(context.destination);

  return () => {
    capture.port.onmessage = null;
    stream.getTracks().forEach((track) => track.stop());
    context.close();
    return { samples: joined(blocks), rate: context.sampleRate };
  };
}

export function joined(blocks) {
  const samples = new Float32Array(blocks.reduce((count, block) => count + block.length, 0));
  let filled = 0;
  for (const block of blocks) {
    samples.set(block, filled);
    filled += block.length;
  }
  return samples;
}
