// The map's choice of axes and colouring, its legend, and the tooltip of a row.

const ROWS_FOR_A_MEDIAN = 1001;

const toBytes = (colour) => [1, 3, 5].map((i) => parseInt(colour.slice(i, i + 2), 16));

function rampAt(stops, share) {
  const place = clamp(share, 0, 1) * (stops.length - 1);
  const i = Math.min(Math.floor(place), stops.length - 2);
  return stops[i].map((byte, channel) => byte + (place - i) * (stops[i + 1][channel] - byte));
}

// Each row's colour and marker, as the painters take them.
function rowLooks(colouring, look, total) {
  const looks = new Uint8Array(4 * total);
  const [plain, unknown, stops] = [toBytes(look.plain), toBytes(look.unknown), look.ramp.map(toBytes)];
  let lookOf = () => plain;
  if (colouring?.kind === "Classes") {
    const table = colouring.swatches.map((s) => [...toBytes(s.colour), look.markers.indexOf(s.marker)]);
    lookOf = (row) => table[colouring.codes[row]];
  } else if (colouring) {
    const [share, { values }] = [shareOf(colouring), colouring];
    lookOf = (row) => (Number.isNaN(values[row]) ? unknown : rampAt(stops, share(values[row]) || 0));
  }
  for (let row = 0; row < total; row++) looks.set(lookOf(row), 4 * row);
  return looks;
}

function extent(values) {
  let [low, high] = [Infinity, -Infinity];
  for (const value of values) {
    if (value < low) low = value;
    if (value > high) high = value;
  }
  return [low, high];
}

function axisOver({ title, values, style = "plain" }) {
  const [low, high] = extent(values);
  const room = 0.06 * (high - low) || 1;
  return { title, low: low - room, high: high + room, style };
}

function classNotes({ codes, swatches }, hidden, xs, ys) {
  const members = swatches.map(() => []);
  codes.forEach((code, row) => members[code].length < ROWS_FOR_A_MEDIAN && members[code].push(row));
  const median = (rows, values) => Float64Array.from(rows, (row) => values[row]).sort()[rows.length >> 1];
  return swatches.flatMap(({ name, is_class: isClass }, code) => {
    if (!isClass || hidden.has(code) || !members[code].length) return [];
    const [x, y] = [median(members[code], xs), median(members[code], ys)];
    return [{ kind: "Note", x, y, text: name, colour: "var(--ink)", bold: true, close: true }];
  });
}

function classLegend(colouring, hidden, changed) {
  const codes = [...colouring.swatches.keys()];
  const refresh = () => {
    buttons.forEach((button, code) => button.setAttribute("aria-pressed", !hidden.has(code)));
    all.style.visibility = hidden.size ? "visible" : "hidden";
  };
  const on = (button, name, change) =>
    button.addEventListener(name, () => {
      change();
      refresh();
      changed();
    });
  const buttons = colouring.swatches.map(({ name, colour, marker, count }, code) => {
    const attributes = { type: "button", title: `${formatNumber(count)} rows` };
    const button = html("button", attributes, swatchIcon(marker, colour), html("bdi", {}, name));
    on(button, "click", () => hidden.delete(code) || hidden.add(code));
    on(button, "dblclick", () => codes.forEach((c) => (c === code ? hidden.delete(c) : hidden.add(c))));
    return button;
  });
  const all = html("button", { type: "button", class: "all" }, "Show all");
  on(all, "click", () => hidden.clear());
  refresh();
  return [html("bdi", { class: "quiet" }, colouring.title), ...buttons, all];
}

function gradientLegend({ title, values, low, high }, look) {
  const [least, most] = extent(values);
  const slack = 1e-5 * (high - low);
  const from = `${least < low - slack ? "≤ " : ""}${formatNumber(low)}`;
  const to = `${most > high + slack ? "≥ " : ""}${formatNumber(high)}`;
  const ramp = html("i", { class: "ramp", style: `background:linear-gradient(90deg,${look.ramp})` });
  const gaps = html("span", {}, swatchIcon("circle", look.unknown), "(not given)");
  const keys = [html("bdi", { class: "quiet" }, title), html("span", {}, from, ramp, to)];
  return values.some(Number.isNaN) ? [...keys, gaps] : keys;
}

