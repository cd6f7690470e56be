// The lowest and the highest sample under each column of pixels.

const MOST_GAIN = 8; // of a quiet view over the loudest, so that a pause still looks like one

export function drawWaveform(canvas, { samples, rate, peak }, start, end) {
  const width = (canvas.width = Math.round(canvas.clientWidth * devicePixelRatio));
  const height = (canvas.height = Math.round(canvas.clientHeight * devicePixelRatio));
  const pen = canvas.getContext("2d");
  const sampleAt = (x) => Math.floor((start + ((end - start) * x) / width) * rate);
  const columns = Array.from({ length: width }, (_, x) => {
    let [low, high] = [Infinity, -Infinity];
    const last = Math.min(sampleAt(x + 1), samples.length - 1);
    for (let i = Math.min(sampleAt(x), last); i <= last; i++) {
      low = Math.min(low, samples[i]);
      high = Math.max(high, samples[i]);
    }
    return [low, high];
  });
  const scale = (0.45 * height) / Math.max(...columns.flat().map(Math.abs), peak / MOST_GAIN, 0.01);
  pen.fillStyle = getComputedStyle(canvas).color;
  columns.forEach(([low, high], x) =>
    pen.fillRect(x, height / 2 - high * scale - 0.5, 1, (high - low) * scale + 1),
  );
}
