// From a column to each row's colour and marker, and the keys of the legend.

import { clamp, extent, formatNumber, INK, look, shade, toBytes } from "./common.js";
import { shareOf } from "./frame.js";
import { allRows, isTest, table } from "./rows.js";

const RAMP_STEPS = 256;

const packed = ([red, green, blue]) => red | (green << 8) | (blue << 16);
const packedShade = (colour) => packed(toBytes(shade(colour)));

// The stops' bytes, blended at a share from 0 to 1.
export function rampAt(stops, share) {
  const place = clamp(share, 0, 1) * (stops.length - 1);
  const i = Math.min(Math.floor(place), stops.length - 2);
  return stops[i].map((byte, channel) => byte + (place - i) * (stops[i + 1][channel] - byte));
}

// A row's position among the swatches. The last place is that of rows with no class.
export const swatchOf = ({ classes, places }, row) => places[classes[row]] ?? places.at(-1);

// A variable as a scale of colours, by the rule of _gradient in colours.py.
export function gradientOf(column) {
  const known = column.values.filter(Number.isFinite).sort();
  const at = (share) => known[Math.round(share * (known.length - 1))];
  const inner = at(1 - look.tail) - at(look.tail);
  const tail = inner > 0 && inner < look.least_inner_range * (at(1) - at(0)) ? look.tail : 0;
  return { ...column, low: at(tail), high: at(1 - tail) };
}

function gradientKeys({ values, low, high }) {
  const analysed = values.subarray(0, table.n_analysed);
  const [least, most] = extent(analysed);
  const slack = 1e-5 * (high - low);
  const text = `${least < low - slack ? "≤ " : ""}${formatNumber(low)}`;
  const end = `${most > high + slack ? "≥ " : ""}${formatNumber(high)}`;
  const gaps = { text: "(not given)", marker: "circle", colour: look.unknown };
  return [{ text, ramp: true, end }, ...(analysed.some(Number.isNaN) ? [gaps] : [])];
}

export function colouringKeys(column) {
  if (!column) return [];
  const keys = column.swatches?.map((swatch) => ({ ...swatch, text: swatch.name }));
  return [{ text: column.title }, ...(keys ?? gradientKeys(column))];
}

// Rows of no class come first, to lie under the others. Test rows come last, as crosses.
export function rowStyle(column, hidden, withTest) {
  const colours = new Int32Array(allRows.length).fill(packedShade(look.plain));
  const markers = new Uint8Array(allRows.length);
  const layers = new Uint8Array(allRows.length).fill(2); // 0 is hidden
  if (column?.swatches) {
    const shades = column.swatches.map(({ colour }) => packedShade(colour));
    const shapes = column.swatches.map(({ marker }) => look.markers.indexOf(marker));
    for (let row = 0; row < allRows.length; row++) {
      const place = swatchOf(column, row);
      colours[row] = shades[place];
      markers[row] = shapes[place];
      layers[row] = hidden.has(place) ? 0 : 1 + Boolean(column.swatches[place]?.is_class);
    }
  } else if (column) {
    const stops = look.ramp.map((stop) => toBytes(shade(stop)));
    const shades = Array.from({ length: RAMP_STEPS + 1 }, (_, i) =>
      packed(rampAt(stops, i / RAMP_STEPS)),
    );
    const [share, unknown] = [shareOf(column), packedShade(look.unknown)];
    for (let row = 0; row < allRows.length; row++) {
      const known = Number.isFinite(column.values[row]);
      colours[row] = known
        ? shades[Math.round(RAMP_STEPS * clamp(share(column.values[row]) || 0, 0, 1))]
        : unknown;
      layers[row] = 1 + known;
    }
  }
  const [ink, cross] = [packedShade(INK), look.markers.indexOf("cross")];
  for (const row of allRows.filter(isTest)) {
    if (!(column?.classes?.[row] >= 0 || Number.isFinite(column?.values?.[row])))
      colours[row] = ink;
    markers[row] = cross;
    layers[row] = withTest && layers[row] ? 3 : 0;
  }
  const rows = new Int32Array(allRows.length);
  let count = 0;
  for (const layer of [1, 2, 3]) {
    for (let row = 0; row < layers.length; row++) if (layers[row] === layer) rows[count++] = row;
  }
  return { rows: rows.subarray(0, count), colours, markers };
}
