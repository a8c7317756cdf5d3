// A chart's scales, ticks, grid and axis titles.

import {
  clamp,
  extent,
  FAINT,
  formatNumber,
  GRID,
  INK,
  MUTED,
  shade,
  svg,
  svgText,
  textWidth,
} from "./common.js";

const MARGIN = { top: 8, right: 8, bottom: 42 };
const NAME_SPACING = 26; // pixels down an axis of names, while they are few

// Where a value lies on its axis: 0 at the low end and 1 at the high end.
export function shareOf({ low, high, style }) {
  if (style === "log") return (value) => Math.log(value / low) / Math.log(high / low);
  return (value) => (value - low) / (high - low);
}

// The part of an axis between two such shares.
export function partOf(axis, from, to) {
  const { low, high, style } = axis;
  const at = (share) =>
    style === "log" ? low * (high / low) ** share : low + share * (high - low);
  return { ...axis, low: at(from), high: at(to) };
}

export function axisOver({ title, values, style = "plain" }) {
  const [low, high] = extent(values);
  const room = 0.06 * (high - low) || 1;
  return { title, low: low - room, high: high + room, style };
}

function multiples(step, low, high) {
  const first = Math.ceil(low / step);
  const length = clamp(Math.floor(high / step) - first + 1, 0, 50);
  return Array.from({ length }, (_, i) => (first + i) * step + 0);
}

function tickValues({ low, high, style }, most) {
  if (style === "log" && high / low > 10) {
    const decades = Math.log10(high / low);
    const step = Math.ceil(decades / most);
    const leads = 2 * decades <= most ? [1, 3] : [1];
    return multiples(step, Math.floor(Math.log10(low)), Math.log10(high))
      .flatMap((power) => leads.map((lead) => lead * 10 ** power))
      .filter((value) => value >= low && value <= high);
  }
  const rough = (high - low) / most;
  const power = 10 ** Math.floor(Math.log10(rough));
  const step = [1, 2, 5, 10].map((lead) => lead * power).find((size) => size >= rough);
  const top = style === "percent" ? Math.min(high, 1.0001) : high;
  return multiples(style === "whole" ? Math.max(step, 1) : step, low, top);
}

function ticks(axis, most) {
  if (axis.names?.length) return axis.names.map((text, value) => ({ value, text }));
  const largest = Math.max(-axis.low, axis.high);
  const write = (value) =>
    axis.style === "percent"
      ? `${formatNumber(100 * value, 8)}%`
      : formatNumber(value, 12, axis.style === "log" ? value : largest);
  return tickValues(axis, most).map((value) => ({ value, text: write(value) }));
}

// Widens one axis until a unit is as long on both.
function equalised(x, y, width, height) {
  const excess = (x.high - x.low) / width / ((y.high - y.low) / height);
  const widened = (axis, factor) => partOf(axis, 0.5 - factor / 2, 0.5 + factor / 2);
  return excess > 1 ? [x, widened(y, excess)] : [widened(x, 1 / excess), y];
}

const widestOf = (marks) => Math.max(0, ...marks.map((tick) => textWidth(tick.text)));

// An axis of names sets the height itself.
export function makeFrame(width, height, { x, y, equal }) {
  const { top } = MARGIN;
  const right = width - MARGIN.right;
  const rows = y.names?.length;
  const tall = rows ? clamp(rows * NAME_SPACING, x.names.length ? 200 : 0, 16 * rows + 180) : 0;
  const bottom = rows ? top + tall : height - MARGIN.bottom;
  const mostDown = (bottom - top) / 36;
  const left = (y.title ? 28 : 10) + Math.max(20, widestOf(ticks(y, mostDown)));
  if (equal) [x, y] = equalised(x, y, right - left, bottom - top);
  const [across, up] = [shareOf(x), shareOf(y)];
  const widest = widestOf(ticks(x, 8));
  const upright = x.names?.length * (widest + 4) > right - left;
  return {
    x,
    y,
    left,
    right,
    top,
    bottom,
    width,
    upright,
    height: bottom + MARGIN.bottom + (upright ? widest - 8 : 0),
    xTicks: ticks(x, Math.max(2, (right - left) / Math.max(40, widest + 12))),
    yTicks: ticks(y, mostDown),
    toX: (value) => left + across(value) * (right - left),
    toY: (value) => bottom - up(value) * (bottom - top),
  };
}

export function inFrame(frame, x, y) {
  return x >= frame.left - 1 && x <= frame.right + 1 && y >= frame.top - 1 && y <= frame.bottom + 1;
}

export function drawFrame(frame) {
  const { x, y, left, right, top, bottom, toX, toY } = frame;
  const rule = (d, strong) =>
    svg("path", { d, stroke: shade(strong ? FAINT : GRID), "shape-rendering": "crispEdges" });
  const level = (text, across, down, anchor, colour) =>
    svgText(text, across, down, colour, { "text-anchor": anchor });
  const turned = (text, across, down, anchor, colour) =>
    svgText(text, -down, across, colour, { "text-anchor": anchor, transform: "rotate(-90)" });
  const group = svg("g");
  for (const { value, text } of frame.xTicks) {
    const [at, colour] = [toX(value), x.names?.length ? INK : MUTED];
    if (!x.names?.length)
      group.append(rule(`M${at},${top}V${bottom}`, !value && x.style === "plain"));
    if (frame.upright) group.append(turned(text, at + 4, bottom + 6, "end", colour));
    else group.append(level(text, at, bottom + 16, "middle", colour));
  }
  for (const { value, text } of frame.yTicks) {
    if (!y.names?.length) group.append(rule(`M${left},${toY(value)}H${right}`, !value));
    group.append(level(text, left - 6, toY(value) + 4, "end", y.names?.length ? INK : MUTED));
  }
  group.append(
    rule(`M${left},${bottom}H${right}`, true),
    level(x.title, (left + right) / 2, frame.height - 6, "middle", INK),
    turned(y.title, 11, (top + bottom) / 2, "middle", INK),
  );
  return group;
}
