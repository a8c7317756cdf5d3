// Starts the page.

const data = readJson("data");
const thumbnails = readJson("thumbnails");

if (data.map) showMaps(data.map, data.outliers, thumbnails && thumbnailMaker(thumbnails));
if (data.restoration) showRestoration(data.restoration);
for (const element of document.querySelectorAll("[data-chart]")) {
  showChart(element, data.charts[element.dataset.chart]);
}
addEventListener("scroll", hideTip, { passive: true });
document.documentElement.dataset.ready = "true";