function rowTip(map, picture, row, scene) {
  const line = (name, value) =>
    html("div", {}, html("bdi", { class: "quiet" }, name), " ", html("bdi", {}, value));
  const facts = map.colourings.map(({ title, swatches, codes, values }) => {
    if (swatches) return line(title, swatches[codes[row]].name);
    return line(title, Number.isNaN(values[row]) ? "(not given)" : formatNumber(values[row], 6));
  });
  // Values too small for a logarithmic axis were raised to sit just inside it.
  const bound = (axis, value) => (axis.style === "log" && value < 1.301 * axis.low ? "≤ " : "");
  const places = [[scene.x, scene.xs[row]], [scene.y, scene.ys[row]]]
    .filter(([axis]) => axis.style !== "whole")
    .map(([axis, value]) => line(axis.title.split(/[ :]/)[0], bound(axis, value) + formatNumber(value)));
  const name = map.names?.[row] ?? `Row ${formatNumber(map.rows[row] + 1)}`;
  const text = html("div", {}, html("b", {}, html("bdi", {}, name)), ...facts, ...places);
  return picture ? [picture(row), text] : [text];
}

function showMaps(map, outliers, picture) {
  const describe = (row, scene) => rowTip(map, picture, row, scene);
  const cloudIn = (id) => new Cloud(byId(id).querySelector(".cloud"), map.look, describe);
  const [cloud, outlierCloud] = [cloudIn("map"), outliers && cloudIn("outliers")];
  // With one component there is nothing else to spread the rows along.
  const byRow = { name: "Row", title: "Row", style: "whole", values: map.rows.map((row) => row + 1) };
  const axes = [...map.axes, byRow];
  const [across, up, colour] = ["map-x", "map-y", "map-colour"].map(byId);
  const fill = (select, names) => select.append(...names.map((name, i) => new Option(name, i)));
  for (const select of [across, up]) fill(select, axes.map((axis) => axis.name));
  fill(colour, [...map.colourings.map((each) => each.title), "(none)"]);
  up.value = 1;
  const hidden = new Set();
  let colouring, looks;

  function redraw(keepView = true) {
    const isShown = (row) => !hidden.size || !hidden.has(colouring.codes[row]);
    const [x, y] = [axes[across.value], axes[up.value]];
    const [xs, ys] = [x.values, y.values];
    let marks = colouring?.swatches?.length > 3 ? classNotes(colouring, hidden, xs, ys) : [];
    if (map.named) {
      const look = { kind: "Note", colour: "var(--muted)", minor: true };
      const note = (text, row) => ({ ...look, x: xs[row], y: ys[row], text });
      marks = map.names.map(note).filter((_, row) => isShown(row));
      marks.sort((a, b) => Math.hypot(b.x, b.y) - Math.hypot(a.x, a.y));
    }
    cloud.show({ x: axisOver(x), y: axisOver(y), xs, ys, marks }, { looks, isShown }, keepView);
    outlierCloud?.show({ ...outliers.chart, xs: outliers.x, ys: outliers.y }, { looks, isShown });
  }

  function recolour() {
    colouring = map.colourings[colour.value];
    looks = rowLooks(colouring, map.look, map.rows.length);
    hidden.clear();
    let keys = [];
    if (colouring?.swatches) keys = classLegend(colouring, hidden, redraw);
    else if (colouring) keys = gradientLegend(colouring, map.look);
    byId("legend").replaceChildren(...keys);
    byId("legend-help").hidden = !colouring?.swatches;
    redraw();
  }

  for (const select of [across, up]) select.addEventListener("change", () => redraw(false));
  colour.addEventListener("change", recolour);
  recolour();
}
