// The map's controls and legend. The other clouds follow its colours.

import { Cloud } from "./cloud.js";
import { colouringKeys, gradientOf, rowStyle, swatchOf } from "./colouring.js";
import { button, byId, counted, data, html, INK, MUTED, onRestyle } from "./common.js";
import { axisOver } from "./frame.js";
import { followGestures } from "./gestures.js";
import { keyContent, keyElement } from "./legend.js";
import { pictureOf } from "./pictures.js";
import { isTest, rowTip, table, variable, variables } from "./rows.js";

const ROWS_FOR_A_MEDIAN = 1001;

function classNotes(column, rows, xs, ys) {
  const members = column.swatches.map(() => []);
  for (const row of rows) {
    const group = members[swatchOf(column, row)];
    if (!isTest(row) && group.length < ROWS_FOR_A_MEDIAN) group.push(row);
  }
  const median = (group, values) =>
    Float64Array.from(group, (row) => values[row]).sort()[group.length >> 1];
  return column.swatches.flatMap(({ short_name: text, is_class: isClass }, place) => {
    if (!isClass || !members[place].length) return [];
    const [x, y] = [median(members[place], xs), median(members[place], ys)];
    return [{ kind: "Note", x, y, text, colour: INK, bold: true, close: true }];
  });
}

function nameNotes(rows, xs, ys) {
  const note = (row) => ({
    kind: "Note",
    x: xs[row],
    y: ys[row],
    text: table.short_names[row],
    colour: MUTED,
    minor: true,
  });
  const notes = Array.from(
    rows.filter((row) => !isTest(row)),
    note,
  );
  return notes.sort((a, b) => Math.hypot(b.x, b.y) - Math.hypot(a.x, a.y));
}

function classButtons(keys, hidden, changed) {
  const update = (change) => () => {
    change();
    buttons.forEach((each, place) => {
      each.setAttribute("aria-pressed", !hidden.has(place));
    });
    all.style.visibility = hidden.size ? "visible" : "hidden";
    changed();
  };
  const buttons = keys.map((key, place) => {
    const attributes = { title: counted(key.count, "row"), "aria-pressed": !hidden.has(place) };
    const element = button(
      attributes,
      update(() => hidden.delete(place) || hidden.add(place)),
      ...keyContent(key),
    );
    const showAlone = () => {
      for (const other of keys.keys()) hidden.add(other);
      hidden.delete(place);
    };
    element.addEventListener("dblclick", update(showAlone));
    return element;
  });
  const style = `visibility:${hidden.size ? "visible" : "hidden"}`;
  const all = button(
    { class: "link", style },
    update(() => hidden.clear()),
    "Show all",
  );
  return [...buttons, all];
}

export function showMaps() {
  const [across, up, colour, names, test] = ["x", "y", "colour", "names", "test"].map((id) =>
    byId(`map-${id}`),
  );
  // With one component there is nothing else to spread the rows along.
  const axes = [
    ...table.axes,
    { name: "Row", title: "Row", style: "whole", values: table.numbers },
  ];
  const colourings = table.columns.filter((column) => column.swatches || "low" in column);
  const options = (texts, first = 0) => texts.map((text, i) => new Option(text, first + i));
  for (const menu of [across, up]) menu.append(...options(axes.map((axis) => axis.name)));
  colour.append(...options([...colourings.map((column) => column.title), "(none)"]));
  if (variables) {
    const choices = options(variables.names, colourings.length + 1);
    colour.append(html("optgroup", { label: "Variables" }, ...choices));
  }
  up.value = 1;
  colour.value = table.is_coloured ? 0 : colourings.length;
  const hidden = new Set();
  let column;

  const describe = (row) => {
    const mapped = [across, up].map((menu) => table.axes[menu.value]).filter(Boolean);
    const scores = mapped.map(({ name, values }) => ({ title: name, values, digits: 4 }));
    const columns = new Set([
      ...table.columns.filter((each) => each.in_tip),
      ...(column ? [column] : []),
      ...scores,
    ]);
    return [...pictureOf(row), rowTip(row, [...columns])];
  };
  const map = new Cloud(byId("map").querySelector(".cloud"), "map", 500, describe);
  const others = Object.entries(data.clouds).map(([name, scene]) => {
    const figure = document.querySelector(`[data-cloud="${name}"]`);
    return [new Cloud(figure, name, 440, describe), scene];
  });

  function redraw(keepView = true) {
    const keys = colouringKeys(column).filter((_, i) => !hidden.has(i - 1));
    const style = { ...rowStyle(column, hidden, test.checked), keys };
    const [x, y] = [axes[across.value], axes[up.value]];
    const [xs, ys] = [x.values, y.values];
    let marks = column?.swatches?.length > 3 ? classNotes(column, style.rows, xs, ys) : [];
    if (names.checked) marks = nameNotes(style.rows, xs, ys);
    // Test rows that are hidden must not stretch the axes.
    const over = (axis) =>
      axisOver(
        test.checked ? axis : { ...axis, values: axis.values.subarray(0, table.n_analysed) },
      );
    const scene = { title: "Map of the rows", x: over(x), y: over(y), xs, ys, marks };
    map.show(scene, { ...style, keys: [...keys, ...testKeys()] }, keepView);
    if (keepView) for (const [cloud, other] of others) cloud.show(other, style);
  }

  const testKeys = () =>
    test.checked ? [{ text: "Test rows", marker: "cross", colour: INK }] : [];

  function restyleMaps() {
    const keys = colouringKeys(column);
    const entries = column?.swatches ? classButtons(keys.splice(1), hidden, redraw) : [];
    byId("legend").replaceChildren(
      ...keys.map(keyElement),
      ...entries,
      ...testKeys().map(keyElement),
    );
    redraw();
  }

  function recolour() {
    const j = colour.value - colourings.length - 1;
    column = j < 0 ? colourings[colour.value] : gradientOf(variable(j));
    hidden.clear();
    restyleMaps();
  }

  for (const menu of [across, up]) menu.addEventListener("change", () => redraw(false));
  for (const box of [names, test]) box.addEventListener("change", restyleMaps);
  colour.addEventListener("change", recolour);
  onRestyle(restyleMaps);
  recolour();
  for (const cloud of [map, ...others.map(([each]) => each)]) followGestures(cloud);
}
