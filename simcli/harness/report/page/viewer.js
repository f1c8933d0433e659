// Shows one frame's pictures in a choice of views, which share one zoom and pan.

const VIEWS = { side: "Side by side", wipe: "Wipe", flicker: "Flicker", heat: "Heat map", diff: "Diff" };
const CAPTIONS = { ...report.sides, heat: "Largest difference in a channel", diff: "Diff" };
const FLICKER_MS = 450;
const HOLD_MS = 2000;
const MOST_SCALE = 128;
const preferred = { view: "side", boxes: true };

class Viewer {
  constructor(signal, place) {
    Object.assign(this, { signal, wipe: 0.5, flickered: "expected", heldUntil: 0, camera: null, pixel: null, panes: [] }, place);
    this.tabs = Object.entries(VIEWS).map(([view, label], i) => [view, button(label, `${label} (${i + 1})`, () => this.choose(view))]);
    this.boxes = button("Boxes", "Boxes around what changed (B)", () => this.toggleBoxes());
    this.worst = button("Worst pixel", "Zoom to the failing pixel that differs most (Z)", () => this.zoomToWorst());
    this.fitter = button("Fit", "Fit to the pane (0)", () => this.fit());
    this.fitter.className = "zoom";
    this.stage = el("div", { class: "stage" });
    this.readout = el("div", { class: "readout" });
    const zoom = [button("−", "Zoom out (−)", () => this.zoom(0.5)), this.fitter, button("+", "Zoom in (+)", () => this.zoom(2))];
    const tools = el("div", { class: "bar" },
      el("div", { class: "joined", role: "group", "aria-label": "View" }, this.tabs.map(([, tab]) => tab)),
      el("span", { class: "spring" }), this.boxes, this.worst, el("div", { class: "joined" }, zoom));
    this.element = el("section", { class: "card viewer" }, tools, this.stage, this.readout);
    watchSize(this.stage, signal, () => this.paint());
    const calm = matchMedia("(prefers-reduced-motion: reduce)").matches;
    const timer = setInterval(() => this.view === "flicker" && !calm && Date.now() > this.heldUntil && this.flip(), FLICKER_MS);
    signal.addEventListener("abort", () => clearInterval(timer));
  }

  get place() {
    return { camera: this.camera, pixel: this.pixel, wipe: this.wipe };
  }

  show(shot) {
    this.loading = this.load(shot);
  }

  async load(shot) {
    this.wanted = shot;
    this.element.ariaBusy = true;
    const pictures = await Pictures.load(shot).catch((error) => {
      refill(this.readout, el("em", {}, `This browser cannot show the pictures: ${error.message}`));
    });
    if (!pictures || this.wanted !== shot || this.signal.aborted) return;
    this.pictures = pictures;
    this.arrange();
    this.element.ariaBusy = false;
  }

  offers(view) {
    const { diff, paired, shot } = this.pictures;
    return Boolean({ side: true, diff, heat: paired && !shot.preview }[view] ?? paired);
  }

  choose(view) {
    if (!this.pictures || !this.offers(view)) return;
    preferred.view = view;
    this.heldUntil = 0;
    this.arrange();
  }

  toggleBoxes() {
    preferred.boxes = !preferred.boxes;
    this.paint();
  }

  flip() {
    this.flickered = this.flickered === "expected" ? "actual" : "expected";
    this.paint();
  }

  // The flicker waits, and goes on by itself once the key is left alone.
  flipByHand(held) {
    if (!held) {
      this.choose("flicker");
      this.flip();
    }
    this.heldUntil = Date.now() + HOLD_MS;
  }

  arrange() {
    this.view = this.offers(preferred.view) ? preferred.view : "side";
    for (const [view, tab] of this.tabs) Object.assign(tab, { ariaPressed: view === this.view, disabled: !this.offers(view) });
    this.boxes.disabled = !this.pictures.shot.boxes.length;
    this.worst.disabled = !(this.pictures.paired && this.pictures.shot.differs);
    this.panes = (this.view === "side" ? ["expected", "actual", ...(this.pictures.diff ? ["diff"] : [])] : [this.view]).map((role) => this.pane(role));
    refill(this.stage, this.panes.map((pane) => pane.element));
    this.paint();
  }

