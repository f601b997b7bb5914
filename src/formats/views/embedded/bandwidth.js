// Each host's bandwidth over time, and under it each link's load.

const hostColors = [color.blue, color.amber, color.green, "#8a4fc7", color.red, "#12939a", "#c2508f", "#6b7a1e"];
const timeMargins = { left: 110, right: chartWidth - 24 };

/** From a host's first completion to its last. */
function average(values) {
  const span = values.findLastIndex(Boolean) - values.findIndex(Boolean) + 1;
  return values.some(Boolean) ? `${bandwidth(sum(values, (value) => value) / span)} while it ran` : "none";
}

function drawBandwidth(x, span, rate) {
  const { step, steps } = run.history;
  const [top, bottom] = [10, 210];
  const series = hosts.map((_, host) => steps.map((each) => rate(each, host)));
  const highest = 1.1 * greatest(series.flat(), (value) => value) || 1e9;
  const y = scale(0, highest, bottom, top);
  const stroke = (host) => hostColors[host % hostColors.length];
  return [
    chart(chartWidth, bottom + 26,
      yAxis(ticks(0, highest, 5), y, timeMargins.left, timeMargins.right, bandwidth),
      timeAxis(0, span, x, bottom, bottom),
      series.map((values, host) => svg("polyline", {
        points: values.map((value, i) => `${x((i + 0.5) * step)},${y(value)}`).join(" "),
        fill: "none", stroke: stroke(host), "stroke-width": 1.8, "stroke-linejoin": "round",
      }, tip(hosts[host].name)))),
    legend(series.map((values, host) => [`${hosts[host].name}: ${average(values)}`, stroke(host)]))];
}

/** A pixel for each step and direction, which is far lighter than as many shapes. */
function loadImage(link) {
  const canvas = html("canvas", { width: run.history.steps.length, height: 2 });
  const context = canvas.getContext("2d");
  run.history.steps.forEach((step, i) => {
    for (const way of [0, 1]) {
      const share = step.percent[2 * link.index + way] / 100;
      context.fillStyle = loadColor(share);
      context.globalAlpha = 0.05 + 0.95 * share;
      context.fillRect(i, way, 1, 1);
    }
  });
  return canvas.toDataURL();
}

function drawLoads() {
  const pitch = spotlight.choices.length > 12 ? 14 : 26;
  return html("div", { class: "scroll" }, chart(chartWidth, pitch * spotlight.choices.length,
    notableFirst(spotlight.choices).map((link, row) => [
      label(timeMargins.left - 8, (row + 0.4) * pitch, shortened(link.name, 14), { class: "soft", "text-anchor": "end" }),
      svg("image", {
        x: timeMargins.left, y: row * pitch, width: timeMargins.right - timeMargins.left, height: 0.8 * pitch,
        href: loadImage(link), preserveAspectRatio: "none", style: "image-rendering:pixelated",
      })])));
}

function showBandwidth() {
  const { start, step, steps } = run.history;
  if (steps.length < 2) return void add("bandwidth", note("There was too little traffic in the chosen time to draw."));
  const span = step * steps.length;
  const x = scale(0, span, timeMargins.left, timeMargins.right);
  const kinds = [
    ["Reads and writes", (each, host) => each.read[host] + each.written[host]],
    ["Reads", (each, host) => each.read[host]],
    ["Writes", (each, host) => each.written[host]]];
  const body = html("div");
  const show = (index) => refill(body, drawBandwidth(x, span, kinds[index][1]));
  add("bandwidth",
    html("div", { class: "controls" }, menu("Requests", kinds.map(([name]) => name), show)),
    note(`Payload of each host's completed requests, in steps of ${duration(step)}. Time counts from ${instant(start)}.`),
    body,
    html("h3", {}, "Load of each link: towards the devices above, towards the hosts below"),
    drawLoads(),
    legend([["Idle", "#f0f4fb"], ["Half busy", "#93b4e6"], ["85% busy", "#4d84d7"], ["90% busy or more", color.amber]]));
  show(0);
}
