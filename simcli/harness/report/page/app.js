// The entry that is open, the theme, and the keyboard.

const KEYS = [
  ["J K", "Next and previous in the list"],
  ["/", "Filter the list"],
  ["← →", "Previous and next picture"],
  ["1 2 3 4 5", "Side by side, wipe, flicker, heat map, diff"],
  ["[ ]", "Move the wipe"],
  ["F", "Flicker by hand; hold it to stay on one picture"],
  ["+ − 0", "Zoom in, zoom out, fit"],
  ["Z", "Zoom to the failing pixel that differs most"],
  ["Shift ←↑↓→", "Move from pixel to pixel"],
  ["B", "Boxes"],
  ["A R", "Copy the accept or reproduce command"],
  ["X", "Tick this failure"],
  ["C", "Copy the command that accepts all that are ticked"],
  ["T", "Light or dark"],
];

const main = el("main", { tabindex: -1 });
const places = new Map(); // where the reader left each entry
let open = null;

// The name of an image of the sequence leads to it.
function tableCard({ title, head, rows, more }) {
  const { scrubber, viewer } = open;
  const cell = (text) => {
    const shot = scrubber?.shots.find((shot) => shot.label === text.split("/").at(-1));
    const onclick = (event) => {
      event.preventDefault();
      scrubber.select(shot);
      viewer.element.scrollIntoView({ block: "nearest" });
    };
    return shot ? el("a", { href: "", onclick }, breakable(text)) : breakable(text);
  };
  const row = (tag, cells) => el("tr", {}, cells.map((text) => el(tag, {}, cell(text))));
  return el("section", { class: "card" }, el("div", { class: "bar" }, el("h3", {}, title)),
    el("div", { class: "rows" }, el("table", {}, head.length && row("th", head), rows.map((cells) => row("td", cells)))),
    more && el("p", { class: "readout" }, el("em", {}, `and ${count(more)} more`)));
}

// Says why the entry does not open on the first frame that differs.
function detour({ timeline, shots }, scrubber) {
  const both = (shot) => "expected" in shot.images && "actual" in shot.images;
  const go = (shot) => button(shot.label, `Show ${shot.label}`, () => scrubber.select(shot));
  const say = (...why) => el("p", { class: "detour" }, "The first to differ is ", why, both(shots[0]) && [" The nearest with both: ", go(shots[0])]);
  if (timeline.unseen) return say(timeline.unseen, ", but neither side stores its picture.");
  const first = shots.find((shot) => shot.frame === timeline.spans[0]?.[0]);
  if (!first || both(first) || first === shots[0]) return null;
  const lacking = "expected" in first.images ? "actual" : "expected";
  return say(go(first), `, but it has no ${lacking} picture. `, quoting(first.absent[lacking]), ".");
}

function leave() {
  const { index, viewer, scrubber, plot, leaving } = open;
  places.set(index, { scroll: scrollY, shot: scrubber?.shot, viewer: viewer?.place, plot: plot?.place });
  leaving.abort();
}

async function show(index) {
  const entry = report.entries[index];
  if (open?.index === index) return;
  if (open) leave();
  const leaving = new AbortController();
  const place = places.get(index) ?? {};
  const { timeline, shots } = entry;
  const [finding, ...log] = entry.summary.split("\n");
  const viewer = shots.length ? new Viewer(leaving.signal, place.viewer) : null;
  const plot = entry.plot && new Plot(entry.plot, leaving.signal, (tick) => scrubber?.seek(tick, "tick"), place.plot);
  const scrubber = viewer && timeline && new Scrubber(timeline, shots, (shot) => {
    viewer.show(shot);
    plot?.follow(shot.tick);
  });
  open = { index, leaving, viewer, scrubber, plot };
  if (scrubber) viewer.element.append(scrubber.element);
  refill(main, el("article", {},
    el("header", {}, el("h2", {}, breakable(entry.name)),
      el("span", { class: `badge ${entry.status}` }, [STATUS[entry.status], entry.cause].filter(Boolean).join(": ")),
      el("dl", {}, entry.facts.map(([label, text]) => el("div", {}, el("dt", {}, label), el("dd", {}, text))))),
    el("p", { class: "summary" }, quoting(finding)),
    log.length && el("pre", { class: "log" }, log.join("\n")),
    entry.notes.length && el("ul", { class: "notes" }, entry.notes.map((note) => el("li", {}, quoting(note)))),
    entry.commands.length && el("div", { class: "commands" }, entry.commands.map(([label, text]) => commandRow(label, text))),
    entry.tables.filter((table) => !table.head.length).map(({ title, rows, more }) =>
      el("div", { class: "changes" }, el("span", {}, title),
        el("ul", {}, rows.map(([text]) => el("li", {}, text)), more && el("li", {}, `and ${count(more)} more`)))),
    scrubber && detour(entry, scrubber), viewer?.element, plot?.element, entry.tables.filter((table) => table.head.length).map(tableCard)),
  list.basket);
  list.mark(index);
  if (scrubber) scrubber.select(place.shot ?? shots[0]);
  else viewer?.show(shots[0]);
  plot?.draw();
  await viewer?.loading; // until then the page is too short to scroll
  if (open.index === index) scrollTo(0, place.scroll ?? (places.size ? main.offsetTop : 0));
}

