// The pointer, the wheel and the keyboard on a cloud.

import { clamp, INK, shade, svg } from "./common.js";
import { pathThrough } from "./marks.js";
import { inFileOrder } from "./rows.js";
import { select, toggleRows } from "./selection.js";
import { ARROW_KEYS, cheapest, hideTip, nextPoint, onPoint, pointerIn } from "./tip.js";

const HOVER_REACH = 16;
const LEAST_DRAG = 5;
const PAN_STEP = 0.15; // of the view
const ZOOM_KEYS = { "+": 2, "=": 2, "-": 0.5, 0: 0 };

function rowNear({ points: { rows, xs, ys } }, px, py, reach = HOVER_REACH) {
  return cheapest(rows, (row) => (xs[row] - px) ** 2 + (ys[row] - py) ** 2, reach ** 2);
}

// A stroke that stays near a straight line encloses nothing, so it stands for its rectangle.
function enclosure(path) {
  const [[x0, y0], [x1, y1]] = [path[0], path.at(-1)];
  const length = Math.hypot(x1 - x0, y1 - y0);
  const aside = ([x, y]) => Math.abs((x - x0) * (y1 - y0) - (y - y0) * (x1 - x0)) / length;
  const isStraight = path.every((point) => aside(point) < 0.12 * length);
  return isStraight
    ? [
        [x0, y0],
        [x1, y0],
        [x1, y1],
        [x0, y1],
      ]
    : path;
}

// The outline is filled once and looked up, so the time does not grow with its corners.
function rowsWithin({ frame, points: { rows, xs, ys } }, outline) {
  const [width, height] = [Math.ceil(frame.width), Math.ceil(frame.height)];
  const context = new OffscreenCanvas(width, height).getContext("2d", { willReadFrequently: true });
  context.fill(new Path2D(pathThrough(outline)));
  const { data: mask } = context.getImageData(0, 0, width, height);
  return rows.filter(
    (row) => mask[4 * (Math.floor(ys[row]) * width + Math.floor(xs[row])) + 3] > 127,
  );
}

function choose(cloud, rows, event) {
  if (event.ctrlKey || event.metaKey) toggleRows(rows, cloud.figure);
  else select(inFileOrder(rows), "", cloud.figure);
}

function followPointer(cloud) {
  const { element, figure } = cloud;
  const mover = figure.querySelector(".move");
  const lasso = svg("path", { "fill-opacity": 0.08, "stroke-dasharray": "4 3" });
  let drag = null;
  mover.addEventListener("click", () =>
    mover.setAttribute("aria-pressed", !mover.matches("[aria-pressed=true]")),
  );
  onPoint(element, (px, py, event) => {
    if (event.type === "pointerdown" && event.button === 0) {
      const moves = cloud.view.size < 1 && mover.matches("[aria-pressed=true]") !== event.shiftKey;
      drag = { path: [[px, py]], moves, view: cloud.view, from: cloud.sharesAt(px, py) };
      element.setPointerCapture(event.pointerId);
    }
    const [x0, y0] = drag?.path[0] ?? [px, py];
    if (!(drag?.path.length > 1) && Math.hypot(px - x0, py - y0) < LEAST_DRAG) {
      return cloud.point(rowNear(cloud, px, py));
    }
    drag.path.push([px, py]);
    if (drag.moves) {
      const [{ x, y, size }, [across, up]] = [drag.view, cloud.sharesAt(px, py)];
      return cloud.moveTo(x - (across - drag.from[0]) * size, y - (up - drag.from[1]) * size, size);
    }
    hideTip();
    lasso.setAttribute("d", `${pathThrough(enclosure(drag.path))}Z`);
    lasso.style.fill = lasso.style.stroke = shade(INK);
    cloud.above.firstChild.append(lasso);
  });
  element.addEventListener("pointerup", (event) => {
    if (drag?.path.length === 1) {
      const row = rowNear(cloud, ...drag.path[0]);
      choose(cloud, row < 0 ? [] : [row], event);
    } else if (drag && !drag.moves) choose(cloud, rowsWithin(cloud, enclosure(drag.path)), event);
  });
  element.addEventListener("lostpointercapture", () => {
    drag = null;
    lasso.remove();
  });
}

function followWheel(cloud) {
  const { element } = cloud;
  const onWheel = (event) => {
    // The page scrolls unless the chart was chosen. A pinch arrives as the wheel with Ctrl.
    const isChosen = document.activeElement === element || event.ctrlKey;
    if (!isChosen || (cloud.view.size === 1 && event.deltaY >= 0)) return;
    event.preventDefault();
    const pixels = clamp(event.deltaY * (event.deltaMode ? 30 : 1), -240, 240);
    cloud.zoom(Math.exp(-pixels / 400), ...cloud.sharesAt(...pointerIn(element, event)));
  };
  element.addEventListener("wheel", onWheel, { passive: false });
}

function followKeys(cloud) {
  let reached = -1;
  cloud.element.addEventListener("keydown", (event) => {
    const { frame, points, view } = cloud;
    const step = ARROW_KEYS[event.key];
    if (event.key === "Enter" || event.key === " ") {
      if (reached >= 0) choose(cloud, [reached], event);
    } else if (event.ctrlKey || event.metaKey || event.altKey) {
      return;
    } else if (event.key in ZOOM_KEYS) {
      cloud.zoom(ZOOM_KEYS[event.key]);
    } else if (step && view.size < 1 && !event.shiftKey) {
      const distance = PAN_STEP * view.size;
      cloud.moveTo(view.x + step[0] * distance, view.y - step[1] * distance, view.size);
    } else if (step) {
      const middle = [(frame.left + frame.right) / 2, (frame.top + frame.bottom) / 2];
      reached = points.rows.includes(reached)
        ? nextPoint(cloud.style.rows, points.xs, points.ys, reached, step)
        : rowNear(cloud, ...middle, Infinity);
      if (reached >= 0) cloud.reveal(reached);
      cloud.point(reached);
    } else {
      if (event.key === "Escape") cloud.element.blur();
      return;
    }
    event.preventDefault();
  });
}

export function followGestures(cloud) {
  for (const control of cloud.figure.querySelectorAll("[data-zoom]")) {
    control.addEventListener("click", () => cloud.zoom(Number(control.dataset.zoom)));
  }
  cloud.element.addEventListener("dblclick", () => cloud.zoom(0));
  followPointer(cloud);
  followWheel(cloud);
  followKeys(cloud);
}
