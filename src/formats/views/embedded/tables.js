// The sections that are a row for each link, or for each finding.

function showLinks() {
  const load = (share) => [bar([[0, share, loadColor(share)]]), percent(share)];
  add("links",
    table(["Link", "Between", "Outcome", "Towards the devices", ">", "Towards the hosts", ">", ">CRC errors",
           ">Mended by FEC", ">Replays", ">Recoveries"],
      notableFirst(links).map((link) => [
        html("b", {}, link.name), `${link.dsp} – ${link.usp}`,
        html("span", { class: link.state === "down" ? "bad" : link.why.length > 0 ? "warn" : "" }, outcome(link)),
        ...load(link.busy.down), ...load(link.busy.up),
        ...[link.crc_errors, link.fec_corrected, link.replays, link.recoveries].map((count) => number(count))])),
    someOf(links.flatMap((link) => link.why.map((why) => [html("b", {}, link.name), `: ${why}`]))));
}

function showPower() {
  const states = [["l0", "L0", color.green], ["l0p", "L0p", "#8cc4a6"], ["recovery", "Recovery", color.amber],
    ["l1", "L1", color.blue], ["l2", "L2", "#1c3f78"], ["down", "Down", color.grey]];
  const residency = ({ residency_ns: times }) => {
    const total = sum(Object.values(times), (ns) => ns) || 1;
    let start = 0;
    return bar(states.map(([key, name, fill]) => {
      const share = times[key] / total;
      return [(start += share) - share, share, fill, `${name}: ${number(100 * share, 1)}%`];
    }));
  };
  add("power",
    note("Of both ports of each link, from the start of the traffic on."),
    table(["Link", "Time in each state", ">Mean W", ">Energy µJ", ">Wakes", ">Waits for a wake", ">Mean wait", ">Longest"],
      notableFirst(links).map(({ name, power }) => {
        const waits = power.added_latency_ns;
        return [html("b", {}, name), residency(power), number(power.mean_w, 2), number(power.energy_uj, 1),
          number(power.wakes), number(waits.count), ...[waits.mean, waits.max].map((ns) => (waits.count > 0 ? duration(ns) : "–"))];
      })),
    legend(states.map(([, name, fill]) => [name, fill])));
}

function showViolations() {
  const checked = links.filter((link) => link.check);
  const excused = checked.flatMap((link) => ["injected", "declared"].flatMap((kind) =>
    link.check[kind].map(({ rule, cause, count }) => `${link.name}: ${number(count)} × ${rule}, ${kind} (${cause})`)));
  const listed = (title, items) => items.length > 0 && [html("h3", {}, title), someOf(items)];
  add("violations",
    results.violations.length > 0
      ? table(["Rule", "Link", "What happened"],
        results.violations.map(({ rule, where, message }) => [html("b", { class: "bad" }, rule), where, message]))
      : html("p", {}, "None."),
    note(checked.length > 0 ? "The ports and the independent checker both watched."
      : "Only the ports watched. With --check, an independent checker holds the bytes of every link to the rules too."),
    listed("Problems", results.problems),
    listed("Breaches that are no violation", excused),
    listed("Vendor options that depart from the standard", results.deviations));
}
