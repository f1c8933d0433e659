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
