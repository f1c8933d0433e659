// Decodes the embedded pictures at their full depth, and works out the heat map.

const HEAT = [[72, 50, 168], [178, 54, 150], [243, 104, 72], [252, 190, 60], [255, 252, 205]];

// Reads only what simcli writes: no palette, one IDAT chunk, and every row filtered against the one above.
async function decode(url) {
  const text = atob(url.slice(url.indexOf(",") + 1));
  const bytes = new Uint8Array(text.length);
  for (let i = 0; i < text.length; i++) bytes[i] = text.charCodeAt(i);
  const file = new DataView(bytes.buffer);
  const [width, height, size] = [file.getUint32(16), file.getUint32(20), bytes[24] / 8];
  const channels = { 0: 1, 4: 2, 2: 3, 6: 4 }[bytes[25]];
  const packed = new Blob([bytes.subarray(41, 41 + file.getUint32(33))]).stream();
  const rows = new Uint8Array(await new Response(packed.pipeThrough(new DecompressionStream("deflate"))).arrayBuffer());
  const pitch = width * channels * size + 1;
  for (let i = pitch; i < rows.length; i++) rows[i] += rows[i - pitch];

  const values = new Uint16Array(width * height * 4);
  const sample = (at) => (rows[at] << 8) | rows[at + size - 1];
  const step = channels > 2 ? size : 0;
  for (let y = 0, out = 0; y < height; y++) {
    for (let x = 0, at = y * pitch + 1; x < width; x++, at += channels * size) {
      for (let channel = 0; channel < 3; channel++) values[out++] = sample(at + channel * step);
      values[out++] = channels % 2 ? 65535 : sample(at + (channels - 1) * size);
    }
  }
  const canvas = toCanvas(width, height, (bytes) => values.forEach((value, i) => (bytes[i] = value / 257)));
  return { width, height, values, canvas, deep: size === 2, opaque: channels % 2 === 1 };
}

function toCanvas(width, height, write) {
  const canvas = el("canvas", { width, height });
  const image = new ImageData(width, height);
  write(image.data);
  canvas.getContext("2d").putImageData(image, 0, 0);
  return canvas;
}

// The pictures of one frame. Levels are out of 65,535 if either uses 16 bits, and otherwise out of 255.
class Pictures {
  static async load(shot) {
    const decoding = Object.entries(shot.images).map(async ([role, index]) => [role, await decode(report.images[index])]);
    return new Pictures(shot, Object.fromEntries(await Promise.all(decoding)));
  }

  constructor(shot, images) {
    const all = Object.values(images);
    Object.assign(this, images, { shot, origin: shot.origin ?? [0, 0] });
    this.width = Math.max(...all.map((image) => image.width));
    this.height = Math.max(...all.map((image) => image.height));
    this.unit = all.some((image) => image.deep) ? 1 : 257;
    this.channels = all.every((image) => image.opaque) ? 3 : 4;
    this.paired = Boolean(this.expected && this.actual);
  }

  levels(role, x, y) {
    const image = this[role];
    if (!image || x < 0 || y < 0 || x >= image.width || y >= image.height) return null;
    const at = (y * image.width + x) * 4;
    return Array.from(image.values.subarray(at, at + this.channels), (value) => value / this.unit);
  }

  // What the rule made of a pixel, read from the colours of the diff. Its white outline hides what lies beneath.
  verdict(x, y, beneath = true) {
    const { diff } = this;
    if (!diff || x < 0 || y < 0 || x >= diff.width || y >= diff.height) return null;
    const at = (y * diff.width + x) * 4;
    const [red, blue] = [diff.values[at] / 257, diff.values[at + 2] / 257];
    if (red < 255) return blue > red ? "ignored" : null;
    if (blue < 255) return "fails";
    const ignored = beneath && [-1, 1].some((dx) => [-1, 1].some((dy) => this.verdict(x + dx, y + dy, false) === "ignored"));
    return ignored ? "ignored" : null;
  }

  // The scale is logarithmic, so that one level shows beside a hundred. What only one picture covers is hottest.
  get heat() {
    if (this.measured) return this.measured;
    const { expected, actual, width, height } = this;
    const distances = new Float32Array(width * height).fill(Infinity);
    const heat = { largest: 0, worst: null };
    let worst = 0;
    for (let y = 0; y < Math.min(expected.height, actual.height); y++) {
      for (let x = 0; x < Math.min(expected.width, actual.width); x++) {
        const [first, second] = [(y * expected.width + x) * 4, (y * actual.width + x) * 4];
        let most = 0;
        for (let c = 0; c < 4; c++) most = Math.max(most, Math.abs(expected.values[first + c] - actual.values[second + c]));
        const verdict = most && this.verdict(x, y);
        distances[y * width + x] = most = verdict === "ignored" ? 0 : most / this.unit;
        heat.largest = Math.max(heat.largest, most);
        const badness = most + (verdict === "fails" ? 65536 : 0);
        if (badness > worst) [worst, heat.worst] = [badness, [x, y]];
      }
    }
    const canvas = toCanvas(width, height, (bytes) => distances.forEach((distance, i) => {
      const along = Math.min(heat.largest > 1 ? Math.log(distance) / Math.log(heat.largest) : 1, 1) * (HEAT.length - 1);
      const stop = Math.min(Math.floor(along), HEAT.length - 2);
      const green = expected.values[(Math.floor(i / width) * expected.width + (i % width)) * 4 + 1];
      for (let c = 0; c < 3; c++) {
        bytes[i * 4 + c] = distance ? HEAT[stop][c] + (HEAT[stop + 1][c] - HEAT[stop][c]) * (along - stop) : 22 + green / 1400;
      }
      bytes[i * 4 + 3] = 255;
    }));
    return (this.measured = { ...heat, image: { width, height, canvas } });
  }
}
