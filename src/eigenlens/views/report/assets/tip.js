// The tooltip, and reaching a chart's points by pointer or by arrow key.

import { byId, clamp, html } from "./common.js";

export const ARROW_KEYS = {
  ArrowLeft: [-1, 0],
  ArrowRight: [1, 0],
  ArrowUp: [0, -1],
  ArrowDown: [0, 1],
};

const ring = html("div", { class: "ring" });

// Marks the point (x, y) of a chart, and puts the tooltip beside it.
export function showTip(chart, x, y, ...content) {
  const tip = byId("tip");
  const box = chart.getBoundingClientRect();
  chart.append(ring);
  ring.style.translate = `${x}px ${y}px`;
  tip.replaceChildren(...content);
  tip.hidden = false;
  tip.style.left = "0";
  const { offsetWidth: width, offsetHeight: height } = tip;
  const above = box.top + y - height - 14;
  const room = document.documentElement.clientWidth - width - 8;
  tip.style.left = `${scrollX + clamp(box.left + x + 14, 4, room)}px`;
  tip.style.top = `${scrollY + (above > 4 ? above : box.top + y + 14)}px`;
}

export function hideTip() {
  byId("tip").hidden = true;
  ring.remove();
}

export function pointerIn(element, event) {
  const box = element.getBoundingClientRect();
  return [event.clientX - box.left, event.clientY - box.top];
}

// A finger cannot hover, so a tap points too, and its tooltip stays.
export function onPoint(element, point) {
  for (const name of ["pointermove", "pointerdown"]) {
    element.addEventListener(name, (event) => point(...pointerIn(element, event), event));
  }
  element.addEventListener("pointerleave", (event) => event.pointerType === "touch" || hideTip());
  element.addEventListener("blur", hideTip);
}

// The candidate of least cost, or -1 if none costs less than `most`.
export function cheapest(candidates, cost, most = Infinity) {
  let [best, least] = [-1, most];
  for (const i of candidates) {
    const each = cost(i);
    if (each < least) [best, least] = [i, each];
  }
  return best;
}

// The nearest point in an arrow key's direction; `from` itself if there is none.
export function nextPoint(candidates, xs, ys, from, [dx, dy]) {
  const next = cheapest(candidates, (i) => {
    const [across, down] = [xs[i] - xs[from], ys[i] - ys[from]];
    const [ahead, aside] = [across * dx + down * dy, Math.abs(across * dy - down * dx)];
    return ahead > 0 ? ahead + 2 * aside : Infinity;
  });
  return next < 0 ? from : next;
}
