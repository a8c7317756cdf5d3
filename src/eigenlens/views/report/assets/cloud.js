// A chart of every row, with zoom, drag and hover. The map and the outlier map are both one.

const WHOLE_VIEW = { x: 0, y: 0, size: 1 };
const DEEPEST_ZOOM = 1e-4;
const HOVER_REACH = 16;
const MOST_OBSTACLES = 500;

class Cloud {
  // describe(row, scene) gives the tooltip's content.
  constructor(holder, look, describe) {
    Object.assign(this, { holder, look, describe, view: WHOLE_VIEW });
    this.element = holder.querySelector(".chart");
    this.layer = new PointLayer(look.markers, () => this.draw());
    [this.below, this.above] = [svg("svg"), svg("svg")];
    this.element.append(this.below, this.layer.canvas, this.above);
    onResize(this.element, () => this.draw());
    this.listen();
  }

  // scene: the axes x and y, each row's place on them as xs and ys, and further marks.
  show(scene, { looks, isShown }, keepView = true) {
    const [across, up] = [shareOf(scene.x), shareOf(scene.y)];
    const total = scene.xs.length;
    const points = {
      positions: new Float32Array(2 * total),
      looks: new Uint8Array(4 * total),
      rows: new Int32Array(total),
      count: 0,
    };
    const [source, target] = [new Uint32Array(looks.buffer), new Uint32Array(points.looks.buffer)];
    for (let row = 0; row < total; row++) {
      if (!isShown(row)) continue;
      const i = points.count++;
      points.positions[2 * i] = across(scene.xs[row]);
      points.positions[2 * i + 1] = up(scene.ys[row]);
      points.rows[i] = row;
      target[i] = source[row];
    }
    Object.assign(this, { scene, points, view: keepView ? this.view : WHOLE_VIEW });
    this.element.dataset.points = points.count;
    this.draw();
  }

  draw() {
    const { scene, points, view, look } = this;
    if (!scene || !this.element.clientWidth) return;
    const x = partOf(scene.x, view.x, view.x + view.size);
    const y = partOf(scene.y, view.y, view.y + view.size);
    const frame = (this.frame = makeFrame(this.element, x, y));
    const room = Math.min(1, Math.sqrt((frame.right - frame.left) / 560));
    const radius = Math.min(5, (room * look.radius) / view.size ** 0.4);
    const few = points.count <= MOST_OBSTACLES ? points.count : 0;
    const obstacles = Array.from({ length: few }, (_, i) => this.placeOf(i));
    this.below.replaceChildren(drawFrame(frame));
    this.layer.paint(frame, points, view, radius, look.opacity);
    this.above.replaceChildren(...drawMarks(scene.marks, frame, obstacles));
    this.holder.classList.toggle("zoomed", view.size < 1);
    this.holder.querySelector('[data-zoom="0"]').hidden = view.size === 1;
  }

  placeOf(i) {
    const { frame, view, points } = this;
    return [
      frame.left + ((points.positions[2 * i] - view.x) / view.size) * (frame.right - frame.left),
      frame.bottom - ((points.positions[2 * i + 1] - view.y) / view.size) * (frame.bottom - frame.top),
    ];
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

  hover(px, py) {
    let [nearest, reach] = [-1, HOVER_REACH ** 2];
    for (let i = 0; i < this.points.count; i++) {
      const [x, y] = this.placeOf(i);
      const distance = (x - px) ** 2 + (y - py) ** 2;
      if (distance <= reach && inFrame(this.frame, x, y)) [nearest, reach] = [i, distance];
    }
    if (nearest < 0) return hideTip();
    const content = this.describe(this.points.rows[nearest], this.scene);
    showTip(this.element, ...this.placeOf(nearest), ...content);
  }

  listen() {
    const { element } = this;
    let grip = null;
    for (const button of this.holder.querySelectorAll("[data-zoom]")) {
      button.addEventListener("click", () => this.zoom(Number(button.dataset.zoom)));
    }
    element.addEventListener("dblclick", () => this.zoom(0));
    const onWheel = (event) => {
      // With nothing left to zoom out of, the wheel scrolls the page as usual.
      if (this.view.size === 1 && event.deltaY >= 0) return;
      event.preventDefault();
      const pixels = clamp(event.deltaY * (event.deltaMode ? 30 : 1), -240, 240);
      this.zoom(Math.exp(-pixels / 400), ...this.sharesAt(...pointerIn(element, event)));
    };
    element.addEventListener("wheel", onWheel, { passive: false });
    onPoint(element, (px, py, event) => {
      const [across, up] = this.sharesAt(px, py);
      if (event.type === "pointerdown") {
        grip = { across, up, ...this.view };
        element.setPointerCapture(event.pointerId);
      } else if (grip && event.buttons && grip.size < 1) {
        const { x, y, size } = grip;
        return this.moveTo(x - (across - grip.across) * size, y - (up - grip.up) * size, size);
      }
      this.hover(px, py);
    });
    element.addEventListener("lostpointercapture", () => (grip = null));
  }
}
