// Box plots and curves. An axis has `ticks`, and `at(value)`, which runs from 0 to 1.

function logAxis(values) {
  const low = Math.floor(Math.log10(least(values)));
  const decades = Math.max(1, Math.ceil(Math.log10(greatest(values))) - low);
  return {
    ticks: Array.from({length: decades + 1}, (_, decade) => 10 ** (low + decade)),
    at: (value) => Math.max(0, (Math.log10(value) - low) / decades),
  };
}

function linearAxis(highest) {
  const magnitude = 10 ** Math.floor(Math.log10(highest / 5));
  const step = magnitude * [1, 2, 5, 10].find((factor) => 5 * factor * magnitude >= highest);
  const steps = Math.ceil(highest / step);
  return {ticks: Array.from({length: steps + 1}, (_, index) => index * step), at: (value) => value / (steps * step)};
}

// A table column of box plots on one logarithmic axis. Values are five percentiles.
function boxColumn(title, key, rows) {
  const width = 290, margin = 16, height = 18, middle = height / 2;
  const values = rows.flatMap((row) => row[key] ?? []);
  const axis = logAxis(values.length ? values : [1]);
  const x = (value) => margin + axis.at(value) * (width - 2 * margin);
  const ticks = axis.ticks.map((tick) => label(x(tick), 13, compact(tick), {"text-anchor": "middle"}));
  const format = (percentiles) => {
    if (!percentiles) return html("div", {style: "text-align: center"}, "–");
    const [low, lower, median, upper, high] = percentiles.map(x);
    return svg("svg", {width, height},
      svg("title", {}, `5th, 25th, 50th, 75th and 95th percentile: ${percentiles.map(count).join("; ")}`),
      axis.ticks.map((tick) => path(`M${x(tick)} 0V${height}`, {stroke: LINE})),
      path(`M${low} ${middle}H${high}`, {stroke: MUTED}),
      svg("rect", {x: lower, y: 3, width: upper - lower, height: height - 6, fill: TINT}),
      path(`M${median} 2V${height - 2}`, {stroke: ACCENT, "stroke-width": 2}));
  };
  const heading = html("div", {style: "text-align: center"}, title, html("br"), svg("svg", {width, height}, ticks));
  return {title: heading, key, format};
}

// `points` are [iteration, value].
function iterationChart(title, points, yAxis, format) {
  const width = 560, height = 230, left = 52, right = width - 20, top = 10, bottom = height - 40;
  const xAxis = logAxis(points.map(([iteration]) => iteration));
  const x = (value) => left + xAxis.at(value) * (right - left);
  const y = (value) => bottom - yAxis.at(value) * (bottom - top);
  const line = points.map(([iteration, value], index) => `${index ? "L" : "M"}${x(iteration)} ${y(value)}`).join("");
  const chart = svg("svg", {viewBox: `0 0 ${width} ${height}`, role: "img", "aria-label": title},
    yAxis.ticks.map((tick) => [
      path(`M${left} ${y(tick)}H${right}`, {stroke: LINE}),
      label(left - 8, y(tick) + 4, format(tick), {"text-anchor": "end"}),
    ]),
    xAxis.ticks.map((tick) => [
      path(`M${x(tick)} ${top}V${bottom}`, {stroke: LINE}),
      label(x(tick), bottom + 16, count(tick), {"text-anchor": "middle"}),
    ]),
    label((left + right) / 2, height - 4, "Iteration", {"text-anchor": "middle"}),
    path(line, {stroke: ACCENT, "stroke-width": 2}),
    points.map(([iteration, value]) =>
      svg("circle", {cx: x(iteration), cy: y(value), r: 2.2, fill: ACCENT},
        svg("title", {}, `Iteration ${count(iteration)}: ${format(value)}`))));
  return html("div", {}, html("h3", {}, title), chart);
}