function go(index, click) {
  if (index == null || click?.ctrlKey || click?.metaKey) return;
  click?.preventDefault();
  show(index);
  history[click ? "pushState" : "replaceState"](null, "", `#${index + 1}`);
  main.focus({ preventScroll: true }); // or PageDown would scroll the list
}

// A sandboxed page has no storage, and then the theme lasts until it is closed.
function storedTheme(theme) {
  try {
    if (theme) localStorage.setItem("simcli-theme", theme);
    return localStorage.getItem("simcli-theme");
  } catch {
    return theme;
  }
}

const dark = matchMedia("(prefers-color-scheme: dark)");
const setTheme = (theme) => (document.documentElement.dataset.theme = storedTheme(theme) ?? (dark.matches ? "dark" : "light"));
const toggleTheme = () => setTheme(document.documentElement.dataset.theme === "dark" ? "light" : "dark");

function actionFor({ key, shiftKey, repeat }) {
  const { index, scrubber } = open;
  const viewer = open.viewer?.pictures && open.viewer;
  const arrow = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, -1], ArrowDown: [0, 1] }[key];
  const copy = (name) => () => main.querySelector(`[data-command="${name}"] button`)?.click();
  if (arrow) return shiftKey ? viewer && (() => viewer.nudge(...arrow)) : scrubber && arrow[0] && (() => scrubber.step(arrow[0]));
  const anywhere = {
    j: () => go(list.beside(index, 1)),
    k: () => go(list.beside(index, -1)),
    "/": () => list.filter.focus(),
    x: () => list.rows[index].box?.click(),
    a: copy("Accept"),
    r: copy("Reproduce"),
    c: copy("Ticked"),
    t: toggleTheme,
    "?": () => (help.open ? help.close() : help.showModal()),
  };
  const withPictures = viewer && {
    ...Object.fromEntries(Object.keys(VIEWS).map((view, i) => [i + 1, () => viewer.choose(view)])),
    "+": () => viewer.zoom(2),
    "=": () => viewer.zoom(2),
    "-": () => viewer.zoom(0.5),
    "[": () => viewer.wipeTo(viewer.wipe - 0.05),
    "]": () => viewer.wipeTo(viewer.wipe + 0.05),
    0: () => viewer.fit(),
    z: () => viewer.zoomToWorst(),
    b: () => viewer.toggleBoxes(),
    f: () => viewer.flipByHand(repeat),
  };
  return { ...anywhere, ...withPictures }[key.toLowerCase()];
}

const list = new List(report.entries, go);
const help = el("dialog", { onclick: () => help.close() }, el("h3", {}, "Keys"), el("table", {}, KEYS.map(([keys, does]) =>
  el("tr", {}, el("td", {}, keys.split(" ").map((key) => el("kbd", {}, key))), el("td", {}, does)))));
const side = el("aside", {},
  el("header", {}, el("h1", {}, report.title), el("p", {}, report.tally.split(", ").map((part) => el("span", {}, part)))),
  list.tools, list.element,
  el("footer", {}, el("small", {}, `simcli ${report.version}`), el("span", { class: "spring" }),
    button("Theme", "Light or dark (T)", toggleTheme), button("Keys", "Keys (?)", () => help.showModal())));

const followAddress = () => show(clamp((parseInt(location.hash.slice(1)) || 1) - 1, 0, report.entries.length - 1));
dark.addEventListener("change", () => setTheme());
addEventListener("hashchange", followAddress);
addEventListener("keydown", (event) => {
  if (event.ctrlKey || event.metaKey || event.altKey || event.target === list.filter) return;
  if (event.target.matches("select") && event.key.length > 1) return;
  const action = actionFor(event);
  if (!action) return;
  event.preventDefault();
  action();
});
history.scrollRestoration = "manual";
refill(document.body, side, main, help);
setTheme();
followAddress();
