// The panel that lists the selection, and the controls that select by name or by kind.

import { byId, formatNumber, html, onRestyle } from "./common.js";
import { showContrast } from "./contrast.js";
import { pictureOf, thumbnails } from "./pictures.js";
import {
  allRows,
  cellOf,
  cellText,
  findRows,
  inFileOrder,
  isTest,
  rowName,
  table,
  variable,
  variables,
} from "./rows.js";
import { saveCsv } from "./saving.js";
import { onSelect, select, selection, selectionSummary } from "./selection.js";
import { hideTip } from "./tip.js";

const FIRST_LISTED = 20;
const MORE_LISTED = 1000;
const MOST_IN_GALLERY = 40;
const MOST_LISTED_VARIABLES = 12;

function listedColumns(mostAxes, mostVariables) {
  const scores = table.axes
    .slice(0, mostAxes)
    .map(({ name, values }) => ({ title: name, values, digits: 4 }));
  const names = variables?.names ?? [];
  const measured = names.length <= mostVariables ? names.map((_, j) => variable(j)) : [];
  const listed = table.columns.filter((column) => column.is_listed);
  const [first, last] = [true, false].map((mark) => listed.filter((each) => each.in_tip === mark));
  return [...first, ...measured, ...scores, ...last];
}

function saveSelection() {
  const columns = listedColumns(Infinity, Infinity);
  const keys = [["row", (row) => table.numbers[row]]];
  if (table.names) keys.push([table.name_title, (row) => table.names[row] ?? ""]);
  if (selection.rows.some(isTest)) keys.push(["set", (row) => (isTest(row) ? "test" : "analysed")]);
  const header = [...keys.map(([title]) => title), ...columns.map((column) => column.title)];
  const line = (row) => [
    ...keys.map(([, cell]) => cell(row)),
    ...columns.map((column) => cellOf(column, row)),
  ];
  saveCsv("selection.csv", [header, ...Array.from(selection.rows, line)]);
}

function listRows(count) {
  const rows = Array.from(selection.rows.slice(0, count));
  const says = (column) => !column.names || rows.some((row) => cellOf(column, row));
  const columns = listedColumns(2, MOST_LISTED_VARIABLES).filter(says);
  const cell = (tag, column, text) =>
    html(
      tag,
      { class: column.names ? (column.is_prose ? "prose" : "") : "number" },
      html("bdi", {}, text),
    );
  const line = (row) => {
    const name = html("td", {}, ...pictureOf(row), html("bdi", {}, rowName(row)));
    return html(
      "tr",
      {},
      name,
      ...columns.map((column) => cell("td", column, cellText(column, row))),
    );
  };
  const head = html(
    "tr",
    {},
    html("th", {}, "Row"),
    ...columns.map((column) => cell("th", column, column.title)),
  );
  byId("selected-rows").replaceChildren(
    html("thead", {}, head),
    html("tbody", {}, ...rows.map(line)),
  );
  const rest = selection.rows.length - rows.length;
  const more = byId("list-more");
  more.hidden = !rest;
  more.textContent =
    rest > MORE_LISTED
      ? `List ${formatNumber(MORE_LISTED)} more`
      : `List the other ${formatNumber(rest)}`;
  more.onclick = () => listRows(count + MORE_LISTED);
  byId("list-count").textContent = rest ? `The first ${formatNumber(rows.length)} are listed.` : "";
}

function showGallery() {
  const rows =
    thumbnails && selection.rows.length > 1
      ? Array.from(selection.rows.slice(0, MOST_IN_GALLERY))
      : [];
  const titled = (row) =>
    pictureOf(row).map((canvas) => Object.assign(canvas, { title: rowName(row) }));
  byId("gallery").replaceChildren(...rows.flatMap(titled));
}

// The panel goes to the end of the section that made the selection, and that must not jump.
function showSelection(source) {
  const { rows } = selection;
  const panel = byId("selection");
  const before = source?.getBoundingClientRect().top;
  const summary = selectionSummary();
  panel.hidden = !rows.length;
  byId("selection-title").textContent = summary;
  byId("found").textContent = rows.length ? summary : "";
  if (source !== byId("search")) byId("search").value = "";
  if (rows.length) {
    source?.closest("section").append(panel);
    showGallery();
    listRows(FIRST_LISTED);
    showContrast(byId("contrast"));
  }
  if (source) scrollBy(0, source.getBoundingClientRect().top - before);
}

function selectAndShow(rows, title, source) {
  select(rows, title, source);
  hideTip();
  byId("selection").scrollIntoView({ block: "nearest" });
}

// Of a cell of the confusion matrix: classes by their positions in it.
export function selectConfused(guess, truth, source) {
  const { names, truths, guesses } = table.confusion;
  const rows = allRows.filter((row) => truths[row] === truth && guesses[row] === guess);
  const title =
    guess === truth
      ? `${names[truth]}, predicted rightly`
      : `${names[truth]} taken for ${names[guess]}`;
  selectAndShow(inFileOrder(rows), title, source);
}

export function showListing() {
  const onClick = (selector, act) => {
    for (const element of document.querySelectorAll(selector))
      element.addEventListener("click", () => act(element));
  };
  const search = byId("search");
  search.addEventListener("input", () => {
    const query = search.value.trim();
    select(query ? findRows(query) : [], "", search);
    if (query && !selection.rows.length) byId("found").textContent = "No row on the map matches.";
  });
  onClick("#save-selection", saveSelection);
  onClick("#clear-selection", () => select([]));
  onClick("#all-unusual", (source) =>
    selectAndShow(table.unusual, "unusual, the farthest first", source),
  );
  onClick("[data-row]", (source) => selectAndShow([Number(source.dataset.row)], "", source));
  onClick("[data-truth]", (source) =>
    selectConfused(Number(source.dataset.guess), Number(source.dataset.truth), source),
  );
  addEventListener("keydown", (event) => event.key === "Escape" && select([]));
  onSelect(showSelection);
  if (!thumbnails) onRestyle(() => showContrast(byId("contrast")));
}
