// Reading the page's data, building elements, and the tooltip.
// Users' text only ever enters the page as text nodes, so it cannot become markup.

const ARRAY_TYPES = {
  uint8: Uint8Array,
  int8: Int8Array,
  int32: Int32Array,
  float32: Float32Array,
  float64: Float64Array,
};

function fromBase64(text) {
  const letters = atob(text);
  const bytes = new Uint8Array(letters.length);
  for (let i = 0; i < bytes.length; i++) bytes[i] = letters.charCodeAt(i);
  return bytes;
}

function readJson(id) {
  return JSON.parse(byId(id).textContent, (_, value) => {
    if (!value?.packed) return value;
    const array = new ARRAY_TYPES[value.packed](fromBase64(value.bytes).buffer);
    return value.unit === 1 ? array : new Float64Array(array).map((item) => item * value.unit);
  });
}

const byId = (id) => document.getElementById(id);
const clamp = (value, low, high) => Math.min(Math.max(value, low), high);

function filled(element, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, value);
  element.append(...children);
  return element;
}

function html(tag, attributes = {}, ...children) {
  return filled(document.createElement(tag), attributes, children);
}

function svg(tag, attributes = {}, ...children) {
  return filled(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);
}

// Numbers given the same `peer` are written in the same notation.
function formatNumber(value, digits = 4, peer = value) {
  const size = Math.abs(value);
  const extreme = size > 0 && (Math.abs(peer) >= 1e7 || Math.abs(peer) < 1e-4);
  const text = value.toLocaleString("en", {
    maximumSignificantDigits: extreme ? digits : Math.max(digits, Math.ceil(Math.log10(size + 1))),
    notation: extreme ? "scientific" : "standard",
  });
  return text.replace("E", "e").replaceAll("-", "−");
}

const ruler = html("canvas").getContext("2d");
const FONT_FAMILY = getComputedStyle(document.body).fontFamily;

function textWidth(text, bold = false) {
  ruler.font = `${bold ? "bold " : ""}12px ${FONT_FAMILY}`;
  return ruler.measureText(text).width;
}

// Redraws at the start, and whenever the element changes width.
function onResize(element, draw) {
  let width = 0;
  const check = () => {
    if (element.clientWidth && element.clientWidth !== width) draw();
    width = element.clientWidth;
  };
  check();
  new ResizeObserver(check).observe(element);
}

const ring = html("div", { class: "ring" });

// Marks the point (x, y) of a chart, and puts the tooltip beside it.
function showTip(chart, x, y, ...content) {
  const tip = byId("tip");
  const box = chart.getBoundingClientRect();
  chart.append(ring);
  ring.style.translate = `${x}px ${y}px`;
  tip.replaceChildren(...content);
  tip.hidden = false;
  tip.style.left = "0";
  const { offsetWidth: width, offsetHeight: height } = tip;
  const above = box.top + y - height - 14;
  const room = document.documentElement.clientWidth - width - 8;
  tip.style.left = `${clamp(box.left + x + 14, 4, room)}px`;
  tip.style.top = `${above > 4 ? above : box.top + y + 14}px`;
}

function hideTip() {
  byId("tip").hidden = true;
  ring.remove();
}

function pointerIn(element, event) {
  const box = element.getBoundingClientRect();
  return [event.clientX - box.left, event.clientY - box.top];
}

// A finger cannot hover, so a tap points too, and its tooltip stays.
function onPoint(element, point) {
  for (const name of ["pointermove", "pointerdown"]) {
    element.addEventListener(name, (event) => point(...pointerIn(element, event), event));
  }
  element.addEventListener("pointerleave", (event) => event.pointerType === "touch" || hideTip());
}
