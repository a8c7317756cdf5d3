// What sets the selected rows apart from the others.

import { ChartView } from "./chart.js";
import { rampAt } from "./colouring.js";
import { counted, FAINT, formatNumber, html, look, toBytes } from "./common.js";
import { axisOver } from "./frame.js";
import { levelsOf, paintPicture, pictureCanvas, thumbnails } from "./pictures.js";
import { allRows, table, variable, variables } from "./rows.js";
import { offerSaving } from "./saving.js";
import { selection } from "./selection.js";

const MOST_CONTRASTS = 6;
const LEAST_EFFECT = 0.25; // standard deviations
const FALSE_ALARMS = 0.05;
const MOST_AVERAGED_CELLS = 400_000;

// Of the cells that were measured. Taken about `centre` and in `unit`, squares cannot overflow.
function sums(values, rows, centre, unit) {
  let [count, sum, squares] = [0, 0, 0];
  for (let i = 0; i < rows.length; i++) {
    const value = (values[rows[i]] - centre) / unit;
    if (Number.isNaN(value)) continue;
    count++;
    sum += value;
    squares += value * value;
  }
  return { count, sum, squares };
}

const wholeSums = [];

function contrastOf(j, members) {
  const { title, values } = variable(j);
  const [centre, unit] = [variables.means[j], variables.deviations[j] || 1];
  wholeSums[j] ??= sums(values, allRows.subarray(0, table.n_analysed), centre, unit);
  const [all, own] = [wholeSums[j], sums(values, members, centre, unit)];
  const rest = all.count - own.count;
  const [inside, outside] = [own.sum / own.count, (all.sum - own.sum) / rest];
  const effect =
    (inside - outside) / Math.sqrt((all.squares - all.sum ** 2 / all.count) / (all.count - 1));
  const squaredCorrelation = (effect ** 2 * own.count * rest) / all.count / (all.count - 1);
  return {
    title,
    effect,
    // About the chance that a random group gives so large a correlation with the variable.
    chance: Math.max(1 - squaredCorrelation, 0) ** ((all.count - 2) / 2),
    inside: centre + unit * inside,
    outside: centre + unit * outside,
    isShare: variables.indicators[j],
  };
}

function contrastTable(contrasts, own) {
  const cell = (text) => html("td", { class: "number" }, text);
  const lines = contrasts.map(({ title, effect, inside, outside, isShare }) => {
    const write = (mean) => (isShare ? `${Math.abs(100 * mean).toFixed(0)}%` : formatNumber(mean));
    const gap = `${effect > 0 ? "+" : "−"}${Math.abs(effect).toFixed(1)}`;
    return html(
      "tr",
      {},
      html("td", {}, html("bdi", {}, title)),
      ...[write(inside), write(outside), gap].map(cell),
    );
  });
  const heads = [own, "Mean of the others", "Gap, in SD"].map((text) =>
    html("th", { class: "number" }, text),
  );
  return html("table", {}, html("tr", {}, html("th", {}, "Variable"), ...heads), ...lines);
}

function showMeanSpectra(holder, contrasts) {
  const x = variables.positions;
  const line = (side, name, colour) => ({
    kind: "Line",
    x,
    y: contrasts.map((each) => each[side]),
    name,
    colour,
    width: 2,
  });
  const marks = [
    line("outside", "The others", FAINT),
    line("inside", "Selected", look.named.orange),
  ];
  const y = axisOver({ title: "Mean", values: marks.flatMap((mark) => mark.y) });
  const chart = {
    title: "Mean spectra",
    x: axisOver({ title: "Column", values: x }),
    y,
    marks,
    tips: [],
  };
  const element = html("div", { class: "chart", role: "img", "aria-label": chart.title });
  const head = html(
    "div",
    { class: "head" },
    html("h3", {}, chart.title),
    html("div", { class: "tools" }),
  );
  holder.append(html("figure", {}, head, element));
  const view = new ChartView(element, chart);
  offerSaving(head, "mean_spectra", () => view.snapshot());
}

