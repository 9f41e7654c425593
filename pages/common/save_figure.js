// The SVG and PNG buttons under each chart. The page's own copy of Plotly draws the file, so nothing is fetched.
const WIDTH_MM = 180; // a journal's full page width
const WIDTH_PIXELS = 900; // at which 13-pixel letters print at about 7.5 points
const DOTS_PER_INCH = 300;

// Dark on white whatever the page's theme, which Streamlit keeps in the template.
function forPrint(chart) {
  const axis = { gridcolor: "#E5E9EC", zerolinecolor: "#C5CDD4", automargin: true, title: { standoff: 10 } };
  const layout = {
    ...structuredClone(chart.layout),
    template: { layout: { xaxis: { ...axis, showgrid: false }, yaxis: axis, colorway: chart._fullLayout.colorway } },
    font: { family: "Arial, Helvetica, sans-serif", size: 13, color: "#1B2733" },
    margin: { ...chart.layout.margin, l: 70, b: 50, pad: 4 },
    paper_bgcolor: "white",
    plot_bgcolor: "white",
  };
  return { data: chart.data, layout };
}

// A PNG states its resolution in a pHYs chunk, which follows the 33 bytes of its header.
function withResolution(png) {
  const chunk = new DataView(new ArrayBuffer(21));
  const perMetre = Math.round(DOTS_PER_INCH / 0.0254);
  [9, 0x70485973, perMetre, perMetre].forEach((word, place) => chunk.setUint32(4 * place, word));
  chunk.setUint8(16, 1);
  chunk.setUint32(17, 0x78a53f76); // the checksum of this chunk at 300 dots per inch
  return [png.slice(0, 33), chunk, png.slice(33)];
}

async function saveFigure(chart, format, name) {
  const height = chart._fullLayout.height;
  const scale = format === "png" ? ((WIDTH_MM / 25.4) * DOTS_PER_INCH + 0.5) / WIDTH_PIXELS : 1;
  const options = { format, width: WIDTH_PIXELS, height, scale, imageDataOnly: true };
  const image = await window.Plotly.toImage(forPrint(chart), options);
  const size = `width="${WIDTH_MM}mm" height="${(WIDTH_MM * height) / WIDTH_PIXELS}mm"`;
  const parts =
    format === "svg"
      ? [image.replace(/width="\d+" height="\d+"/, size)]
      : withResolution(Uint8Array.from(atob(image), (letter) => letter.charCodeAt(0)));
  const link = document.createElement("a");
  link.href = URL.createObjectURL(new Blob(parts));
  link.download = `${name}.${format}`;
  link.click();
  setTimeout(() => URL.revokeObjectURL(link.href), 60000);
}

window.cellpartsSavesFigures ??= (document.addEventListener("click", ({ target }) => {
  const button = target.closest?.("button[data-format]");
  const chart = button?.closest("[class*='st-key-figure']").querySelector(".js-plotly-plot");
  if (chart) saveFigure(chart, button.dataset.format, button.dataset.name);
}), true);
