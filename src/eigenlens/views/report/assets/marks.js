// Draws the marks of charts/marks.py as SVG.

function onPage(frame, xs, ys) {
  return Array.from(xs, (x, i) => [frame.toX(x), frame.toY(ys[i])]);
}

const isPoint = ([x, y]) => Number.isFinite(x + y);

function pathThrough(points) {
  const step = (point, i) => `${i && isPoint(points[i - 1]) ? "L" : "M"}${point}`;
  return points.map((point, i) => (isPoint(point) ? step(point, i) : "")).join("");
}

const barWidth = (frame) => Math.min(0.8 * (frame.toX(1) - frame.toX(0)), 56);

const DRAWERS = {
  Line: (mark, frame) => [
    svg("path", {
      d: pathThrough(onPage(frame, mark.x, mark.y)),
      fill: "none",
      stroke: mark.colour,
      "stroke-width": mark.width,
      "stroke-linejoin": "round",
    }),
  ],
  Band: (mark, frame) => {
    const edge = [...onPage(frame, mark.x, mark.low), ...onPage(frame, mark.x, mark.high).reverse()];
    return [svg("path", { d: pathThrough(edge.filter(isPoint)), fill: mark.colour, opacity: 0.18 })];
  },
  Bars: (mark, frame) => {
    const width = barWidth(frame);
    return onPage(frame, mark.x, mark.y).map(([x, y]) =>
      svg("rect", { x: x - width / 2, y, width, height: frame.toY(0) - y, fill: mark.colour }),
    );
  },
  Dots: (mark, frame) =>
    onPage(frame, mark.x, mark.y)
      .filter((point) => inFrame(frame, ...point))
      .map(([cx, cy]) => svg("circle", { cx, cy, r: mark.radius, fill: mark.colour })),
  Arrows: (mark, frame) => {
    const [x0, y0] = [frame.toX(0), frame.toY(0)];
    return onPage(frame, mark.x, mark.y).map(([x, y]) =>
      svg("path", {
        d: `M0,0H${Math.hypot(x - x0, y - y0)}l-7,-2.5v5l7,-2.5`,
        transform: `translate(${x0},${y0})rotate(${(Math.atan2(y - y0, x - x0) * 180) / Math.PI})`,
        stroke: mark.colour,
        fill: mark.colour,
        "stroke-width": 1.2,
      }),
    );
  },
  Guide: (mark, frame) => {
    const ends = guideEnds(mark, frame);
    const line = { d: pathThrough(ends), stroke: "var(--muted)", "stroke-dasharray": "4 4", opacity: 0.7 };
    return inFrame(frame, ...ends[0]) ? [svg("path", line)] : [];
  },
  Note: () => [],
};

function guideEnds({ axis, value }, frame) {
  const [x, y] = [frame.toX(value), frame.toY(value)];
  return axis === "x" ? [[x, frame.top], [x, frame.bottom]] : [[frame.left, y], [frame.right, y]];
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
    return Array.from({ length }, (_, j) => [x + ((x0 - x) * j) / length, y + ((y0 - y) * j) / length]);
  });
}

function drawMarks(marks, frame, obstacles = []) {
  const notes = marks.filter((mark) => mark.kind === "Note");
  const avoided = notes.length ? obstacles.concat(marks.flatMap((mark) => outline(mark, frame))) : [];
  return [...marks.flatMap((mark) => DRAWERS[mark.kind](mark, frame)), drawNotes(notes, frame, avoided)];
}

const MARKER_PATHS = {
  circle: "M-5,0a5,5 0 1 0 10,0a5,5 0 1 0 -10,0",
  triangle: "M0,-6L6,5H-6Z",
  square: "M-4.5,-4.5h9v9h-9Z",
  plus: "M-2,-6h4v4h4v4h-4v4h-4v-4h-4v-4h4Z",
  diamond: "M0,-6L6,0L0,6L-6,0Z",
  wedge: "M0,6L6,-5H-6Z",
  dash: "M-6,-1.2h12v2.4h-12Z",
};

function swatchIcon(marker, fill) {
  return svg("svg", { viewBox: "-6 -6 12 12" }, svg("path", { d: MARKER_PATHS[marker], fill }));
}

function showChart(element, chart) {
  let frame;
  onResize(element, () => {
    frame = makeFrame(element, chart.x, chart.y, chart.equal);
    element.replaceChildren(svg("svg", {}, drawFrame(frame), ...drawMarks(chart.marks, frame)));
  });
  const markers = { Line: "dash", Bars: "square", Dots: "circle" };
  const keys = chart.marks
    .filter((mark) => mark.name)
    .map((mark) => html("span", {}, swatchIcon(markers[mark.kind], mark.colour), mark.name));
  if (keys.length) element.after(html("div", { class: "legend" }, ...keys));
  onPoint(element, (px, py) => {
    // Along a curve only the horizontal distance matters.
    const distance = ([x, y]) => Math.hypot(frame.toX(x) - px, chart.equal ? frame.toY(y) - py : 0);
    const tip = chart.tips.reduce((a, b) => (distance(b) < distance(a) ? b : a), chart.tips[0]);
    if (tip && distance(tip) < 60) showTip(element, frame.toX(tip[0]), frame.toY(tip[1]), tip[2]);
    else hideTip();
  });
}