function showVariables(holder, members) {
  const { names, total, positions } = variables;
  const contrasts = names.map((_, j) => contrastOf(j, members));
  const ranked = contrasts
    .filter(({ effect }) => Math.abs(effect) > LEAST_EFFECT)
    .sort((a, b) => Math.abs(b.effect) - Math.abs(a.effect));
  const clear = ranked.filter(({ chance }) => chance < FALSE_ALARMS / names.length);
  const listed = clear.length
    ? clear.slice(0, MOST_CONTRASTS)
    : ranked.slice(0, MOST_CONTRASTS / 2);
  const notes = [];
  if (listed.length)
    holder.append(contrastTable(listed, members.length > 1 ? "Mean of these" : "This row"));
  if (!clear.length) notes.push("No variable differs clearly from the other rows.");
  if (!clear.length && listed.length)
    notes.push("These are the largest gaps, and chance could give them.");
  if (clear.length > MOST_CONTRASTS)
    notes.push(`The largest ${MOST_CONTRASTS} of ${formatNumber(clear.length)} clear gaps.`);
  if (names.length < total)
    notes.push(
      `This page has room for ${formatNumber(names.length)} of the ${counted(total, "variable")}.`,
    );
  holder.append(html("p", { class: "caption" }, notes.join(" ")));
  if (positions) showMeanSpectra(holder, contrasts);
}

async function averageLevels(rows) {
  const pictures = await Promise.all(Array.from(rows, levelsOf));
  const mean = new Float32Array(pictures[0].length);
  for (const levels of pictures)
    for (let i = 0; i < mean.length; i++) mean[i] += levels[i] / pictures.length;
  return mean;
}

async function showAverages(holder) {
  const [height, width, channels] = thumbnails.shape;
  const most = Math.max(20, Math.floor(MOST_AVERAGED_CELLS / (height * width * channels)));
  // The rows are shuffled, so the first are a fair sample.
  const sides = [1, 0].map((mark) =>
    allRows.subarray(0, table.n_analysed).filter((row) => selection.has[row] === mark),
  );
  const canvases = [pictureCanvas(), pictureCanvas(), pictureCanvas()];
  const tiles = ["Their mean", "The others'", "Difference"].map((text, i) =>
    html("figure", {}, canvases[i], html("figcaption", {}, text)),
  );
  const sample = sides.some((rows) => rows.length > most)
    ? ` Each mean is of up to ${counted(most, "row")}.`
    : "";
  holder.append(
    html("div", { class: "averages" }, ...tiles),
    html(
      "p",
      { class: "caption" },
      `Blue is brighter in the selection, and orange darker.${sample}`,
    ),
  );
  const [inside, outside] = await Promise.all(
    sides.map((rows) => averageLevels(rows.subarray(0, most))),
  );
  const gaps = new Float32Array(height * width);
  for (let i = 0; i < inside.length; i++) gaps[Math.floor(i / channels)] += inside[i] - outside[i];
  const largest = gaps.reduce((a, b) => Math.max(a, Math.abs(b)), 1);
  const stops = look.diverging.map(toBytes);
  const difference = [...gaps].flatMap((gap) => rampAt(stops, 0.5 + gap / (2 * largest)));
  for (const [i, levels] of [inside, outside, difference].entries())
    paintPicture(canvases[i], levels);
}

export function showContrast(holder) {
  const members = selection.rows.filter((row) => row < table.n_analysed);
  holder.hidden =
    !members.length || members.length === table.n_analysed || !(thumbnails || variables);
  holder.replaceChildren(html("h3", {}, `What sets ${members.length > 1 ? "them" : "it"} apart`));
  if (holder.hidden) return;
  if (thumbnails) showAverages(holder);
  else showVariables(holder, members);
}
