// Saving a chart as SVG or PNG, and rows as CSV.

import { button, html, INK, PAPER, shade, svg, svgSheet, svgText, textWidth } from "./common.js";
import { drawLegend } from "./legend.js";

const PADDING = 12;
const TITLE_HEIGHT = 26;
export const SAVED_SCALE = 3; // pixels to one of the screen's: about 300 an inch
// XML cannot hold most control characters, even escaped.
const NOT_XML = /[^\t\n\r\u{20}-\u{d7ff}\u{e000}-\u{fffd}\u{10000}-\u{10ffff}]/gu;

function download(name, blob) {
  const link = html("a", { href: URL.createObjectURL(blob), download: name });
  link.click();
  setTimeout(() => URL.revokeObjectURL(link.href), 60_000);
}

function savedSheet(title, { drawn, width, height, keys = [] }) {
  const legend = drawLegend(keys, width);
  const across =
    Math.ceil(Math.max(legend.width, (textWidth(title, true) * 14) / 12)) + 2 * PADDING;
  const down = Math.ceil(TITLE_HEIGHT + height + legend.height) + 2 * PADDING;
  const at = (y, ...parts) =>
    svg("g", { transform: `translate(${PADDING},${PADDING + y})` }, ...parts);
  const sheet = svgSheet(
    across,
    down,
    svg("rect", { width: across, height: down, fill: shade(PAPER) }),
    at(0, svgText(title, 0, 12, INK, { "font-size": 14, "font-weight": 700 })),
    at(TITLE_HEIGHT, ...drawn),
    at(TITLE_HEIGHT + height, legend.group),
  );
  sheet.setAttribute("width", across);
  sheet.setAttribute("height", down);
  sheet.style.whiteSpace = "pre";
  return new XMLSerializer().serializeToString(sheet).replace(NOT_XML, "\ufffd");
}

async function toPng(text) {
  const image = html("img", { src: `data:image/svg+xml,${encodeURIComponent(text)}` });
  await image.decode();
  const [width, height] = [SAVED_SCALE * image.naturalWidth, SAVED_SCALE * image.naturalHeight];
  const canvas = html("canvas", { width, height });
  canvas.getContext("2d").drawImage(image, 0, 0, width, height);
  return new Promise((resolve) => canvas.toBlob(resolve));
}

// Adds the two buttons to a figure. snapshot() gives its title, elements, size and legend's keys.
export function offerSaving(figure, name, snapshot) {
  const save = async (format) => {
    const shown = snapshot();
    const text = savedSheet(shown.title, shown);
    const blob = format === "PNG" ? await toPng(text) : new Blob([text], { type: "image/svg+xml" });
    download(`${name}.${format.toLowerCase()}`, blob);
  };
  const buttons = ["SVG", "PNG"].map((format) =>
    button(
      { title: `Save as ${format}`, "data-save": `${name}.${format.toLowerCase()}` },
      () => save(format),
      format,
    ),
  );
  figure.querySelector(".tools").append(...buttons);
}

// As in io/text/formulas.py, an apostrophe keeps a spreadsheet from running text as a formula.
function csvField(cell) {
  if (typeof cell === "number") return Number.isNaN(cell) ? "" : String(cell);
  const isFormula = /^'*[-=+@\t\r]/.test(cell) && !/^-\d+(\.\d+)?$/.test(cell);
  const text = isFormula ? `'${cell}` : cell;
  return /[",;\t\r\n]/.test(text) ? `"${text.replaceAll('"', '""')}"` : text;
}

export function saveCsv(name, lines) {
  const text = lines.map((cells) => `${cells.map(csvField).join(",")}\n`);
  download(name, new Blob(text, { type: "text/csv;charset=utf-8" }));
}