  pane(role) {
    const { pictures } = this;
    const canvas = el("canvas", { role: "img", "aria-label": CAPTIONS[role] ?? VIEWS[role] });
    const pane = { role, canvas, caption: el("figcaption") };
    const frame = el("div", { class: "frame", style: { aspectRatio: clamp(pictures.width / pictures.height, 0.8, 4) } }, canvas);
    pane.element = el("figure", {}, pane.caption, frame);
    if (this.view === "side" && !pictures[role]) frame.append(el("p", { class: "absent" }, el("span", {}, quoting(pictures.shot.absent[role]))));
    if (role === "wipe") frame.append((this.handle = this.wipeHandle(frame)));
    const local = (event) => [event.offsetX - canvas.clientWidth / 2, event.offsetY - canvas.clientHeight / 2];
    onPinch(canvas, (from, to) => {
      const { x, y, scale } = this.lens;
      const next = Math.min(scale * (from.spread ? to.spread / from.spread : 1), MOST_SCALE);
      this.look(x + from.x / scale - to.x / next, y + from.y / scale - to.y / next, next);
    });
    const inspect = (event) => {
      this.pixel = pane.painter.pixelAt(event.offsetX, event.offsetY);
      this.paint();
    };
    canvas.addEventListener("pointerdown", (event) => event.isPrimary && inspect(event));
    canvas.addEventListener("pointermove", (event) => event.buttons || inspect(event)); // a drag keeps hold of its pixel
    canvas.addEventListener("dblclick", (event) => this.zoom(event.shiftKey ? 0.25 : 4, ...local(event)));
    // A bare wheel scrolls the page, until the picture is zoomed. A pinch comes as a wheel with Ctrl.
    canvas.addEventListener("wheel", (event) => {
      if (!(event.ctrlKey || event.metaKey || this.camera)) return;
      event.preventDefault();
      this.zoom(2 ** clamp(-event.deltaY / 80, -0.5, 0.5), ...local(event));
    }, { passive: false });
    return pane;
  }

  wipeHandle(frame) {
    const handle = el("div", { class: "wipe", role: "slider", tabindex: 0, "aria-label": "Wipe" });
    onDrag(handle, () => (event) => this.wipeTo((event.clientX - frame.getBoundingClientRect().left) / frame.clientWidth));
    handle.addEventListener("keydown", (event) => {
      const step = { ArrowLeft: -0.05, ArrowRight: 0.05 }[event.key];
      if (!step) return;
      event.stopPropagation();
      this.wipeTo(this.wipe + step);
    });
    return handle;
  }

  wipeTo(fraction) {
    this.wipe = clamp(fraction, 0, 1);
    this.paint();
  }

  get fitted() {
    const [{ canvas }, { width, height }] = [this.panes[0], this.pictures];
    return { x: width / 2, y: height / 2, scale: Math.min(canvas.clientWidth / width, canvas.clientHeight / height, MOST_SCALE) };
  }

  get lens() {
    return this.camera ?? this.fitted;
  }

  look(x, y, scale) {
    const { width, height } = this.pictures;
    this.camera = scale > this.fitted.scale ? { x: clamp(x, 0, width), y: clamp(y, 0, height), scale } : null;
    this.paint();
  }

  fit() {
    this.camera = null;
    this.paint();
  }

  // Keeps the point that lies this far from the pane's centre where it is.
  zoom(factor, dx = 0, dy = 0) {
    if (!this.pictures) return;
    const { x, y, scale } = this.lens;
    const next = Math.min(scale * factor, MOST_SCALE);
    this.look(x + dx / scale - dx / next, y + dy / scale - dy / next, next);
  }

  zoomToWorst() {
    if (!this.pictures || this.worst.disabled || !this.pictures.heat.worst) return;
    this.pixel = this.pictures.heat.worst;
    this.look(this.pixel[0] + 0.5, this.pixel[1] + 0.5, VALUES_SCALE);
  }

  // Moves the inspected pixel, and follows it if zoomed.
  nudge(dx, dy) {
    const { x, y, scale } = this.lens;
    const [column, row] = this.pixel ?? [Math.floor(x), Math.floor(y)];
    this.pixel = [clamp(column + dx, 0, this.pictures.width - 1), clamp(row + dy, 0, this.pictures.height - 1)];
    this.look(this.pixel[0] + 0.5, this.pixel[1] + 0.5, scale);
  }

