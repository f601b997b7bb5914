// The top of the page: what went wrong, what limits the run, and its main figures.

const remedies = {
  link: "Requests queue for the wire. More lanes, a higher rate or another link would raise the bandwidth.",
  credits: "The receiver's buffers do not cover the time that a credit takes to come back.",
  retry_buffer: "Flits wait for acknowledgements. A larger retry buffer would raise the bandwidth.",
  inactive_link: "The states and the ladder below show what the link was doing, and why.",
  media: "Requests queue for the media. Faster media or more devices would raise the bandwidth.",
  device_queue: "The device works on too few requests at once to cover its latency. A longer queue would help.",
  qos: "The fabric manager's QoS settings set the pace.",
  translation: "A larger TLB, larger MRDs or a smaller footprint would mean fewer walks.",
  same_line: "A request waits while a conflicting one to its line is in flight. A larger footprint would help.",
  outstanding: "Nothing on the way is saturated. More outstanding requests or less latency would raise the bandwidth.",
  offered: "The fabric keeps up with this source.",
  requests: "The run is over before it reaches a steady state.",
};

const sentence = (text) => text[0].toUpperCase() + text.slice(1);

function failures() {
  const found = links.filter((link) => link.state === "down")
    .map((link) => [`Link ${link.name} is down`, ...link.why.slice(-1).map(sentence)].join(". "));
  for (const [name, source] of Object.entries(results.traffic)) {
    if (source.failed > 0) found.push(`${counted(source.failed, "request")} of ${name} failed`);
    if (source.data_errors > 0) found.push(`${counted(source.data_errors, "read")} of ${name} brought wrong data`);
  }
  if (results.violations.length > 0) found.push(`${counted(results.violations.length, "violation")} of the rules`);
  return [...found, ...results.problems];
}

function someOf(items, kind = "") {
  const room = 5;
  const list = (part) => html("ul", { class: kind }, part.map((item) => html("li", {}, item)));
  if (items.length <= room) return items.length > 0 && list(items);
  return [list(items.slice(0, room - 1)),
    html("details", {}, html("summary", { class: "note" }, `${items.length - room + 1} more`), list(items.slice(room - 1)))];
}

function showLimits() {
  const [first, ...others] = results.limits;
  const whom = ({ traffic }) =>
    traffic.length > 3 ? `${traffic[0]} and ${traffic.length - 1} more` : traffic.join(", ");
  const idle = Object.keys(results.traffic).length === 0 ? "This run has no traffic" : "No request was completed";
  add("limits",
    html("p", { class: "label" }, "What limits this run", others.length > 0 && `: ${whom(first)}, which ended last`),
    html("h1", {}, first ? sentence(first.message) : idle),
    first && remedies[first.kind] ? note(remedies[first.kind]) : null,
    someOf(others.map((limit) => [html("b", {}, whom(limit)), ": ", limit.message.replace(`traffic ${whom(limit)} `, "")])),
    !results.ok && someOf(failures(), "bad"),
  ).classList.toggle("failed", !results.ok);
}

function showFigures() {
  const sources = Object.values(results.traffic);
  const [reads, writes] = [sum(sources, (source) => source.reads), sum(sources, (source) => source.writes)];
  const kind = reads > 0 ? "read" : "write";
  const latency = (source) => source[`${kind}_latency_ns`];
  const up = links.filter((link) => link.state === "up");
  const short = up.filter((link) => link.why.length > 0).length;
  const watts = sum(links, (link) => link.power.mean_w);
  const figure = (name, value, detail) =>
    html("div", { class: "figure" }, html("p", { class: "label" }, name), html("b", {}, value), note(detail));
  add("figures",
    reads + writes > 0 && run.traffic_time && [
      figure("Bandwidth", bandwidth((1e9 * run.bytes) / (run.traffic_time[1] - run.traffic_time[0])),
        `over ${duration(run.traffic_time[1] - run.traffic_time[0])} of traffic`),
      figure(`Mean ${kind} latency`,
        duration(sum(sources, (source) => latency(source).mean * source[`${kind}s`]) / (reads || writes)),
        `${sources.length > 1 ? "worst " : ""}p99 ${duration(greatest(sources, (source) => latency(source).p99))}`),
      figure("Requests", number(reads + writes), `${number((100 * reads) / (reads + writes))}% reads`)],
    figure("Links up", `${up.length} of ${links.length}`,
      short > 0 ? `${short} with remarks` : counted(sum(links, (link) => link.replays), "replay")),
    watts > 0 && figure("Link power", `${number(watts, 1)} W`, "mean, of all ports"),
    figure("Violations", number(results.violations.length),
      links.some((link) => link.check) ? "with the checker" : "without --check"));
}

function showHeader() {
  document.title = `${run.scenario} · flitlab`;
  add("scenario", `${run.scenario} · seed ${run.seed} · ${duration(results.elapsed_ns)} simulated`);
  add("verdict", !results.finished ? "INTERRUPTED" : results.ok ? "OK" : "FAILED")
    .classList.toggle("ok", results.finished && results.ok);
  for (const heading of document.querySelectorAll("h2"))
    document.querySelector("nav").append(html("a", { href: `#${heading.parentNode.id}` }, heading.textContent));
}
