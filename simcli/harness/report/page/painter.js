// Draws a picture into a pane at some zoom, with boxes, and the pixels' values once they are large enough.

const BOX_COLORS = { expected: "#6cb6ff", actual: "#ffa05c" };
const GRID_SCALE = 12;
const VALUES_SCALE = 56;

class Painter {
  // `camera` holds the picture's point at the centre of the pane, and the CSS pixels for one of its own.
  constructor(canvas, pictures, camera) {
    Object.assign(this, { pictures, scale: camera.scale, width: canvas.clientWidth, height: canvas.clientHeight });
    this.left = Math.round(this.width / 2 - camera.x * camera.scale);
    this.top = Math.round(this.height / 2 - camera.y * camera.scale);
    canvas.width = Math.round(this.width * devicePixelRatio);
    canvas.height = Math.round(this.height * devicePixelRatio);
    this.context = canvas.getContext("2d");
    this.context.scale(devicePixelRatio, devicePixelRatio);
    this.context.font = `11px ${getComputedStyle(canvas).getPropertyValue("--mono")}`;
  }

  pixelAt(x, y) {
    return [Math.floor((x - this.left) / this.scale), Math.floor((y - this.top) / this.scale)];
  }

  rectangle(x, y, width, height) {
    return [this.left + x * this.scale, this.top + y * this.scale, width * this.scale, height * this.scale];
  }

  // Draws between two fractions of the pane's width.
  picture(role, from = 0, to = 1) {
    const { context, pictures } = this;
    const image = role === "heat" ? pictures.heat.image : pictures[role];
    if (!image) return;
    const [left, top] = this.pixelAt(0, 0).map((value) => Math.max(value, 0));
    const [right, bottom] = this.pixelAt(this.width, this.height);
    const part = [left, top, Math.min(right + 1, image.width) - left, Math.min(bottom + 1, image.height) - top];
    if (part[2] <= 0 || part[3] <= 0) return;
    context.save();
    context.beginPath();
    context.rect(from * this.width, 0, (to - from) * this.width, this.height);
    context.clip();
    if (image.opaque === false) {
      const squares = toCanvas(16, 16, (bytes) => bytes.forEach((_, i) => (bytes[i] = i % 4 === 3 ? 255 : ((i >> 5) ^ (i >> 9)) & 1 ? 205 : 160)));
      context.fillStyle = context.createPattern(squares, "repeat");
      context.fillRect(...this.rectangle(...part));
    }
    context.imageSmoothingEnabled = this.scale * devicePixelRatio < 2;
    context.imageSmoothingQuality = "high";
    context.drawImage(image.canvas, ...part, ...this.rectangle(...part));
    if (this.scale >= GRID_SCALE) this.grid(...part);
    if (this.scale >= VALUES_SCALE && role in BOX_COLORS && !pictures.shot.preview) this.values(role, ...part);
    context.restore();
  }

  grid(left, top, width, height) {
    const [x, y, across, down] = this.rectangle(left, top, width, height);
    this.context.fillStyle = "#80808048";
    for (let i = 0; i <= width; i++) this.context.fillRect(x + i * this.scale, y, 1, down);
    for (let i = 0; i <= height; i++) this.context.fillRect(x, y + i * this.scale, across, 1);
  }

  values(role, left, top, width, height) {
    const { context, pictures } = this;
    context.textAlign = "center";
    context.textBaseline = "middle";
    for (let y = top; y < top + height; y++) {
      for (let x = left; x < left + width; x++) {
        const levels = pictures.levels(role, x, y);
        const other = pictures.levels(role === "actual" ? "expected" : "actual", x, y);
        const [red, green, , alpha = 1] = levels.map((level) => (level * pictures.unit) / 65535);
        const [middle, centre] = this.rectangle(x + 0.5, y + 0.5, 0, 0);
        context.fillStyle = (0.3 * red + 0.7 * green) * alpha + 0.7 * (1 - alpha) > 0.5 ? "#000" : "#fff";
        levels.forEach((level, channel) => {
          context.globalAlpha = level === other?.[channel] ? 0.45 : 1;
          context.fillText(level, middle, centre + (channel - (levels.length - 1) / 2) * 12);
        });
      }
    }
  }

  // A picture without the object shows, dashed, where the other has it.
  boxes(side) {
    const { context, pictures } = this;
    const labels = [];
    for (const box of pictures.shot.boxes) {
      const role = box[side] ? side : side === "actual" ? "expected" : "actual";
      const [left, top, width, height] = box[role];
      const [x, y, across, down] = this.rectangle(left - pictures.origin[0], top - pictures.origin[1], width, height);
      context.setLineDash(role === side ? [] : [4, 3]);
      this.outline([x - 2.5, y - 2.5, across + 5, down + 5], BOX_COLORS[role]);
      if (!box.label || x > this.width || x + across < 0 || y > this.height || y + down < 0) continue;
      const length = context.measureText(box.label).width + 8;
      const at = [clamp(x - 3, 0, Math.max(0, this.width - length)), Math.max(y - 19, 0)];
      if (labels.some(([u, v, w]) => Math.abs(v - at[1]) < 16 && u < at[0] + length && at[0] < u + w)) continue;
      labels.push([...at, length]);
      context.fillStyle = BOX_COLORS[role];
      context.fillRect(...at, length, 16);
      context.fillStyle = "#111";
      context.fillText(box.label, at[0] + 4, at[1] + 12);
    }
    context.setLineDash([]);
  }

  cursor([x, y]) {
    if (this.scale >= 4) this.outline(this.rectangle(x, y, 1, 1), "#fff");
  }

  outline(rectangle, color) {
    for (const [strokeStyle, lineWidth] of [["#00000070", 3], [color, 1.25]]) {
      Object.assign(this.context, { strokeStyle, lineWidth }).strokeRect(...rectangle);
    }
  }
}
