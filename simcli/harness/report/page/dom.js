// Builds elements. Strings only ever become text nodes or attribute values, never markup.

const report = JSON.parse(document.getElementById("data").textContent);

function fill(element, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) {
    if (name.startsWith("on")) element.addEventListener(name.slice(2), value);
    else if (name === "style") Object.assign(element.style, value);
    else if (value != null) element.setAttribute(name, value);
  }
  element.append(...children.flat(Infinity).filter(Boolean));
  return element;
}

const el = (tag, attributes = {}, ...children) => fill(document.createElement(tag), attributes, children);

// The parser knows SVG's namespace, so the page need hold no address at all.
const SVG = document.getElementById("svg").namespaceURI;
const svg = (tag, attributes = {}, ...children) => fill(document.createElementNS(SVG, tag), attributes, children);

const button = (label, title, onclick) => el("button", { type: "button", title, onclick }, label);
const refill = (element, ...children) => (element.replaceChildren(), fill(element, {}, children));
const clamp = (value, low, high) => Math.min(Math.max(value, low), high);
const count = (number) => number.toLocaleString("en");
const nearest = (items, distance) => items.reduce((best, item) => (distance(item) < distance(best) ? item : best));

// Lets a long name wrap between its words.
const breakable = (name) => name.split(/(?<=[_/])/).map((part, i) => [i && el("wbr"), part]);

// Findings quote script lines and commands in backticks.
const quoting = (text) => text.split(/`([^`]+)`/).map((part, i) => (i % 2 ? el("code", {}, part) : part));

// Calls back when the element first has a size, and whenever that changes, until the signal ends.
function watchSize(element, signal, callback) {
  const observer = new ResizeObserver(callback);
  observer.observe(element);
  signal.addEventListener("abort", () => observer.disconnect());
}

// Reports the pointer from when it goes down on the element until it is released.
function onDrag(element, begin) {
  element.addEventListener("pointerdown", (down) => {
    if (down.button !== 0) return;
    const move = begin(down);
    const dragging = new AbortController();
    element.setPointerCapture(down.pointerId);
    element.addEventListener("pointermove", move, { signal: dragging.signal });
    element.addEventListener("lostpointercapture", () => dragging.abort(), { once: true });
    move(down);
  });
}

// Reports each move of the pointers that are down: their middle, from the element's centre, and how far they spread.
function onPinch(element, move) {
  const pointers = new Map();
  const grip = () => {
    const { left, top, width, height } = element.getBoundingClientRect();
    const all = [...pointers.values()];
    const mean = (value) => all.reduce((sum, pointer) => sum + value(pointer), 0) / all.length;
    const [x, y] = [mean((pointer) => pointer.clientX), mean((pointer) => pointer.clientY)];
    return { x: x - left - width / 2, y: y - top - height / 2, spread: mean((pointer) => Math.hypot(pointer.clientX - x, pointer.clientY - y)) };
  };
  element.addEventListener("pointerdown", (event) => {
    if (event.button !== 0) return;
    element.setPointerCapture(event.pointerId);
    pointers.set(event.pointerId, event);
  });
  element.addEventListener("pointermove", (event) => {
    if (!pointers.has(event.pointerId)) return;
    const from = grip();
    pointers.set(event.pointerId, event);
    move(from, grip());
  });
  for (const type of ["pointerup", "pointercancel"]) element.addEventListener(type, (event) => pointers.delete(event.pointerId));
}
