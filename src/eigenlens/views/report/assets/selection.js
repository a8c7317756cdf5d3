// The one selection that the whole page shares.

import { counted } from "./common.js";
import { allRows, inFileOrder } from "./rows.js";

const selectionListeners = [];
export const selection = { rows: [], has: new Uint8Array(allRows.length), title: "" };
export const onSelect = (listener) => selectionListeners.push(listener);

export function selectionSummary() {
  const { rows, title } = selection;
  return `${counted(rows.length, "row")} selected${title && `: ${title}`}`;
}

// `rows` come in the order to list them. `source` is the element that chose them.
export function select(rows, title = "", source = null) {
  selection.has.fill(0);
  for (const row of rows) selection.has[row] = 1;
  Object.assign(selection, { rows, title });
  for (const listener of selectionListeners) listener(source);
}

// Adds rows, or takes them out if all are selected already.
export function toggleRows(rows, source) {
  const mark = rows.every((row) => selection.has[row]) ? 0 : 1;
  for (const row of rows) selection.has[row] = mark;
  select(inFileOrder(allRows.filter((row) => selection.has[row])), "", source);
}
