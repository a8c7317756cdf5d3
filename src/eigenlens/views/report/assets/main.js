// Starts the page.

import { ChartView, drawChart } from "./chart.js";
import { data, onResize, onRestyle } from "./common.js";
import { selectConfused, showListing } from "./listing.js";
import { showMaps } from "./map.js";
import { showPictures } from "./pictures.js";
import { table } from "./rows.js";
import { offerSaving } from "./saving.js";

for (const element of document.querySelectorAll("[data-chart]")) {
  const name = element.dataset.chart;
  const canPick = name === "confusion" && table?.confusion;
  const view = new ChartView(
    element,
    data.charts[name],
    canPick ? (x, y) => selectConfused(x, y, element) : null,
  );
  onResize(element, () => view.draw());
  onRestyle(() => view.draw());
  offerSaving(element.closest("figure"), name, () => view.snapshot());
}
// These show their bars in a table, where long names can wrap.
for (const figure of document.querySelectorAll("[data-bars]")) {
  const name = figure.dataset.bars;
  offerSaving(figure, name, () => drawChart(data.charts[name], Math.max(figure.clientWidth, 560)));
}
if (data.restoration) showPictures(data.restoration);
if (table) {
  showMaps();
  showListing();
}
document.documentElement.dataset.ready = "true";
