// For images: each row's own picture, the slider of restorations, and saving tiles.

import { byId, fromBase64, html, INK, readJson, svg, svgText } from "./common.js";
import { isTest } from "./rows.js";
import { offerSaving } from "./saving.js";

export const thumbnails = readJson("thumbnails");
const inflated = [];

export function pictureCanvas() {
  const [height, width] = thumbnails.shape;
  return html("canvas", { width, height, class: "picture", role: "img" });
}

// `levels` holds one brightness for each pixel, or three, from 0 to 255.
export function paintPicture(canvas, levels) {
  const image = new ImageData(canvas.width, canvas.height);
  const pixels = canvas.width * canvas.height;
  const channels = levels.length / pixels;
  for (let pixel = 0; pixel < pixels; pixel++) {
    for (let channel = 0; channel < 3; channel++) {
      image.data[4 * pixel + channel] = levels[pixel * channels + (channel % channels)];
    }
    image.data[4 * pixel + 3] = 255;
  }
  canvas.getContext("2d").putImageData(image, 0, 0);
}

async function inflate(text) {
  const stream = new Response(fromBase64(text)).body.pipeThrough(
    new DecompressionStream("deflate"),
  );
  return new Uint8Array(await new Response(stream).arrayBuffer());
}

// A chunk is inflated when first needed, and after the page has shown what needs no picture.
export async function levelsOf(row) {
  const { shape, bits, per_chunk: perChunk, chunks } = thumbnails;
  const [cells, brightest] = [shape[0] * shape[1] * shape[2], 2 ** bits - 1];
  const chunk = Math.floor(row / perChunk);
  inflated[chunk] ??= new Promise((resolve) => setTimeout(resolve)).then(() =>
    inflate(chunks[chunk]),
  );
  const bytes = await inflated[chunk];
  const levels = new Uint8Array(cells);
  for (let i = 0; i < cells; i++) {
    const bit = ((row % perChunk) * cells + i) * bits;
    levels[i] = (((bytes[bit >> 3] >> (bit & 7)) & brightest) * 255) / brightest;
  }
  return levels;
}

// A list of one canvas, or of none where the row has no picture.
export function pictureOf(row) {
  if (!thumbnails || isTest(row)) return [];
  const canvas = pictureCanvas();
  levelsOf(row).then((levels) => paintPicture(canvas, levels));
  return [canvas];
}

// The pictures and captions of a grid, each where the page has it.
function tileSnapshot(tiles, title) {
  const whole = tiles.getBoundingClientRect();
  const drawn = Array.from(tiles.querySelectorAll("img, figcaption"), (element) => {
    const { left, top, width, height } = element.getBoundingClientRect();
    const [x, y] = [left - whole.left, top - whole.top];
    const style = `image-rendering:${getComputedStyle(element).imageRendering}`;
    if (element.src) return svg("image", { href: element.src, x, y, width, height, style });
    return svgText(element.textContent, x + width / 2, y + 12, INK, {
      "text-anchor": "middle",
      "font-size": 11,
    });
  });
  return { title, drawn, width: whole.width, height: whole.height };
}

export function showPictures({ stops }) {
  const slider = byId("k");
  const restored = byId("examples").querySelectorAll(".restored");
  const restore = () => {
    const stop = stops[slider.value];
    for (const [i, image] of restored.entries()) image.src = stop.pictures[i];
    for (const name of ["value", "variance", "error", "size"])
      byId(`k-${name}`).textContent = stop[name];
    slider.setAttribute("aria-valuetext", stop.value);
  };
  slider.addEventListener("input", restore);
  restore();
  offerSaving(byId("restoration"), "restorations", () =>
    tileSnapshot(
      byId("examples"),
      `Originals, and below them restored with k = ${stops[slider.value].value}`,
    ),
  );
  const components = byId("components");
  offerSaving(components, "components", () =>
    tileSnapshot(components.querySelector(".tiles"), "Components"),
  );
}
