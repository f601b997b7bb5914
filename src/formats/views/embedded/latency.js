// One source's reads or writes: their distribution, and where the time went.

const stageColor = (stage) =>
  stage === "wire" ? color.blue : stage === "media" ? color.green : stage === "pipeline" ? color.grey : color.amber;

function drawDistribution({ from, to, log, counts }, figures) {
  const [width, height, left, right, top, bottom] = [500, 290, 44, 476, 22, 264];
  const place = log ? Math.log : (ns) => ns;
  const linear = scale(place(from), place(to), left, right);
  const x = (ns) => linear(place(ns));
  const edge = (bin) => (log ? from * (to / from) ** (bin / counts.length) : from + ((to - from) * bin) / counts.length);
  const total = sum(counts, (count) => count);
  const highest = (105 * Math.max(...counts)) / total;
  const y = scale(0, highest, bottom, top);
  const factors = to / from > 300 ? [1] : [1, 2, 5];
  const decades = Array.from({ length: 14 }, (_, i) => factors.map((factor) => factor * 10 ** i)).flat();
  const marks = [["p50", figures.p50, "end"], ["p99", figures.p99, "start"]];
  return chart(width, height,
    yAxis(ticks(0, highest, 5), y, left, right, (share) => `${share}%`),
    xAxis(log ? decades.filter((ns) => ns >= from && ns <= to) : ticks(from, to, 6), x, bottom, bottom, duration),
    counts.map((count, bin) => {
      const tall = Math.max(bottom - y((100 * count) / total), 1);
      return count > 0 && svg("rect",
        { x: x(edge(bin)), y: bottom - tall, width: (right - left) / counts.length - 1, height: tall, fill: color.blue },
        tip(`${counted(count, "request")} from ${duration(edge(bin))} to ${duration(edge(bin + 1))}`));
    }),
    marks.map(([name, ns, anchor]) => [
      svg("line", { x1: x(ns), x2: x(ns), y1: 4, y2: bottom, stroke: "#17212f", "stroke-dasharray": "2 3" }),
      label(x(ns) + (anchor === "end" ? -4 : 4), 9, name, { class: "soft", "text-anchor": anchor })]));
}

function drawSplit({ count, slowest, rows }) {
  if (count === 0) return note("Only the requests of CXL.mem sources are followed from hop to hop.");
  const [mean, slow] = [sum(rows, (row) => row.mean), sum(rows, (row) => row.slow)];
  let start = 0;
  const cells = rows.filter((row) => Math.max(row.mean, row.slow) >= 0.05).map((row) => {
    const piece = [start / mean, row.mean / mean, stageColor(row.stage)];
    start += row.mean;
    const arrow = ["media", "device queue"].includes(row.stage) ? "•" : row.answer ? "←" : "→";
    return [`${arrow} ${shortened(row.place, 16)}${row.places > 1 ? ` and ${row.places - 1} more` : ""}`,
      row.stage, bar([piece]), number(row.mean, 1), number(row.slow, 1)];
  });
  return [
    table(["Hop", "Stage", "The mean, in order of time", ">Mean ns", `>Slowest ${slowest}`],
      [...cells, ["In all", "", "", number(mean, 1), number(slow, 1)]], "split"),
    legend([["Waiting", color.amber], ["Wire and ports", color.blue], ["Switch", color.grey], ["Media", color.green]])];
}

function showLatency() {
  if (run.latencies.length === 0) return void add("latency", note("No request was completed."));
  const body = html("div", { class: "columns" });
  const show = (index) => {
    const { traffic, kind, distribution, split } = run.latencies[index];
    const source = results.traffic[traffic];
    const figures = source[`${kind}_latency_ns`];
    const named = [["Mean", "mean"], ["p50", "p50"], ["p99", "p99"], ["p99.9", "p999"], ["Max", "max"]];
    refill(body,
      html("div", {}, html("h3", {}, `Distribution of ${counted(source[`${kind}s`], kind)}`),
        drawDistribution(distribution, figures),
        table(named.map(([name]) => `>${name}`), [named.map(([, key]) => duration(figures[key]))])),
      html("div", {}, html("h3", {}, "By hop and queue"), drawSplit(split)));
  };
  add("latency",
    html("div", { class: "controls" }, menu("Traffic", run.latencies.map((each) => `${each.traffic}: ${each.kind}s`), show)),
    body);
  show(0);
}
