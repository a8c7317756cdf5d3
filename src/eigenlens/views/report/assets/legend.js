// Legends, for the page and for a saved chart.
// A key is {text}, with a marker and its colour, or with a ramp that leads to the text `end`.

import { html, INK, look, MUTED, shade, svg, svgText, textWidth } from "./common.js";

const RAMP_WIDTH = 140;
const LINE_HEIGHT = 20;

export const MARKER_PATHS = {
  circle: "M-5,0a5,5 0 1 0 10,0a5,5 0 1 0 -10,0",
  triangle: "M0,-6L6,5H-6Z",
  square: "M-4.5,-4.5h9v9h-9Z",
  plus: "M-2,-6h4v4h4v4h-4v4h-4v-4h-4v-4h4Z",
  diamond: "M0,-6L6,0L0,6L-6,0Z",
  wedge: "M0,6L6,-5H-6Z",
  cross: "M-6,-4l2,-2l4,4l4,-4l2,2l-4,4l4,4l-2,2l-4,-4l-4,4l-2,-2l4,-4Z",
  dash: "M-6,-1.2h12v2.4h-12Z",
};

export function keyContent({ text, marker, colour, ramp, end }) {
  const words = html("bdi", marker || ramp ? {} : { class: "quiet" }, text);
  if (ramp) {
    const style = `background:linear-gradient(90deg,${look.ramp.map(shade)})`;
    return [words, html("i", { class: "ramp", style }), end];
  }
  if (!marker) return [words];
  const icon = svg("path", { d: MARKER_PATHS[marker], fill: shade(colour) });
  return [svg("svg", { viewBox: "-6 -6 12 12" }, icon), words];
}

export const keyElement = (key) => html("span", {}, ...keyContent(key));

function drawKey({ text, marker, colour, ramp, end }) {
  const length = textWidth(text);
  if (marker) {
    const icon = svg("path", {
      d: MARKER_PATHS[marker],
      fill: shade(colour),
      transform: "translate(6,-4)",
    });
    return [17 + length, icon, svgText(text, 17, 0, INK)];
  }
  if (!ramp) return [length, svgText(text, 0, 0, MUTED)];
  const stops = look.ramp.map((stop, i) =>
    svg("stop", { offset: i / (look.ramp.length - 1), "stop-color": shade(stop) }),
  );
  return [
    length + RAMP_WIDTH + 10 + textWidth(end),
    svg("linearGradient", { id: "ramp" }, ...stops),
    svgText(text, 0, 0, INK),
    svg("rect", { x: length + 5, y: -9, width: RAMP_WIDTH, height: 10, fill: "url(#ramp)" }),
    svgText(end, length + RAMP_WIDTH + 10, 0, INK),
  ];
}

// The keys in lines of about this width. One that is longer widens the legend.
export function drawLegend(keys, width) {
  const group = svg("g");
  let [x, y, widest] = [0, keys.length ? LINE_HEIGHT : 0, width];
  for (const [length, ...parts] of keys.map(drawKey)) {
    if (x && x + length > width) [x, y] = [0, y + LINE_HEIGHT];
    group.append(svg("g", { transform: `translate(${x},${y})` }, ...parts));
    widest = Math.max(widest, length);
    x += length + 14;
  }
  return { group, width: widest, height: y };
}
