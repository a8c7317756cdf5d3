// Paints up to 120,000 points straight into a canvas's pixels. That takes milliseconds, where the
// canvas's own shapes would take a second, and unlike WebGL it works and prints everywhere.
// Points are {rows, xs, ys, colours, markers, radius, opacity}; a colour is 0xBBGGRR.

import { html, look, svg } from "./common.js";
import { MARKER_PATHS } from "./legend.js";

const LANES = 0x00ff00ff; // two channels are blended by one multiplication

// The pixels that a marker covers, as offsets in the canvas, and how fully, out of 256.
function stamp(marker, radius, opacity, stride) {
  const reach = Math.ceil(1.2 * radius);
  const side = 2 * reach + 1;
  const context = html("canvas", { width: side, height: side }).getContext("2d", {
    willReadFrequently: true,
  });
  context.setTransform(radius / 5, 0, 0, radius / 5, side / 2, side / 2);
  context.fill(new Path2D(MARKER_PATHS[marker]));
  const { data: pixels } = context.getImageData(0, 0, side, side);
  const covered = [...Array(side * side).keys()].filter((i) => pixels[4 * i + 3] > 8);
  return {
    offsets: Int32Array.from(
      covered,
      (i) => (Math.floor(i / side) - reach) * stride + (i % side) - reach,
    ),
    weights: Int32Array.from(covered, (i) => pixels[4 * i + 3] * opacity + 1),
  };
}

function blend(pixels, centre, { offsets, weights }, colour) {
  const redBlue = colour & LANES;
  const greenAlpha = ((colour >>> 8) & 0xff) | 0xff0000;
  for (let j = 0; j < offsets.length; j++) {
    const at = centre + offsets[j];
    const weight = weights[j];
    const under = pixels[at];
    const low = Math.imul(redBlue, weight) + Math.imul(under & LANES, 256 - weight);
    const high = Math.imul(greenAlpha, weight) + Math.imul((under >>> 8) & LANES, 256 - weight);
    pixels[at] = ((low >>> 8) & LANES) | (high & ~LANES);
  }
}

// Blending leaves colours multiplied by their opacity, and a canvas wants them plain.
function divideByOpacity(pixels, bytes) {
  for (let i = 0; i < pixels.length; i++) {
    if (pixels[i] === 0) continue;
    const factor = 255 / bytes[4 * i + 3];
    for (let channel = 4 * i; channel < 4 * i + 3; channel++) bytes[channel] *= factor;
  }
}

export function paintPoints(
  canvas,
  frame,
  scale,
  { rows, xs, ys, colours, markers, radius, opacity },
) {
  canvas.width = rows.length ? Math.round(frame.width * scale) : 1;
  canvas.height = rows.length ? Math.round(frame.height * scale) : 1;
  const image = new ImageData(canvas.width, canvas.height);
  const pixels = new Int32Array(image.data.buffer);
  const stamps = [];
  for (let i = 0; i < rows.length; i++) {
    const row = rows[i];
    stamps[markers[row]] ??= stamp(
      look.markers[markers[row]],
      radius * scale,
      opacity,
      image.width,
    );
    const centre = Math.floor(ys[row] * scale) * image.width + Math.floor(xs[row] * scale);
    blend(pixels, centre, stamps[markers[row]], colours[row]);
  }
  divideByOpacity(pixels, image.data);
  canvas.getContext("2d").putImageData(image, 0, 0);
  return canvas;
}

// The same points as shapes that a drawing program can edit.
export function pointShapes({ rows, xs, ys, colours, markers, radius, opacity }) {
  const shapes = Array.from(rows, (row) =>
    svg("path", {
      d: MARKER_PATHS[look.markers[markers[row]]],
      transform: `translate(${xs[row].toFixed(2)},${ys[row].toFixed(2)})scale(${(radius / 5).toFixed(3)})`,
      fill: `rgb(${[0, 8, 16].map((shift) => (colours[row] >> shift) & 0xff)})`,
    }),
  );
  return svg("g", { class: "points", "fill-opacity": opacity }, ...shapes);
}
