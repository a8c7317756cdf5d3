// Paints up to 100,000 points: with WebGL, or on a plain canvas where the browser has none.
// A painter takes positions from 0 to 1, and four bytes a point: red, green, blue, marker.

const VERTEX_SHADER = `
attribute vec2 position;
attribute vec4 look;
uniform vec4 view;
uniform float size;
varying vec3 colour;
varying float marker, pixels;
void main() {
  gl_Position = vec4((position - view.xy) / view.zw * 2.0 - 1.0, 0.0, 1.0);
  pixels = gl_PointSize = 1.25 * size + 1.0;
  colour = look.rgb / 255.0;
  marker = look.a;
}`;

// The markers come in the order of MARKERS in colours.py. Each is drawn where reach < 1.
const FRAGMENT_SHADER = `
precision mediump float;
uniform float opacity;
varying vec3 colour;
varying float marker, pixels;
void main() {
  vec2 p = (gl_PointCoord - 0.5) * 2.0 * pixels / (pixels - 1.0);
  vec2 a = abs(p);
  float down = marker > 4.5 ? -p.y : p.y;
  float reach = marker < 0.5 ? 1.25 * length(p)
    : marker < 1.5 || marker > 4.5 ? max(1.2 * down, 1.8 * a.x - down)
    : marker < 2.5 ? 1.35 * max(a.x, a.y)
    : marker < 3.5 ? max(max(a.x, a.y), 2.8 * min(a.x, a.y))
    : a.x + a.y;
  float alpha = opacity * clamp((1.0 - reach) * pixels * 0.4 + 0.5, 0.0, 1.0);
  gl_FragColor = vec4(colour * alpha, alpha);
}`;

function webglPainter(canvas) {
  const gl = canvas.getContext("webgl", { antialias: false, depth: false, preserveDrawingBuffer: true });
  if (!gl) return null;
  const program = gl.createProgram();
  for (const [type, source] of [[gl.VERTEX_SHADER, VERTEX_SHADER], [gl.FRAGMENT_SHADER, FRAGMENT_SHADER]]) {
    const shader = gl.createShader(type);
    gl.shaderSource(shader, source);
    gl.compileShader(shader);
    gl.attachShader(program, shader);
  }
  gl.linkProgram(program);
  if (!gl.getProgramParameter(program, gl.LINK_STATUS)) return null;
  gl.useProgram(program);
  gl.enable(gl.BLEND);
  gl.blendFunc(gl.ONE, gl.ONE_MINUS_SRC_ALPHA);
  const buffers = { position: gl.createBuffer(), look: gl.createBuffer() };
  const load = (name, data, width, type) => {
    const place = gl.getAttribLocation(program, name);
    gl.bindBuffer(gl.ARRAY_BUFFER, buffers[name]);
    gl.bufferData(gl.ARRAY_BUFFER, data, gl.STATIC_DRAW);
    gl.enableVertexAttribArray(place);
    gl.vertexAttribPointer(place, width, type, false, 0, 0);
  };
  const uniform = (name) => gl.getUniformLocation(program, name);
  return ({ positions, looks, count }, view, size, opacity) => {
    load("position", positions, 2, gl.FLOAT);
    load("look", looks, 4, gl.UNSIGNED_BYTE);
    gl.viewport(0, 0, canvas.width, canvas.height);
    gl.clear(gl.COLOR_BUFFER_BIT);
    gl.uniform4f(uniform("view"), view.x, view.y, view.size, view.size);
    gl.uniform1f(uniform("size"), size);
    gl.uniform1f(uniform("opacity"), opacity);
    gl.drawArrays(gl.POINTS, 0, count);
  };
}

function plainPainter(canvas, markers) {
  const context = canvas.getContext("2d");
  const shapes = markers.map((marker) => new Path2D(MARKER_PATHS[marker]));
  return ({ positions, looks, count }, view, size, opacity) => {
    context.reset();
    context.globalAlpha = opacity;
    for (let i = 0; i < count; i++) {
      const x = ((positions[2 * i] - view.x) / view.size) * canvas.width;
      const y = (1 - (positions[2 * i + 1] - view.y) / view.size) * canvas.height;
      context.setTransform(size / 10, 0, 0, size / 10, x, y);
      context.fillStyle = `rgb(${looks[4 * i]},${looks[4 * i + 1]},${looks[4 * i + 2]})`;
      context.fill(shapes[looks[4 * i + 3]]);
    }
  };
}

class PointLayer {
  constructor(markers, redraw) {
    this.markers = markers;
    this.canvas = html("canvas");
    this.painter = webglPainter(this.canvas);
    if (!this.painter) this.usePlainCanvas();
    // A notebook with many reports runs out of WebGL contexts, and the oldest are taken away.
    this.canvas.addEventListener("webglcontextlost", () => {
      this.usePlainCanvas();
      redraw();
    });
  }

  usePlainCanvas() {
    const canvas = html("canvas");
    this.canvas.replaceWith(canvas);
    this.canvas = canvas;
    this.painter = plainPainter(canvas, this.markers);
  }

  paint(frame, points, view, radius, opacity) {
    const [width, height] = [frame.right - frame.left, frame.bottom - frame.top];
    const { canvas } = this;
    canvas.style.cssText = `left:${frame.left}px;top:${frame.top}px;width:${width}px;height:${height}px`;
    const [across, down] = [width, height].map((side) => Math.round(side * devicePixelRatio));
    if (canvas.width !== across || canvas.height !== down) [canvas.width, canvas.height] = [across, down];
    this.painter(points, view, 2 * radius * devicePixelRatio, opacity);
  }
}
