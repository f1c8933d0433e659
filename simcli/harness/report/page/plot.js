// One field of one entity over time. The difference has a chart of its own, since it is often too small to see.

const PLOT = { left: 76, right: 20, top: 34, values: 170, gap: 36, difference: 64, bottom: 28 };

// A linear map onto pixels from the range of the values, with round marks along it.
function axis(values, from, to, marks) {
  let [low, high] = [Math.min(...values), Math.max(...values)];
  if (!values.length) [low, high] = [0, 0];
  const least = Math.max(Math.abs(low) * 1e-12, 1e-300);
  if (high - low < least) [low, high] = low ? [low - Math.abs(low) / 2, high + Math.abs(low) / 2] : [-1, 1];
  const rough = high / marks - low / marks;
  const power = 10 ** Math.floor(Math.log10(rough));
  const step = power * ([1, 2, 5].find((factor) => factor * power * 1.3 >= rough) ?? 10);
  const steps = Array.from({ length: 2 * marks + 1 }, (_, i) => (Math.ceil(low / step) + i) * step);
  const at = (value) => from + ((value / 2 - low / 2) / (high / 2 - low / 2)) * (to - from);
  return Object.assign(at, { marks: steps.filter((value) => value <= high), low, high });
}

function shown(value, digits = 12) {
  if (value == null) return "none";
  const rounded = Number(value.toPrecision(digits));
  const extreme = rounded && (Math.abs(rounded) < 1e-3 || Math.abs(rounded) >= 1e9);
  return (extreme ? rounded.toExponential() : String(rounded)).replace(/^-/, "−");
}

class Plot {
  constructor(plot, signal, onPick, place = plot.mark) {
    Object.assign(this, { plot, onPick, cursor: null });
    this.entities = el("select", { "aria-label": "Entity", onchange: () => this.listFields(this.field.name) });
    this.fields = el("select", { "aria-label": "Field", onchange: () => this.draw() });
    this.list(this.entities, plot.entities, plot.more, place.entity, (entity) => entity.fields.some((field) => field.actual));
    this.entities.hidden = !plot.entities[0].name;
    this.chart = svg("svg", { role: "img", "aria-label": "Expected and actual values" });
    this.readout = el("div", { class: "readout" });
    const key = (kind, text) => el("span", {}, el("i", { class: kind }), text);
    const legend = el("span", { class: "legend" },
      key("stroke expected", "expected"), key("stroke actual", "actual"), plot.events.length && key("event", "input"));
    const tools = el("div", { class: "bar" }, el("h3", {}, "Trajectory"), this.entities, this.fields, el("span", { class: "spring" }), legend);
    this.element = el("section", { class: "card plot" }, tools, this.chart, this.readout);
    const pointed = (event) => {
      const x = event.clientX - this.chart.getBoundingClientRect().left;
      return nearest([...this.series.x.keys()], (i) => Math.abs(this.x(this.series.x[i]) - x));
    };
    this.chart.addEventListener("pointermove", (event) => this.read(pointed(event)));
    this.chart.addEventListener("pointerleave", (event) => event.pointerType === "touch" || this.read());
    this.chart.addEventListener("click", (event) => {
      onPick(this.series.x[pointed(event)]);
      this.read(pointed(event));
    });
    this.listFields(place.field);
    watchSize(this.element, signal, () => this.draw());
  }

  get place() {
    return { entity: this.entity.name, field: this.field.name };
  }

  list(select, items, more, wanted, differs) {
    const groups = [["Differs", items.filter(differs)], ["The same", items.filter((item) => !differs(item))]];
    const option = (item) => el("option", { value: items.indexOf(item) }, item.name);
    refill(select, groups.map(([label, group]) => group.length && el("optgroup", { label }, group.map(option))),
      more && el("option", { disabled: "" }, `and ${count(more)} more`));
    select.value = items.indexOf(items.find((item) => item.name === wanted) ?? items.find(differs) ?? items[0]);
  }

  listFields(wanted) {
    this.entity = this.plot.entities[this.entities.value];
    this.list(this.fields, this.entity.fields, this.entity.more, wanted, (field) => field.actual);
    this.draw();
  }

  // Marks where the frame that the viewer shows lies.
  follow(x) {
    this.cursor = x;
    this.draw();
  }

