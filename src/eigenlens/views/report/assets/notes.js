// Labels that keep off each other: each takes the cheapest free place around its point.
// The places and their costs come from charts/placement.py.

import { look, MUTED, PAPER, shade, svg, svgText, textWidth } from "./common.js";
import { inFrame } from "./frame.js";

const NOTE_HEIGHT = 15;
const { placement } = look;

const overlap = (box, x, y, width = 0, height = 0) =>
  Math.abs(x - box.x) < box.halfWidth + width && Math.abs(y - box.y) < box.halfHeight + height;

function bestPlace(note, frame, taken, obstacles) {
  const [x, y] = [frame.toX(note.x), frame.toY(note.y)];
  const [halfWidth, halfHeight] = [textWidth(note.text, note.bold) / 2 + 2, NOTE_HEIGHT / 2];
  const away = Math.atan2(y - frame.toY(0), x - frame.toX(0));
  let best = null;
  for (const [gap, dx, dy, shiftX, shiftY] of note.close ? placement.on_region : placement.around) {
    const outward = note.outward ? dx * Math.cos(away) + dy * Math.sin(away) : 0;
    let cost = gap - placement.outward_gain * outward;
    if (best && cost >= best.cost) continue;
    const box = {
      x: x + dx * gap + shiftX * halfWidth,
      y: y + dy * gap + shiftY * halfHeight,
      halfWidth,
      halfHeight,
    };
    const inside = [-1, 1].every((side) =>
      inFrame(frame, box.x + side * halfWidth, box.y + side * halfHeight),
    );
    const stops = gap > placement.nearest ? placement.leader_stops : [];
    const clashes = (other) =>
      overlap(box, other.x, other.y, other.halfWidth, other.halfHeight) ||
      stops.some((stop) => overlap(other, x + stop * gap * dx, y + stop * gap * dy));
    if (!inside || taken.some(clashes)) continue;
    const covered = note.close
      ? 0
      : obstacles.filter(([ox, oy]) => overlap(box, ox, oy, 2, 1)).length;
    cost += placement.cover_cost * Math.min(covered, placement.most_covered);
    if ((note.minor && covered) || (best && cost >= best.cost)) continue;
    const leader = stops.length && `M${x + 4 * dx},${y + 4 * dy}L${x + gap * dx},${y + gap * dy}`;
    best = { ...box, cost, leader };
  }
  return best;
}

export function drawNotes(notes, frame, obstacles) {
  const [group, taken, unplaced] = [svg("g"), [], []];
  let room = placement.most_area * (frame.right - frame.left) * (frame.bottom - frame.top);
  for (const note of notes) {
    if (!inFrame(frame, frame.toX(note.x), frame.toY(note.y))) continue;
    const place = (room > 0 || !note.minor) && bestPlace(note, frame, taken, obstacles);
    if (!place) {
      unplaced.push(note);
      continue;
    }
    taken.push(place);
    room -= 4 * place.halfWidth * place.halfHeight;
    if (place.leader)
      group.prepend(svg("path", { d: place.leader, stroke: shade(MUTED), "stroke-width": 0.6 }));
    const style = {
      class: "note",
      "text-anchor": "middle",
      "font-weight": note.bold ? 700 : 400,
      stroke: shade(PAPER),
      "stroke-width": 3,
      "stroke-linejoin": "round",
      "paint-order": "stroke",
    };
    group.append(svgText(note.text, place.x, place.y + 4, note.colour, style));
  }
  return { group, unplaced };
}
