// The list of entries, the one that is open, and the keyboard.

const STATUS = { pass: "Passed", fail: "Failed", error: "Could not run" };
const KEYS = [
  ["J K", "Next and previous in the list"],
  ["← →", "Previous and next picture"],
  ["1 2 3 4 5", "Side by side, wipe, flicker, heat map, diff"],
  ["[ ]", "Move the wipe"],
  ["F", "Flicker by hand"],
  ["+ − 0", "Zoom in, zoom out, fit"],
  ["Z", "Zoom to the pixel that differs most"],
  ["Shift ←↑↓→", "Move from pixel to pixel"],
  ["B", "Boxes"],
  ["A R", "Copy the accept or reproduce command"],
  ["T", "Light or dark"],
];

const main = el("main");
let open = null;

function commandRow([label, text]) {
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
  return el("div", { class: "command", "data-command": label }, el("span", {}, label), code, copy);
}

function tableCard({ title, head, rows, more }) {
  const row = (tag, cells) => el("tr", {}, cells.map((cell) => el(tag, {}, cell)));
  return el("section", { class: "card" }, el("div", { class: "bar" }, el("h3", {}, title)),
    el("div", { class: "rows" }, el("table", {}, head.length && row("th", head), rows.map((cells) => row("td", cells)))),
    more && el("p", { class: "readout" }, el("em", {}, `and ${count(more)} more`)));
}

// Findings quote script lines and commands in backticks.
const quoting = (text) => text.split(/`([^`]+)`/).map((part, i) => (i % 2 ? el("code", {}, part) : part));

function show(index) {
  const entry = report.entries[index];
  if (!entry || open?.index === index) return;
  open?.leaving.abort();
  const leaving = new AbortController();
  const { timeline, shots } = entry;
  const viewer = shots.length ? new Viewer(leaving.signal) : null;
  const plot = entry.plot && new Plot(entry.plot, leaving.signal, (tick) => scrubber?.seek(tick / timeline.ticksPerFrame));
  const scrubber = viewer && timeline && new Scrubber(timeline, shots, (shot) => {
    viewer.show(shot);
    plot?.follow(shot.frame * timeline.ticksPerFrame);
  });
  open = { index, leaving, viewer, scrubber };
  if (scrubber) viewer.element.append(scrubber.element);
  const lacking = entry.lacking.map((what) => `This report has no ${what} for it: there was no room, or the files were gone.`);
  const notes = [...entry.notes, ...lacking];
  refill(main, el("article", {},
    el("header", {}, el("h2", {}, entry.name),
      el("span", { class: `badge ${entry.status}` }, [STATUS[entry.status], entry.cause].filter(Boolean).join(": ")),
      el("dl", {}, entry.facts.map(([label, text]) => el("div", {}, el("dt", {}, label), el("dd", {}, text))))),
    el("p", { class: "summary" }, quoting(entry.summary)),
    notes.length && el("ul", { class: "notes" }, notes.map((note) => el("li", {}, quoting(note)))),
    entry.commands.length && el("div", { class: "commands" }, entry.commands.map(commandRow)),
    entry.tables.filter((table) => !table.head.length).map(({ title, rows, more }) =>
      el("div", { class: "changes" }, el("span", {}, title),
        el("ul", {}, rows.map(([text]) => el("li", {}, text)), more && el("li", {}, `and ${count(more)} more`)))),
    viewer?.element, plot?.element, entry.tables.filter((table) => table.head.length).map(tableCard)));
  main.scrollTop = 0;
  if (scrubber) scrubber.select(shots[0]);
  else viewer?.show(shots[0]);
  links.forEach((link, i) => (link.ariaCurrent = i === index));
  links[index].scrollIntoView({ block: "nearest" });
}

function go(index) {
  if (!report.entries[index]) return;
  show(index);
  location.replace(`#${index + 1}`);
}

function toggleTheme() {
  const root = document.documentElement;
  root.dataset.theme = root.dataset.theme === "dark" ? "light" : "dark";
}

function actionFor({ key, shiftKey }) {
  const { index, scrubber } = open;
  const viewer = open.viewer?.pictures && open.viewer;
  const arrow = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, -1], ArrowDown: [0, 1] }[key];
  const copy = (label) => () => main.querySelector(`[data-command="${label}"] button`)?.click();
  if (arrow) return shiftKey ? viewer && (() => viewer.nudge(...arrow)) : scrubber && arrow[0] && (() => scrubber.step(arrow[0]));
  const anywhere = {
    j: () => go(index + 1),
    k: () => go(index - 1),
    a: copy("Accept"),
    r: copy("Reproduce"),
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
    f: () => {
      viewer.held = true;
      viewer.choose("flicker");
      viewer.flip();
    },
  };
  return { ...anywhere, ...withPictures }[key.toLowerCase()];
}

const links = report.entries.map((entry, i) =>
  el("a", { href: `#${i + 1}`, class: entry.status, title: entry.name }, el("i", { role: "img", "aria-label": STATUS[entry.status] }),
    el("span", {}, entry.name), el("small", {}, entry.status === "error" ? "error" : entry.cause)));
const help = el("dialog", { onclick: () => help.close() }, el("h3", {}, "Keys"), el("table", {}, KEYS.map(([keys, does]) =>
  el("tr", {}, el("td", {}, keys.split(" ").map((key) => el("kbd", {}, key))), el("td", {}, does)))));
const side = el("aside", {},
  el("header", {}, el("h1", {}, report.title), el("p", {}, report.tally.split(", ").map((part) => el("span", {}, part)))),
  el("nav", { "aria-label": "Results" }, links, report.more && el("p", {}, `and ${count(report.more)} more`)),
  el("footer", {}, el("small", {}, `simcli ${report.version}`), el("span", { class: "spring" }),
    button("Theme", "Light or dark (T)", toggleTheme), button("Keys", "Keys (?)", () => help.showModal())));

const dark = matchMedia("(prefers-color-scheme: dark)");
const followSystem = () => (document.documentElement.dataset.theme = dark.matches ? "dark" : "light");
const followAddress = () => show(clamp((parseInt(location.hash.slice(1)) || 1) - 1, 0, links.length - 1));
dark.addEventListener("change", followSystem);
addEventListener("hashchange", followAddress);
addEventListener("keydown", (event) => {
  if (event.ctrlKey || event.metaKey || event.altKey) return;
  if (event.target.matches("select") && event.key.length > 1) return;
  const action = actionFor(event);
  if (!action) return;
  event.preventDefault();
  action();
});
refill(document.body, side, main, help);
followSystem();
followAddress();