  draw() {
    const { plot, entity } = this;
    const field = (this.field = entity.fields[this.fields.value]);
    const width = this.element.clientWidth;
    if (!width) return;
    const { expected, actual = expected, labels } = field;
    const apart = (first, second) => (labels ? Number(first !== second) : second - first);
    const difference = actual.map((value, i) => (value == null || expected[i] == null ? null : apart(expected[i], value)));
    this.series = { x: field.x, expected, actual, difference };
    const [middle, right] = [PLOT.top + PLOT.values, width - PLOT.right];
    const bottom = middle + PLOT.gap + PLOT.difference;
    const x = (this.x = axis(field.x, PLOT.left, right, Math.ceil(width / 130)));
    const upper = axis([...expected, ...actual].filter(Number.isFinite), middle, PLOT.top + 12, 4);
    const lower = axis([0, ...difference].filter(Number.isFinite), bottom, middle + PLOT.gap, 2);
    if (labels) {
      const codes = Object.keys(labels).map(Number);
      upper.marks = codes.filter((_, i) => i % Math.ceil(codes.length / 10) === 0);
      lower.marks = [0, 1].filter((value) => value <= lower.high);
    }
    const within = (value) => value != null && value >= x.low && value <= x.high;
    const upright = (kind, value, top = PLOT.top) => svg("line", { class: kind, x1: x(value), x2: x(value), y1: top, y2: bottom });
    const rules = (y, names) => y.marks.map((value) => [
      svg("line", { class: "rule", x1: PLOT.left, x2: right, y1: y(value), y2: y(value) }),
      svg("text", { x: PLOT.left - 8, y: y(value) + 4, "text-anchor": "end" }, names?.[value].replace(/^(.{9}).{2,}/su, "$1…") ?? shown(value)),
    ]);
    const curve = (kind, y) => {
      const values = this.series[kind];
      const point = (value, i) => {
        const [across, up] = [x(field.x[i]).toFixed(1), y(value).toFixed(1)];
        return !Number.isFinite(values[i - 1]) ? `M${across} ${up}h0` : labels ? `H${across}V${up}` : `L${across} ${up}`;
      };
      return svg("path", { class: `curve ${kind}`, d: values.map((value, i) => (Number.isFinite(value) ? point(value, i) : "")).join("") });
    };
    const events = plot.events.filter((event) => within(event.x)).map((event) => {
      const length = x(Math.min(event.until, x.high)) - x(event.x);
      const flag = `M${x(event.x)} ${PLOT.top}l-4.5 -8h9z m0 -8h${length}v2.5h${-length}z`;
      return [upright("input", event.x), svg("path", { class: "event", d: flag }, svg("title", {}, event.text))];
    });
    const side = x(plot.mark.x) > width * 0.7 ? -1 : 1;
    const divergence = within(plot.mark.x) && [
      upright("divergence", plot.mark.x, 8),
      svg("text", { class: "divergence", x: x(plot.mark.x) + 6 * side, y: 18, "text-anchor": side > 0 ? "start" : "end" },
        `diverges at ${plot.axis} ${shown(plot.mark.x)}`),
    ];
    this.hair = upright("hair", x.low);
    this.chart.setAttribute("height", bottom + PLOT.bottom);
    refill(this.chart, rules(upper, labels), rules(lower, labels && ["same", "differs"]),
      x.marks.map((value) => svg("text", { x: x(value), y: bottom + 19, "text-anchor": "middle" }, shown(value))),
      !labels && svg("text", { x: PLOT.left, y: middle + PLOT.gap - 7 }, "actual − expected"),
      within(this.cursor) && upright("shown", this.cursor), events, divergence, this.hair,
      curve("expected", upper), curve("actual", upper), curve("difference", lower));
    this.read();
  }

  // Without a sample to point at, the values at the divergence.
  read(pointed) {
    const { plot, series } = this;
    const { labels } = this.field;
    const index = pointed ?? nearest([...series.x.keys()], (i) => Math.abs(series.x[i] - plot.mark.x));
    const at = series.x[index];
    fill(this.hair, { x1: this.x(at), x2: this.x(at), visibility: pointed == null ? "hidden" : "visible" }, []);
    const item = (label, text) => el("span", { "data-value": label }, el("em", {}, label), el("code", {}, text));
    const earlier = (at >= (plot.eventsEnd ?? Infinity) ? [] : plot.events).filter((event) => event.x <= at - (pointed == null));
    const latest = Math.min(Math.max(...earlier.map((event) => event.until)), at - (pointed == null));
    const inputs = earlier.filter((event) => event.until >= latest).map((event) => event.text.replace(/\s+/g, " "));
    refill(this.readout, item(plot.axis, shown(at)),
      ["expected", "actual"].map((side) => item(side, labels?.[series[side][index]] ?? shown(series[side][index], 17))),
      !labels && item("difference", shown(series.difference[index], 3)), inputs.length && item("last input", inputs.join("; ")));
  }
}
