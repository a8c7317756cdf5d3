// Draws the marks of charts/marks.py as SVG.

import { clamp, INK, MUTED, shade, svg, svgText, textWidth } from "./common.js";
import { inFrame } from "./frame.js";
import { drawNotes } from "./notes.js";

function onPage(frame, xs, ys) {
  return Array.from(xs, (x, i) => [frame.toX(x), frame.toY(ys[i])]);
}

const isPoint = ([x, y]) => Number.isFinite(x + y);

export function pathThrough(points) {
  const step = (point, i) => `${i && isPoint(points[i - 1]) ? "L" : "M"}${point}`;
  return points.map((point, i) => (isPoint(point) ? step(point, i) : "")).join("");
}

const barWidth = (frame) => Math.min(0.8 * (frame.toX(1) - frame.toX(0)), 56);

const DRAWERS = {
  Line: (mark, frame) => [
    svg("path", {
      d: pathThrough(onPage(frame, mark.x, mark.y)),
      fill: "none",
      stroke: shade(mark.colour),
      "stroke-width": mark.width,
      "stroke-linejoin": "round",
    }),
  ],
  Band: (mark, frame) => {
    const edge = [
      ...onPage(frame, mark.x, mark.low),
      ...onPage(frame, mark.x, mark.high).reverse(),
    ];
    return [
      svg("path", {
        d: pathThrough(edge.filter(isPoint)),
        fill: shade(mark.colour),
        opacity: 0.18,
      }),
    ];
  },
  Bars: (mark, frame) => {
    const width = barWidth(frame);
    return onPage(frame, mark.x, mark.y).map(([x, y]) =>
      svg("rect", {
        x: x - width / 2,
        y,
        width,
        height: frame.toY(0) - y,
        fill: shade(mark.colour),
      }),
    );
  },
  Strips: (mark, frame) => {
    const [zero, height] = [frame.toX(0), mark.thickness * (frame.toY(1) - frame.toY(0))];
    const fill = shade(mark.colour);
    return onPage(frame, mark.x, mark.y).map(([x, y]) =>
      svg("rect", {
        x: Math.min(x, zero),
        y: y - height / 2,
        width: Math.abs(x - zero),
        height,
        fill,
      }),
    );
  },
  Cells: (mark, frame) => {
    const [width, height] = [frame.toX(1) - frame.toX(0) - 1, frame.toY(1) - frame.toY(0) - 1];
    return onPage(frame, mark.x, mark.y).flatMap(([x, y], i) => {
      const paint = { fill: shade(mark.colour), opacity: mark.opacities[i] };
      const size = Math.min(12, (12 * (width - 2)) / textWidth(mark.texts[i]));
      return [
        svg("rect", { x: x - width / 2, y: y - height / 2, width, height, ...paint }),
        svgText(mark.texts[i], x, y + size / 3, INK, {
          "text-anchor": "middle",
          "font-size": size,
        }),
      ];
    });
  },
  Dots: (mark, frame) =>
    onPage(frame, mark.x, mark.y)
      .filter((point) => inFrame(frame, ...point))
      .map(([cx, cy]) => svg("circle", { cx, cy, r: mark.radius, fill: shade(mark.colour) })),
  Arrows: (mark, frame) => {
    const [x0, y0] = [frame.toX(0), frame.toY(0)];
    return onPage(frame, mark.x, mark.y).map(([x, y]) =>
      svg("path", {
        d: `M0,0H${Math.hypot(x - x0, y - y0)}l-7,-2.5v5l7,-2.5`,
        transform: `translate(${x0},${y0})rotate(${(Math.atan2(y - y0, x - x0) * 180) / Math.PI})`,
        stroke: shade(mark.colour),
        fill: shade(mark.colour),
        "stroke-width": 1.2,
      }),
    );
  },
  Guide: (mark, frame) => {
    const ends = guideEnds(mark, frame);
    const line = {
      d: pathThrough(ends),
      stroke: shade(MUTED),
      "stroke-dasharray": "4 4",
      opacity: 0.7,
    };
    return inFrame(frame, ...ends[0]) ? [svg("path", line)] : [];
  },
  Note: () => [],
};

function guideEnds({ axis, value }, frame) {
  if (axis === "diagonal") {
    const ends = [Math.max(frame.x.low, frame.y.low), Math.min(frame.x.high, frame.y.high)];
    return onPage(frame, ends, ends);
  }
  const [x, y] = [frame.toX(value), frame.toY(value)];
  return axis === "x"
    ? [
        [x, frame.top],
        [x, frame.bottom],
      ]
    : [
        [frame.left, y],
        [frame.right, y],
      ];
}

// Points that a label should avoid covering.
function outline(mark, frame) {
  if (mark.kind === "Band") return [];
  if (mark.kind === "Note") return onPage(frame, [mark.x], [mark.y]);
  let ends = mark.kind === "Guide" ? guideEnds(mark, frame) : onPage(frame, mark.x, mark.y);
  if (mark.kind === "Dots") return ends;
  if (mark.kind === "Bars") {
    const half = barWidth(frame) / 2;
    ends = ends.flatMap(([x, y]) => [-1, -0.5, 0, 0.5, 1].map((side) => [x + side * half, y]));
  }
  return ends.flatMap(([x, y], i) => {
    const starts = { Bars: [x, frame.toY(0)], Arrows: [frame.toX(0), frame.toY(0)] };
    const [x0, y0] = starts[mark.kind] ?? ends[Math.max(i - 1, 0)];
    const spacing = mark.kind === "Guide" ? 40 : 6;
    const length = clamp(Math.ceil(Math.hypot(x - x0, y - y0) / spacing), 1, 200) || 0;
    return Array.from({ length }, (_, j) => [
      x + ((x0 - x) * j) / length,
      y + ((y0 - y) * j) / length,
    ]);
  });
}

// Gives the elements, and the notes that found no room.
export function drawMarks(marks, frame, obstacles = []) {
  const notes = marks.filter((mark) => mark.kind === "Note");
  const avoided = notes.length
    ? obstacles.concat(marks.flatMap((mark) => outline(mark, frame)))
    : [];
  const { group, unplaced } = drawNotes(notes, frame, avoided);
  return { drawn: [...marks.flatMap((mark) => DRAWERS[mark.kind](mark, frame)), group], unplaced };
}
