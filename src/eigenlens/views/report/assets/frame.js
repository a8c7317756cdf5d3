// A chart's scales, ticks, grid and axis titles.

const MARGIN = { top: 8, right: 8, bottom: 42 };

// Where a value lies on its axis: 0 at the low end and 1 at the high end.
function shareOf({ low, high, style }) {
  if (style === "log") return (value) => Math.log(value / low) / Math.log(high / low);
  return (value) => (value - low) / (high - low);
}

// The part of an axis between two such shares.
function partOf(axis, from, to) {
  const { low, high, style } = axis;
  const at = (share) => (style === "log" ? low * (high / low) ** share : low + share * (high - low));
  return { ...axis, low: at(from), high: at(to) };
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

function makeFrame(element, x, y, equal = false) {
  const { top } = MARGIN;
  const right = element.clientWidth - MARGIN.right;
  const bottom = element.clientHeight - MARGIN.bottom;
  const mostDown = (bottom - top) / 36;
  const left = 28 + Math.max(20, ...ticks(y, mostDown).map((tick) => textWidth(tick.text)));
  if (equal) [x, y] = equalised(x, y, right - left, bottom - top);
  const [across, up] = [shareOf(x), shareOf(y)];
  const widest = Math.max(0, ...ticks(x, 8).map((tick) => textWidth(tick.text)));
  return {
    x, y, left, right, top, bottom,
    xTicks: ticks(x, Math.max(2, (right - left) / Math.max(40, widest + 12))),
    yTicks: ticks(y, mostDown),
    toX: (value) => left + across(value) * (right - left),
    toY: (value) => bottom - up(value) * (bottom - top),
  };
}

function drawFrame(frame) {
  const { left, right, top, bottom, toX, toY } = frame;
  const rule = (d, strong) =>
    svg("path", { d, stroke: `var(--${strong ? "faint" : "grid"})`, "shape-rendering": "crispEdges" });
  const text = (content, x, y, anchor, extra = {}) =>
    svg("text", { x, y, "text-anchor": anchor, ...extra }, content);
  const group = svg("g");
  for (const tick of frame.xTicks) {
    const at = toX(tick.value);
    group.append(rule(`M${at},${top}V${bottom}`, tick.value === 0 && frame.x.style === "plain"));
    group.append(text(tick.text, at, bottom + 16, "middle"));
  }
  for (const tick of frame.yTicks) {
    const at = toY(tick.value);
    group.append(rule(`M${left},${at}H${right}`, tick.value === 0));
    group.append(text(tick.text, left - 6, at + 4, "end"));
  }
  group.append(
    rule(`M${left},${bottom}H${right}`, true),
    text(frame.x.title, (left + right) / 2, bottom + 36, "middle", { class: "title" }),
    text(frame.y.title, -(top + bottom) / 2, 11, "middle", { class: "title", transform: "rotate(-90)" }),
  );
  return group;
}
