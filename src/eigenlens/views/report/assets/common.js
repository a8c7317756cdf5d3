// The page's data, building elements, colours, and redrawing.
// Users' text only ever enters the page as text nodes, so it cannot become markup.

const ARRAY_TYPES = {
  int8: Int8Array,
  int16: Int16Array,
  int32: Int32Array,
  float32: Float32Array,
  float64: Float64Array,
};
const PRINTED_WIDTH = 680; // pixels between the margins of A4 or Letter

export const byId = (id) => document.getElementById(id);
export const clamp = (value, low, high) => Math.min(Math.max(value, low), high);

export function fromBase64(text) {
  const letters = atob(text);
  const bytes = new Uint8Array(letters.length);
  for (let i = 0; i < bytes.length; i++) bytes[i] = letters.charCodeAt(i);
  return bytes;
}

export function readJson(id) {
  const arrays = [];
  return JSON.parse(byId(`${id}-json`).textContent, (_, value) => {
    if (!value?.packed) return value;
    arrays[value.id] ??= new ARRAY_TYPES[value.packed](fromBase64(value.bytes).buffer);
    return arrays[value.id];
  });
}

export const data = readJson("data");
export const { look } = data;
export const { paper: PAPER, ink: INK, muted: MUTED, faint: FAINT, grid: GRID } = look.named;

function filled(element, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, value);
  element.append(...children);
  return element;
}

export function html(tag, attributes = {}, ...children) {
  return filled(document.createElement(tag), attributes, children);
}

export function svg(tag, attributes = {}, ...children) {
  return filled(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);
}

export function button(attributes, onClick, ...children) {
  const element = html("button", { type: "button", ...attributes }, ...children);
  element.addEventListener("click", onClick);
  return element;
}

export const FONT_FAMILY = getComputedStyle(document.body).fontFamily;
const ruler = html("canvas").getContext("2d");

export function textWidth(text, bold = false) {
  ruler.font = `${bold ? "bold " : ""}12px ${FONT_FAMILY}`;
  return ruler.measureText(text).width;
}

// Charts carry their style in attributes, so that a saved copy needs no style sheet.
export function svgText(text, x, y, colour = MUTED, attributes = {}) {
  return svg("text", { x, y, fill: shade(colour), ...attributes }, text);
}

export function svgSheet(width, height, ...children) {
  const font = { "font-size": 12, "font-family": FONT_FAMILY };
  return svg("svg", { viewBox: `0 0 ${width} ${height}`, ...font }, ...children);
}

const formats = new Map(); // toLocaleString would build one for every number

// Numbers given the same `peer` are written in the same notation.
export function formatNumber(value, digits = 4, peer = value) {
  const size = Math.abs(value);
  if (!Number.isFinite(size)) return "–";
  const extreme = size > 0 && (Math.abs(peer) >= 1e7 || Math.abs(peer) < 1e-4);
  const shown = extreme ? digits : clamp(Math.ceil(Math.log10(size + 1)), digits, 21);
  const notation = extreme ? "scientific" : "standard";
  const key = notation + shown;
  if (!formats.has(key)) {
    formats.set(key, new Intl.NumberFormat("en", { maximumSignificantDigits: shown, notation }));
  }
  return formats.get(key).format(value).replace("E", "e").replaceAll("-", "−");
}

export const counted = (count, noun) => `${formatNumber(count)} ${noun}${count === 1 ? "" : "s"}`;

export function extent(values) {
  let [low, high] = [Infinity, -Infinity];
  for (let i = 0; i < values.length; i++) {
    if (values[i] < low) low = values[i];
    if (values[i] > high) high = values[i];
  }
  return [low, high];
}

const darkScheme = matchMedia("screen and (prefers-color-scheme: dark)");
const restylers = [];
let printing = false;

// A colour as the present theme shows it.
export const shade = (colour) => (!printing && darkScheme.matches && look.dark[colour]) || colour;
export const toBytes = (colour) => [1, 3, 5].map((i) => parseInt(colour.slice(i, i + 2), 16));
export const isPrinting = () => printing;

// Scripts cannot see the layout of a printed page, so charts are drawn at a known width for it.
export function widthOf(element) {
  const least = parseFloat(element.style.minWidth) || 0;
  return Math.max(printing ? PRINTED_WIDTH : element.clientWidth, least);
}

// Calls back when the theme changes, and before and after printing.
export const onRestyle = (draw) => restylers.push(draw);

export function onResize(element, draw) {
  let width = element.clientWidth;
  new ResizeObserver(() => {
    if (element.clientWidth && element.clientWidth !== width) draw();
    width = element.clientWidth;
  }).observe(element);
}

function restyle(forPaper) {
  printing = forPaper;
  for (const draw of restylers) draw();
}

darkScheme.addEventListener("change", () => restyle(printing));
addEventListener("beforeprint", () => restyle(true));
addEventListener("afterprint", () => restyle(false));
