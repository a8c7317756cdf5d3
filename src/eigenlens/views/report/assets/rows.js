// What the page knows of each row. A row is its position in report/rows.py's arrays: first those
// analysed, in shuffled order, and then the test rows.

import { data, formatNumber, html, readJson } from "./common.js";

export const { rows: table } = data;
export const variables = readJson("variables");
export const allRows = new Int32Array(table?.numbers.length ?? 0).map((_, row) => row);
export const isTest = (row) => row >= table.n_analysed;

export function rowName(row) {
  return (
    table.names?.[row] ?? `${isTest(row) ? "Test row" : "Row"} ${formatNumber(table.numbers[row])}`
  );
}

export function inFileOrder(rows) {
  const span = allRows.length;
  const keys = Float64Array.from(rows).map(
    (row) => (table.numbers[row] + isTest(row) * 2 ** 31) * span + row,
  );
  return Int32Array.from(keys.sort().map((key) => key % span));
}

// A variable's values for the rows analysed. A cell that was filled in is NaN.
export function variable(j) {
  const { names, values } = variables;
  return {
    title: names[j],
    values: values.subarray(j * table.n_analysed, (j + 1) * table.n_analysed),
  };
}

// A column has `values`, or `names` and each row's position among them as `classes`.
export function cellOf({ names, classes, values }, row) {
  if (names) return names[classes[row]] ?? "";
  const value = values[row] ?? NaN;
  return values instanceof Float32Array ? Number(value.toPrecision(7)) : value;
}

export function cellText(column, row) {
  const cell = cellOf(column, row);
  return typeof cell === "number" ? formatNumber(cell, column.digits ?? 7) : cell || "–";
}

export function rowTip(row, columns) {
  const lines = columns
    .map((column) => [column.title, cellText(column, row)])
    .filter(([, text]) => text !== "–")
    .map(([title, text]) =>
      html("div", {}, html("bdi", { class: "quiet" }, title), " ", html("bdi", {}, text)),
    );
  const name = html("b", {}, html("bdi", {}, rowName(row)));
  return html("div", {}, name, isTest(row) && table.names?.[row] ? " (test)" : "", ...lines);
}

const folded = (text) => text.normalize("NFD").replace(/\p{M}/gu, "").toLowerCase().trim();
let foldedNames;

// The first of these that finds anything: a whole name, a number, a whole class, part of a name.
export function findRows(query) {
  const wanted = folded(query);
  const [, test, digits] = wanted.match(/^(test )?(?:row )?(\d[\d,]*)$/) ?? [];
  const number = Number(digits?.replaceAll(",", ""));
  foldedNames ??= (table.names ?? []).map((name) => name && folded(name));
  const inClass = () => {
    const places = table.columns.map(({ names }) =>
      names?.findIndex((name) => folded(name) === wanted),
    );
    const at = places.findIndex((place) => place >= 0);
    return at < 0 ? [] : allRows.filter((row) => table.columns[at].classes[row] === places[at]);
  };
  const searches = [
    () => allRows.filter((row) => foldedNames[row] === wanted),
    () => allRows.filter((row) => table.numbers[row] === number && isTest(row) === Boolean(test)),
    inClass,
    () => allRows.filter((row) => foldedNames[row]?.includes(wanted)),
  ];
  return inFileOrder(searches.reduce((found, search) => (found.length ? found : search()), []));
}
