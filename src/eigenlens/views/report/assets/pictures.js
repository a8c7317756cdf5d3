// For images: each row's own picture on hover, and the slider that restores examples.

// levelAt(i) is the brightness, 0 to 255, of the image's i-th value.
function paintPicture(canvas, [height, width, channels], levelAt) {
  const image = new ImageData(width, height);
  for (let pixel = 0; pixel < width * height; pixel++) {
    for (let channel = 0; channel < 3; channel++) {
      image.data[4 * pixel + channel] = levelAt(pixel * channels + (channel % channels));
    }
    image.data[4 * pixel + 3] = 255;
  }
  canvas.getContext("2d").putImageData(image, 0, 0);
}

const canvasFor = ([height, width], attributes = {}) => html("canvas", { width, height, ...attributes });

async function inflate(text) {
  const stream = new Response(fromBase64(text)).body.pipeThrough(new DecompressionStream("deflate"));
  return new Uint8Array(await new Response(stream).arrayBuffer());
}

// Gives a function from a row to its picture. A chunk is inflated when first needed.
function thumbnailMaker({ shape, bits, per_chunk: perChunk, chunks }) {
  const inflated = [];
  const [cells, brightest] = [shape[0] * shape[1] * shape[2], 2 ** bits - 1];
  return (row) => {
    const canvas = canvasFor(shape);
    const chunk = Math.floor(row / perChunk);
    inflated[chunk] ??= inflate(chunks[chunk]);
    inflated[chunk].then((bytes) =>
      paintPicture(canvas, shape, (i) => {
        const bit = ((row % perChunk) * cells + i) * bits;
        return (((bytes[bit >> 3] >> (bit & 7)) & brightest) * 255) / brightest;
      }),
    );
    return canvas;
  };
}

function showRestoration({ shape, originals, mean, axes, weights, k, range, ...figures }) {
  const slider = byId("k");
  const most = figures.variance.length;
  const examples = originals.map((source) => {
    const canvas = canvasFor(shape, { role: "img", "aria-label": "Restored" });
    byId("examples").append(html("div", {}, html("img", { src: source, alt: "Original" }), canvas));
    return { canvas, levels: Float64Array.from(mean) };
  });
  let added = 0;

  // Only the components between the last k and this one are added or taken away.
  function restore() {
    const wanted = slider.valueAsNumber;
    const sign = Math.sign(wanted - added);
    examples.forEach(({ canvas, levels }, example) => {
      for (let i = Math.min(added, wanted); i < Math.max(added, wanted); i++) {
        const weight = sign * weights[example * most + i];
        for (let cell = 0; cell < levels.length; cell++) levels[cell] += weight * axes[i * levels.length + cell];
      }
      paintPicture(canvas, shape, (cell) => levels[cell]);
    });
    added = wanted;
    byId("k-value").textContent = wanted;
    for (const [name, texts] of Object.entries(figures)) byId(`k-${name}`).textContent = texts[wanted - 1];
  }

  byId("k-range").textContent = range;
  Object.assign(slider, { max: most, value: k });
  slider.addEventListener("input", restore);
  restore();
}
