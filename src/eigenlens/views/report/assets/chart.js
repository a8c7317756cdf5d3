// A chart that does not zoom: its drawing, its legend and its tips.

import { html, svgSheet, widthOf } from "./common.js";
import { drawFrame, makeFrame } from "./frame.js";
import { keyElement } from "./legend.js";
import { drawMarks } from "./marks.js";
import { ARROW_KEYS, cheapest, hideTip, nextPoint, onPoint, pointerIn, showTip } from "./tip.js";

const KEY_MARKERS = {
  Line: "dash",
  Bars: "square",
  Strips: "square",
  Dots: "circle",
  Arrows: "dash",
};
const TIP_REACH = 60;

export function drawChart(chart, width) {
  const height = chart.equal ? Math.min(width + 10, 460) : 300;
  const frame = makeFrame(width, height, chart);
  const keys = chart.marks
    .filter((mark) => mark.name)
    .map((mark) => ({ text: mark.name, marker: KEY_MARKERS[mark.kind], colour: mark.colour }));
  let { drawn, unplaced } = drawMarks(chart.marks, frame);
  if (unplaced.some((note) => note.full_text)) {
    // Where the names do not all fit, numbers stand for them.
    const named = chart.marks.filter((mark) => mark.full_text);
    const numbered = (mark) =>
      mark.full_text ? { ...mark, text: `${named.indexOf(mark) + 1}` } : mark;
    ({ drawn } = drawMarks(chart.marks.map(numbered), frame));
    keys.push(...named.map((note, i) => ({ text: `${i + 1}: ${note.full_text}` })));
  }
  return {
    title: chart.title,
    drawn: [drawFrame(frame), ...drawn],
    width,
    height: frame.height,
    keys,
    frame,
  };
}

export class ChartView {
  // pick(x, y) is called for a tip that is clicked.
  constructor(element, chart, pick) {
    Object.assign(this, { element, chart, pick, legend: html("div", { class: "legend" }), at: -1 });
    element.after(this.legend);
    this.draw();
    if (chart.tips.length) this.listen();
  }

  snapshot() {
    return drawChart(this.chart, widthOf(this.element));
  }

  draw() {
    if (!widthOf(this.element)) return;
    const { drawn, width, height, keys, frame } = this.snapshot();
    this.element.replaceChildren(svgSheet(width, height, ...drawn));
    this.legend.replaceChildren(...keys.map(keyElement));
    this.xs = this.chart.tips.map(([x]) => frame.toX(x));
    this.ys = this.chart.tips.map(([, y]) => frame.toY(y));
    this.frame = frame;
  }

  tipNear(px, py) {
    const { chart, frame, xs, ys } = this;
    if (chart.x.names.length) {
      const [across, down] = [frame.toX(1) - frame.toX(0), frame.toY(1) - frame.toY(0)];
      const cells = (i) => Math.max(Math.abs(xs[i] - px) / across, Math.abs(ys[i] - py) / down);
      return cheapest(xs.keys(), cells, 0.5);
    }
    // Along a curve only the horizontal distance matters.
    return cheapest(
      xs.keys(),
      (i) => Math.hypot(xs[i] - px, chart.equal ? ys[i] - py : 0),
      TIP_REACH,
    );
  }

  point(at) {
    this.at = at;
    this.element.classList.toggle("pickable", at >= 0 && Boolean(this.pick));
    if (at < 0) hideTip();
    else showTip(this.element, this.xs[at], this.ys[at], this.chart.tips[at][2]);
  }

  listen() {
    const { element, chart } = this;
    const pick = (at) => at >= 0 && this.pick?.(...chart.tips[at]);
    element.tabIndex = 0;
    onPoint(element, (px, py) => this.point(this.tipNear(px, py)));
    element.addEventListener("click", (event) => pick(this.tipNear(...pointerIn(element, event))));
    element.addEventListener("keydown", (event) => {
      const step = ARROW_KEYS[event.key];
      const isCurve = !chart.equal && !chart.x.names.length;
      if (event.key === "Enter") pick(this.at);
      if (!step || (isCurve && step[1])) return;
      event.preventDefault();
      const ys = isCurve ? this.ys.map(() => 0) : this.ys;
      this.point(this.at < 0 ? 0 : nextPoint(this.xs.keys(), this.xs, ys, this.at, step));
    });
  }
}
