// Labels that keep off each other: each takes the cheapest free place around its point.

const GAPS = [6, 16, 32, 54];
const DIRECTIONS = Array.from({ length: 16 }, (_, i) => [
  Math.cos((i * Math.PI) / 8),
  -Math.sin((i * Math.PI) / 8),
]);
const LEADER_STOPS = [0.3, 0.5, 0.7, 0.9]; // where a leader is checked for crossing a label
const NOTE_HEIGHT = 15;
// A region's name goes on it, or just above or below: beside it, it would name the neighbour.
const ON_REGION = [[0, 0], [0, -0.5], [0, 0.5]];

function inFrame(frame, x, y) {
  return x >= frame.left - 1 && x <= frame.right + 1 && y >= frame.top - 1 && y <= frame.bottom + 1;
}

function bestPlace(note, frame, taken, obstacles) {
  const [x, y] = [frame.toX(note.x), frame.toY(note.y)];
  if (!inFrame(frame, x, y)) return null;
  const [halfWidth, halfHeight] = [textWidth(note.text, note.bold) / 2 + 2, NOTE_HEIGHT / 2];
  const away = Math.atan2(y - frame.toY(0), x - frame.toX(0));
  let best = null;
  for (const gap of note.close ? [0] : GAPS) {
    for (const [dx, dy] of note.close ? ON_REGION : DIRECTIONS) {
      const cx = x + dx * gap + clamp(2 * dx, -1, 1) * halfWidth;
      const cy = y + dy * gap + clamp(2 * dy, -1, 1) * halfHeight;
      const near = (ox, oy, width = 0, height = 0) =>
        Math.abs(ox - cx) < halfWidth + width && Math.abs(oy - cy) < halfHeight + height;
      const inside =
        inFrame(frame, cx - halfWidth, cy - halfHeight) && inFrame(frame, cx + halfWidth, cy + halfHeight);
      const clashes = (box) => near(box.cx, box.cy, box.halfWidth, box.halfHeight);
      if (!inside || taken.some(clashes)) continue;
      const crosses = (box) =>
        LEADER_STOPS.some(
          (stop) =>
            Math.abs(x + stop * gap * dx - box.cx) < box.halfWidth &&
            Math.abs(y + stop * gap * dy - box.cy) < box.halfHeight,
        );
      if (gap > GAPS[0] && taken.some(crosses)) continue;
      const covered = note.close ? 0 : obstacles.filter(([ox, oy]) => near(ox, oy, 2, 1)).length;
      if (note.minor && covered) continue;
      const outward = note.outward ? dx * Math.cos(away) + dy * Math.sin(away) : 0;
      const cost = gap + 18 * Math.min(covered, 4) - 8 * outward;
      if (best && cost >= best.cost) continue;
      const leader = gap > GAPS[0] && `M${x + 4 * dx},${y + 4 * dy}L${x + gap * dx},${y + gap * dy}`;
      best = { cx, cy, halfWidth, halfHeight, cost, leader };
    }
  }
  return best;
}

function drawNotes(notes, frame, obstacles) {
  const group = svg("g");
  const taken = [];
  for (const note of notes) {
    const place = bestPlace(note, frame, taken, obstacles);
    if (!place) continue;
    taken.push(place);
    if (place.leader) group.prepend(svg("path", { d: place.leader, stroke: "var(--muted)", "stroke-width": 0.6 }));
    const style = `fill:${note.colour};font-weight:${note.bold ? 700 : 400}`;
    const at = { x: place.cx, y: place.cy + 4, "text-anchor": "middle" };
    group.append(svg("text", { class: "note", style, ...at }, note.text));
  }
  return group;
}
