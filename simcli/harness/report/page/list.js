// The list of entries, with its filter, and the ticks that make one accept command.

const STATUS = report.statuses;
const LONG_NAME = 22;

// For long names that begin alike: all that they start with, up to a word's end. It gives way to what tells them apart.
function sharedStarts(names) {
  const groups = new Map();
  for (const name of names.filter((name) => name.length > LONG_NAME).sort()) {
    groups.set(name.slice(0, 3), [groups.get(name.slice(0, 3))?.[0] ?? name, name]);
  }
  return (name) => {
    const [first, last] = groups.get(name.slice(0, 3)) ?? [];
    let length = 0;
    while (first !== last && name.length > LONG_NAME && length < first.length && first[length] === last[length]) length++;
    const start = name.slice(0, length).replace(/[\p{L}\p{N}\p{Cs}]{0,12}$/u, "");
    return start.length > 8 ? start : "";
  };
}

function commandRow(label, text, name = label) {
  const code = el("code", {}, text);
  const copy = button("Copy", `Copy: ${label}`, async () => {
    try {
      await navigator.clipboard.writeText(text);
      copy.textContent = "Copied";
    } catch {
      // Browsers keep the clipboard from pages that come over plain HTTP.
      getSelection().selectAllChildren(code);
      copy.textContent = document.execCommand("copy") ? "Copied" : "Selected";
    }
    setTimeout(() => (copy.textContent = "Copy"), 1500);
  });
  return el("div", { class: "command", "data-command": name }, el("span", {}, label), code, copy);
}

// Failures that need other options cannot share a call, so their calls are chained.
function acceptCommand(entries) {
  const calls = new Map();
  for (const { accept } of entries) calls.set(accept.start, (calls.get(accept.start) ?? accept.start) + accept.names);
  return [...calls.values()].join(report.andThen);
}

class List {
  constructor(entries, onChoose) {
    const startOf = sharedStarts(entries.map((entry) => entry.name));
    const tickable = entries.filter((entry) => entry.accept).length > 1;
    const checkbox = (title, onchange) => el("input", { type: "checkbox", title, "aria-label": title, onchange });
    this.rows = entries.map((entry, index) => {
      const { name } = entry;
      const start = startOf(name);
      const link = el("a", { href: `#${index + 1}`, title: name, onclick: (event) => onChoose(index, event) },
        el("i", { role: "img", "aria-label": STATUS[entry.status] }),
        el("span", {}, start && el("bdi", { class: "shared" }, start), el("bdi", {}, breakable(name.slice(start.length)))),
        el("small", {}, entry.status === "error" ? "error" : entry.cause));
      const box = tickable && entry.accept ? checkbox(`Accept ${name}`, () => this.ticked()) : null;
      const words = [name, entry.cause, STATUS[entry.status], entry.summary, ...entry.notes].join(" ").toLowerCase();
      return { entry, index, link, box, words, element: el("div", { class: `row ${entry.status}` }, link, box && el("label", {}, box)) };
    });
    this.filter = el("input", { type: "search", placeholder: "Filter", "aria-label": "Filter", oninput: () => this.sift() });
    this.filter.addEventListener("keydown", ({ key }) => {
      if (key === "Escape") this.sift((this.filter.value = ""));
      if (key === "Enter" && this.shown.length) onChoose(this.shown[0].index);
      if (key === "Enter" || key === "Escape") this.filter.blur();
    });
    this.all = checkbox("Tick all that are listed, to accept them", () => {
      for (const { box } of this.shown) if (box) box.checked = this.all.checked;
      this.ticked();
    });
    this.rest = el("p");
    this.tools = entries.length > 1 && el("div", { class: "tools" }, this.filter, tickable && el("label", {}, this.all));
    this.element = el("nav", { "aria-label": "Results", class: tickable ? "tickable" : null }, this.rows.map((row) => row.element), this.rest);
    this.basket = el("div", { class: "basket" });
    this.sift();
  }

  get shown() {
    return this.rows.filter((row) => !row.element.hidden);
  }

  // Names are matched first, since findings are full of numbers.
  sift() {
    const words = this.filter.value.toLowerCase().split(/\s+/);
    const holds = (text) => words.every((word) => text.includes(word));
    const named = (row) => holds(`${row.entry.name} ${row.entry.cause ?? ""}`.toLowerCase());
    const matches = this.rows.some(named) ? named : (row) => holds(row.words);
    for (const row of this.rows) row.element.hidden = !matches(row);
    const hidden = this.rows.length - this.shown.length;
    refill(this.rest, hidden && el("span", {}, `${count(hidden)} filtered out`), report.more && el("span", {}, `${count(report.more)} more did not fit`));
    this.ticked();
  }

  // The entry that many places on in the filtered list.
  beside(index, step) {
    return (step > 0 ? this.shown.find((row) => row.index > index) : this.shown.findLast((row) => row.index < index))?.index;
  }

  mark(index) {
    for (const row of this.rows) row.link.ariaCurrent = row.index === index;
    // scrollIntoView would move the page too.
    const [row, list] = [this.rows[index].element, this.element].map((each) => each.getBoundingClientRect());
    if (row.height) this.element.scrollTop += Math.min(row.top - list.top, 0) || Math.max(row.bottom - list.bottom, 0);
  }

  ticked() {
    const chosen = this.rows.filter((row) => row.box?.checked).map((row) => row.entry);
    const boxes = this.shown.filter((row) => row.box).map((row) => row.box.checked);
    this.all.checked = boxes.length > 0 && boxes.every(Boolean);
    this.all.indeterminate = !this.all.checked && boxes.some(Boolean);
    refill(this.basket, chosen.length && commandRow(`Accept ${count(chosen.length)} ticked`, acceptCommand(chosen), "Ticked"));
  }
}