  paint() {
    if (!this.panes[0]?.canvas.clientWidth) return;
    const { pictures, lens } = this;
    for (const pane of this.panes) {
      const painter = (pane.painter = new Painter(pane.canvas, pictures, lens));
      const roles = { wipe: ["expected", "actual"], flicker: [this.flickered] }[pane.role] ?? [pane.role];
      const edges = roles.length === 2 ? [0, this.wipe, 1] : [0, 1];
      roles.forEach((role, i) => painter.picture(role, edges[i], edges[i + 1]));
      if (preferred.boxes && !(this.view === "side" && pane.role === "diff") && (pane.role in VIEWS || pictures[pane.role])) painter.boxes(roles.at(-1) === "expected" ? "expected" : "actual");
      if (this.pixel) painter.cursor(this.pixel);
      refill(pane.caption, roles.map((role) => this.caption(role)));
    }
    if (this.view === "wipe") {
      this.handle.style.left = `${this.wipe * 100}%`;
      this.handle.ariaValueNow = Math.round(this.wipe * 100);
    }
    this.stage.classList.toggle("zoomed", Boolean(this.camera));
    this.boxes.ariaPressed = preferred.boxes;
    this.fitter.textContent = this.camera ? `${count(Math.round(lens.scale * 100))}%` : "Fit";
    this.read();
  }

  caption(role) {
    const { pictures } = this;
    const image = pictures[role];
    const key = (color, text) => el("small", {}, el("i", { class: "swatch", style: { background: color } }), text);
    let more;
    if (role === "heat") {
      const ramp = el("i", { class: "ramp", style: { background: `linear-gradient(90deg, ${HEAT.map((c) => `rgb(${c})`)})` } });
      const { largest } = pictures.heat;
      more = el("small", {}, largest > 1 && ["1", ramp], `${count(largest)} of ${count(65535 / pictures.unit)} levels`);
    } else if (role === "diff") {
      more = [key("#ff285a", "fails"), key("#be961e", "differs"), key("#28468c", "ignored")];
    } else if (image) {
      const size = pictures.shot.origin ? `cropped at ${pictures.origin.join(", ")}` : `${image.width} × ${image.height}`;
      more = el("small", {}, pictures.shot.preview && el("mark", {}, pictures.shot.preview),
        [size, image.deep && "16-bit", !image.opaque && "alpha"].filter(Boolean).join(" · "));
    }
    return el("span", { class: role }, el("b", {}, CAPTIONS[role]), more);
  }

  read() {
    const { pictures, pixel } = this;
    const [expected, actual] = ["expected", "actual"].map((role) => pixel && pictures.levels(role, ...pixel));
    const item = (label, ...value) => el("span", { "data-value": label }, el("em", {}, label), el("code", {}, value));
    const place = (expected || actual) && item("pixel", pixel.map((value, axis) => value + pictures.origin[axis]).join(", "));
    if (pictures.shot.preview) {
      return refill(this.readout, place, el("em", {}, `These pictures stand for ${pictures.shot.preview}, so their levels are not the values.`));
    }
    if (!place) {
      const hint = matchMedia("(pointer: coarse)").matches
        ? "Tap a pixel for its values. Pinch to zoom, and drag to pan."
        : "Point at a pixel for its values. Double-click or Ctrl+scroll to zoom, and drag to pan.";
      return refill(this.readout, el("em", {}, hint));
    }
    const swatch = (levels) => {
      const [red, green, blue, alpha = 255] = levels.map((level) => (level * pictures.unit) / 257);
      return el("i", { class: "swatch", style: { background: `rgb(${red} ${green} ${blue} / ${alpha / 255})` } });
    };
    const signed = (amount) => (amount > 0 ? `+${amount}` : `${amount}`.replace("-", "−"));
    refill(this.readout, place,
      expected && item("expected", swatch(expected), expected.join(" ")),
      actual && item("actual", swatch(actual), actual.join(" ")),
      expected && actual && item("difference", actual.map((level, i) => signed(level - expected[i])).join(" ")));
  }
}
