// A chart of every row that zooms and marks the selection: the map, the outlier map and the
// predictions. gestures.js drives it.

import {
  clamp,
  html,
  INK,
  isPrinting,
  look,
  onResize,
  shade,
  svg,
  svgSheet,
  widthOf,
} from "./common.js";
import { drawFrame, inFrame, makeFrame, partOf, shareOf } from "./frame.js";
import { drawMarks } from "./marks.js";
import { paintPoints, pointShapes } from "./points.js";
import { rowName, table } from "./rows.js";
import { offerSaving, SAVED_SCALE } from "./saving.js";
import { onSelect, selection, selectionSummary } from "./selection.js";
import { hideTip, showTip } from "./tip.js";

const WHOLE_VIEW = { x: 0, y: 0, size: 1 };
const DEEPEST_ZOOM = 1e-4;
const MOST_OBSTACLES = 500;
const MOST_RINGS = 200;
const MOST_NAMED = 8;
const LONGEST_NAME = 28;
const DIMMED = 0.28;

export class Cloud {
  // describe(row) gives the tooltip's content.
  constructor(figure, name, tallest, describe) {
    Object.assign(this, { figure, tallest, describe, view: WHOLE_VIEW });
    this.element = figure.querySelector(".chart");
    this.canvases = [html("canvas"), html("canvas")];
    [this.below, this.above] = [html("div"), html("div")];
    this.element.append(this.below, ...this.canvases, this.above);
    onResize(this.element, () => this.draw());
    onSelect(() => this.frame && this.markSelection());
    offerSaving(figure, name, () => this.snapshot());
  }

  // scene: a title, the axes x and y, each row's place on them as xs and ys, and further marks.
  // style: the rows to draw, in order, every row's colour and marker, and the legend's keys.
  show(scene, style, keepView = true) {
    Object.assign(this, { scene, style, view: keepView ? this.view : WHOLE_VIEW });
    this.draw();
  }

  draw() {
    const { scene, view } = this;
    const width = widthOf(this.element);
    if (!width) return;
    const x = partOf(scene.x, view.x, view.x + view.size);
    const y = partOf(scene.y, view.y, view.y + view.size);
    const frame = makeFrame(width, Math.min(this.tallest, width + 20), { x, y });
    const [xs, ys] = [new Float32Array(scene.xs.length), new Float32Array(scene.xs.length)];
    for (let row = 0; row < xs.length; row++) {
      xs[row] = frame.toX(scene.xs[row]);
      ys[row] = frame.toY(scene.ys[row]);
    }
    const rows = this.style.rows.filter((row) => inFrame(frame, xs[row], ys[row]));
    const room = Math.min(1, Math.sqrt((frame.right - frame.left) / 560));
    const radius = Math.min(4.5, (room * look.radius) / view.size ** 0.4);
    this.frame = frame;
    this.points = { ...this.style, rows, xs, ys, radius, opacity: look.opacity };
    this.below.replaceChildren(svgSheet(width, frame.height, drawFrame(frame)));
    this.paint(0, this.points);
    this.markSelection();
    this.element.dataset.points = rows.length;
    this.figure.classList.toggle("zoomed", view.size < 1);
  }

  paint(layer, points) {
    // Few points are large enough to show it when they snap to whole pixels.
    const least = this.points.rows.length > look.most_shapes ? 1 : 2;
    const scale = isPrinting() ? SAVED_SCALE : Math.max(devicePixelRatio, least);
    paintPoints(this.canvases[layer], this.frame, scale, points);
  }

  // The others fade, so a selection costs only its own points to draw.
  markSelection() {
    const { points, frame } = this;
    const rows = selection.rows.length ? points.rows.filter((row) => selection.has[row]) : [];
    const radius = rows.length <= MOST_RINGS ? Math.max(points.radius, 3.5) : points.radius + 0.3;
    this.marked = { ...points, rows, radius, opacity: 1 };
    this.canvases[0].style.opacity = selection.rows.length ? DIMMED : 1;
    this.paint(1, this.marked);
    this.above.replaceChildren(svgSheet(frame.width, frame.height, ...this.overlay()));
    this.element.dataset.selected = rows.length;
  }

  overlay() {
    const { scene, points, marked } = this;
    const few = (rows, most) => (rows.length <= most ? [...rows] : []);
    const rings = few(marked.rows, MOST_RINGS).map((row) =>
      svg("circle", {
        cx: points.xs[row],
        cy: points.ys[row],
        r: marked.radius + 0.5,
        fill: "none",
        stroke: shade(INK),
      }),
    );
    const names = few(marked.rows, MOST_NAMED).map((row) => {
      const whole = table.short_names?.[row] ?? rowName(row);
      const text = whole.length > LONGEST_NAME ? `…${whole.slice(-LONGEST_NAME)}` : whole;
      return { kind: "Note", x: scene.xs[row], y: scene.ys[row], text, colour: INK, bold: true };
    });
    // The rows' names would be lost among the classes'.
    const others = scene.marks.filter(
      (mark) => !names.some(({ text }) => mark.close || text === mark.text),
    );
    const obstacles = few(points.rows, MOST_OBSTACLES).map((row) => [
      points.xs[row],
      points.ys[row],
    ]);
    return [...rings, ...drawMarks([...names, ...others], this.frame, obstacles).drawn];
  }

  snapshot() {
    const { frame } = this;
    const { width, height } = frame;
    const layer = (points) => {
      if (points.rows.length <= look.most_shapes) return pointShapes(points);
      const href = paintPoints(html("canvas"), frame, SAVED_SCALE, points).toDataURL();
      return svg("image", { href, width, height });
    };
    const faded = svg("g", { opacity: this.canvases[0].style.opacity }, layer(this.points));
    const drawn = [drawFrame(frame), faded, layer(this.marked), ...this.overlay()];
    const stressed = selection.rows.length
      ? [{ text: `(${selectionSummary()}; the others are faint)` }]
      : [];
    return {
      title: this.scene.title,
      drawn,
      width,
      height,
      keys: [...this.style.keys, ...stressed],
    };
  }

  point(row) {
    if (row < 0) hideTip();
    else showTip(this.element, this.points.xs[row], this.points.ys[row], ...this.describe(row));
  }

  sharesAt(px, py) {
    const { left, right, top, bottom } = this.frame;
    return [(px - left) / (right - left), (bottom - py) / (bottom - top)];
  }

  moveTo(x, y, size) {
    this.view = { x: clamp(x, 0, 1 - size), y: clamp(y, 0, 1 - size), size };
    hideTip();
    cancelAnimationFrame(this.pending);
    this.pending = requestAnimationFrame(() => this.draw());
  }

  // A factor of 0 shows everything again.
  zoom(factor, across = 0.5, up = 0.5) {
    const { x, y, size } = this.view;
    const next = clamp(size / factor, DEEPEST_ZOOM, 1);
    this.moveTo(x + across * (size - next), y + up * (size - next), next);
  }

  // Brings a row into view at once, if it is outside.
  reveal(row) {
    const { scene, points, view } = this;
    if (inFrame(this.frame, points.xs[row], points.ys[row])) return;
    const [x, y] = [shareOf(scene.x)(scene.xs[row]), shareOf(scene.y)(scene.ys[row])];
    this.moveTo(x - view.size / 2, y - view.size / 2, view.size);
    this.draw();
  }
}
