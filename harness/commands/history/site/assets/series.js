// Draws one series with Plotly, and shows the links of the night that the reader chooses.
const data = JSON.parse(document.getElementById("data").textContent);
const chart = document.getElementById("chart");
const count = data.labels.length;
const colour = (name) => getComputedStyle(document.body).getPropertyValue(`--${name}`).trim();
// Plotly reads tags in its texts, and users' names must stay text.
const plain = (text) => text.replaceAll("&", "&amp;").replaceAll("<", "&lt;").replaceAll(">", "&gt;");
const has = (value) => value !== null && value !== undefined;
const brief = (value) => String(Number(value.toPrecision(4)));

function reading(panel, trace, i) {
  if (!has(trace.values[i])) return "";
  const text = `${trace.name}: ${brief(trace.values[i])}${panel.unit}`;
  if (!has(trace.low?.[i]) || !has(trace.high[i])) return text;
  const own = has(trace.estimate?.[i]) ? `reported ${brief(trace.estimate[i])}, ` : "";
  return `${text} (${own}${brief(trace.low[i])} to ${brief(trace.high[i])})`;
}

function link(text, address) {
  const element = document.createElement(address ? "a" : "span");
  element.textContent = text;
  if (address) element.href = address;
  return element;
}

function describe(i) {
  const readings = data.panels.flatMap((panel) => panel.traces.map((each) => reading(panel, each, i)));
  const parts = [data.labels[i]];
  if (data.commits[i]) parts.push(link(`commit ${data.commits[i]}`, data.commitPages[i]));
  parts.push(link("report", `../nights/${data.reports[i]}`), ...readings.filter(Boolean));
  return parts.flatMap((part, place) => (place ? [" · ", part] : [part]));
}

function tracesOf(panel, yaxis, nights) {
  const x = nights.map((i) => data.times[i]);
  return panel.traces.flatMap((trace, place) => {
    const color = colour(place ? "second" : "first");
    const barred = nights.filter((i) => has(trace.low?.[i]) && has(trace.high[i]));
    const bars = {
      x: barred.flatMap((i) => [data.times[i], data.times[i], null]),
      y: barred.flatMap((i) => [trace.low[i], trace.high[i], null]),
      yaxis, mode: "lines", line: { color, width: 2 }, opacity: 0.3, hoverinfo: "skip", showlegend: false,
    };
    const lines = (i) => [data.labels[i], data.commits[i], ...reading(panel, trace, i).split(/ (?=\()/)];
    const dots = {
      x, y: nights.map((i) => trace.values[i]), customdata: nights, yaxis, name: plain(trace.name),
      hovertext: nights.map((i) => lines(i).filter(Boolean).map(plain).join("<br>")), hoverinfo: "text",
      mode: "markers", marker: { color, size: nights.length > 200 ? 4 : 7, symbol: place ? "diamond" : "circle" },
      showlegend: panel.traces.length > 1,
    };
    return [bars, dots];
  });
}

// One night's wide interval must not flatten all the others, so the longest bars may be cut off.
function extent(panel, nights) {
  const dots = panel.traces.flatMap((trace) =>
    nights.filter((i) => has(trace.values[i])).map((i) => [trace.values[i], trace.low?.[i], trace.high?.[i]]),
  );
  const arms = dots.map(([value, low, high]) => (high ?? value) - (low ?? value)).sort((a, b) => a - b);
  const most = 2 * arms[Math.floor(arms.length * 0.8)];
  const low = Math.min(...dots.map(([value, end]) => Math.min(value, Math.max(end ?? value, value - most))));
  const high = Math.max(...dots.map(([value, , end]) => Math.max(value, Math.min(end ?? value, value + most))));
  const room = Math.max((high - low) * 0.08, Math.abs(high) * 0.005) || 1;
  return [low - room, high + room];
}

function draw(last) {
  const nights = [...data.labels.keys()].slice(-last);
  const first = nights[0];
  const traces = data.panels.flatMap((panel, place) => tracesOf(panel, place ? "y2" : "y", nights));
  traces.push({
    x: nights.map((i) => data.times[i]), y: nights.map((i) => data.level[i]), mode: "lines",
    line: { color: colour("ink"), width: 1.2 }, hoverinfo: "skip", showlegend: false,
  });
  const upright = (from, to) => ({ x0: data.times[Math.max(from, first)], x1: data.times[to], yref: "paper", y0: 0, y1: 1 });
  const shapes = [
    ...data.changes.filter(([, to]) => to >= first).map(([from, to, tone]) => ({
      ...upright(from - 1, to), type: "rect", layer: "below", opacity: 0.2, fillcolor: colour(tone), line: { color: colour(tone), width: 3 },
    })),
    ...data.repins.filter((i) => i >= first).map((i) => ({
      ...upright(i, i), type: "line", line: { color: colour("muted"), width: 1, dash: "dot" },
    })),
  ];
  const axis = { gridcolor: "rgba(128, 128, 128, 0.2)", zeroline: false, automargin: true };
  const isDouble = data.panels.length > 1;
  const layout = {
    height: isDouble ? 520 : 360, margin: { l: 10, r: 10, t: 30, b: 10 }, shapes, hovermode: "closest", hoverdistance: 40,
    paper_bgcolor: colour("page"), plot_bgcolor: colour("page"), font: { color: colour("ink"), family: "system-ui, sans-serif" },
    legend: { orientation: "h", x: 0, y: 0.45, yanchor: "bottom", bgcolor: "rgba(0, 0, 0, 0)" },
    xaxis: { ...axis, anchor: isDouble ? "y2" : "y" },
  };
  data.panels.forEach((panel, place) => {
    const domain = isDouble ? [[0.55, 1], [0, 0.45]][place] : [0, 1];
    layout[place ? "yaxis2" : "yaxis"] = { ...axis, domain, title: { text: plain(panel.title) }, range: extent(panel, nights) };
  });
  const modeBarButtons = [["zoom2d", "pan2d", "zoomIn2d", "zoomOut2d", "resetScale2d"]];
  return Plotly.react(chart, traces, layout, { responsive: true, displaylogo: false, modeBarButtons });
}

const choose = (i) => document.getElementById("chosen").replaceChildren(...describe(i));

draw(count).then(() => chart.on("plotly_click", (event) => choose(event.points[0].customdata)));
choose(count - 1);
for (const button of document.querySelectorAll("#spans button")) {
  button.hidden = Number(button.dataset.nights) > count;
  button.addEventListener("click", () => draw(Number(button.dataset.nights)));
}
document.getElementById("spans").hidden = count <= 30;
for (let i = count - 1; i >= 0; i--) {
  document.getElementById("nights").appendChild(document.createElement("li")).append(...describe(i));
}
