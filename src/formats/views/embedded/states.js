// State timelines, which zoom, and the ladder of the link in focus.

const stateGroups = [
  ["Detect, Reset", /^(Detect|Reset)/, color.grey],
  ["Polling", /^Polling/, "#8a4fc7"],
  ["Configuration", /^Configuration/, "#12939a"],
  ["Recovery, Retrain", /^(Recovery|Retrain)/, color.amber],
  ["L0, Active", /^(L0|Active)/, color.green],
  ["L1, L2", /^(L1|L2|DAPM)/, color.blue],
  ["Lanes", /^x/, "#55657a"],
  ["Disabled, reset or failed", /^/, color.red]];

const staysOf = (link) =>
  link.stays.map(([side, track, from, until, state, cause]) =>
    ({ side, track, from, until, state: run.texts[state], cause: run.texts[cause] }));

/** All tracks of the link in focus, and the LTSSM of each other link's Downstream Port. */
function stateRows() {
  const { link } = spotlight;
  const stays = staysOf(link);
  const own = [link.dsp, link.usp].flatMap((part, side) => run.tracks.map((name, track) => ({
    name: `${shortened(part, 10)}: ${name}`, link, height: 20, gap: track === run.tracks.length - 1 ? 10 : 2,
    stays: stays.filter((stay) => stay.side === side && stay.track === track) })));
  const others = notableFirst(spotlight.choices).filter((other) => other !== link).map((other) => ({
    name: `link ${shortened(other.name, 20)}`, link: other, height: 12, gap: 2,
    stays: staysOf(other).filter((stay) => stay.side === 0 && stay.track === 0) }));
  return [own, others];
}

const groupOf = (stay) => stateGroups.find(([, pattern]) => pattern.test(stay.state));

/** Too many to tell apart: one shape for each colour, in true proportion. */
const drawCrowd = (stays, y, height) =>
  stateGroups.map((group) => svg("path", {
    fill: group[2],
    d: stays.filter((stay) => groupOf(stay) === group)
      .map(({ left, width }) => `M${left},${y}h${width}v${height}h${-width}z`).join(""),
  }));

/** One too short to see still gets a pixel. */
function drawStay(stay, y, height) {
  const { state, left, width } = stay;
  const text = [state, state.replace(/^\w+\./, ""), state.split(" ").slice(-2).join(" ")]
    .find((name) => width > 6.2 * name.length + 8);
  return [
    svg("rect", { x: left, y, width: width > 6 ? width - 1 : Math.max(width, 1), height, fill: groupOf(stay)[2] },
      tip(`${state} for ${duration(stay.until - stay.from)} from ${instant(stay.from)}\n${stay.cause}`.trim())),
    height > 12 && text !== undefined && label(left + 5, y + height / 2, text, { class: "inverse" })];
}

function drawStays({ stays, height, link }, y, [from, to], x) {
  const placed = (start, end) => ({ left: x(Math.max(start, from)), width: x(Math.min(end, to)) - x(Math.max(start, from)) });
  const shown = stays.map((stay) => ({ ...stay, ...placed(stay.from, stay.until) })).filter((stay) => stay.width > 0);
  const cut = placed(link.stays_cut ?? to, to);
  const advice = `Not kept: use --from ${instant(link.stays_cut)}`;
  return [
    shown.length > 400 ? drawCrowd(shown, y, height)
      : shown.sort((a, b) => b.width - a.width).map((stay) => drawStay(stay, y, height)),
    cut.width > 0 && svg("rect", { x: cut.left, y, width: cut.width, height, fill: "#f3f5f8" }, tip(advice)),
    cut.width > 50 && label(cut.left + 6, y + height / 2, cut.width > 220 ? advice : "Not kept", { class: "soft" })];
}

function drawStates(rows, range, zoom, withAxis) {
  const [left, right] = [210, chartWidth - 30];
  const x = scale(...range, left, right);
  let y = 0;
  const drawn = rows.map((row) => {
    const top = y;
    y += row.height + row.gap;
    return [label(left - 8, top + row.height / 2, row.name, { class: "soft", "text-anchor": "end" }), drawStays(row, top, range, x)];
  });
  const band = svg("rect", { y: 0, height: y, width: 0, fill: "#17212f", opacity: 0.25 });
  const picture = chart(chartWidth, y + (withAxis ? 24 : 0), withAxis && timeAxis(...range, x, 0, y - 6), drawn, band);

  let anchor = null;
  const pointed = (event) => {
    const box = picture.getBoundingClientRect();
    return Math.min(Math.max(((event.clientX - box.left) * chartWidth) / box.width, left), right);
  };
  const dragged = (event) => [anchor, pointed(event)].sort((a, b) => a - b);
  return filled(picture, {
    pointerdown(event) {
      anchor = pointed(event);
      picture.setPointerCapture(event.pointerId);
    },
    pointermove(event) {
      if (anchor === null) return;
      const [start, end] = dragged(event);
      filled(band, { x: start, width: end - start }, []);
    },
    pointerup(event) {
      if (anchor === null) return;
      const ends = dragged(event);
      const [from, to] = ends.map(scale(left, right, ...range));
      zoom(ends[1] - ends[0] > 3 && to - from > 1 ? [from, to] : range);
    },
  }, []);
}

/** The stretches of time worth a button. The first is shown to begin with. */
function stretches() {
  const whole = [run.from, Math.min(run.until ?? Infinity, results.elapsed_ns)];
  const cut = ([from, to]) => [Math.max(from, whole[0]), Math.min(to, whole[1])];
  const stays = spotlight.choices.flatMap(staysOf);
  const awake = stays.reduce((first, stay) => (stay.state.startsWith("Detect") ? first : Math.min(first, stay.from)), Infinity);
  const trained = run.traffic_time?.[0] ?? whole[1];
  const training = ["Training", cut([awake - (trained - awake) / 50, trained])];
  const traffic = ["Traffic", cut(run.traffic_time ?? [0, 0])];
  const eventful = stays.some((stay) => stay.from > trained);
  return [...(eventful ? [traffic, training] : [training, traffic]), ["All", whole]].filter(([, [from, to]]) => from < to);
}

function showStates() {
  const choices = stretches();
  if (choices.length === 0) return void add("states", note("The run ended before the chosen time."));
  const body = html("div");
  let range = choices[0][1];
  const zoom = (chosen) => {
    range = chosen;
    const [own, others] = stateRows();
    refill(body, drawStates(own, range, zoom, true), others.length > 0 && [
      html("h3", {}, "LTSSM of the other links, on the host's side"),
      html("div", { class: "scroll" }, drawStates(others, range, zoom, false))]);
  };
  spotlight.watchers.push(() => zoom(range));
  add("states",
    html("div", { class: "controls" },
      choices.map(([name, stretch]) => html("button", { click: () => zoom(stretch) }, name)), spotlight.menu()),
    note("Drag to zoom, and point at a state for its cause."), body,
    legend(stateGroups.map(([name, , fill]) => [name, fill])));
}

/** `side` and `kind` are those of fabric::Ladder. */
function ladderRow([at, side, kind, nameIndex, fieldsIndex, noteIndex, count]) {
  const [name, fields, why] = [nameIndex, fieldsIndex, noteIndex].map((index) => run.texts[index]);
  const lead = [
    html("b", {}, name),
    count > 0 ? `${number(count)} × ${name}` : name,
    html("span", { class: "warn" }, `arrives as ${name}`),
    html("b", { class: "warn" }, `Fault: ${name}`),
    html("b", { class: "bad" }, `Violation of ${name}`),
    html("i", {}, `${sentence(name)} again, ${counted(count, "time")},`),
    html("i", {}, name)][kind];
  const text = [lead, " ", html("span", { class: "note" }, `${fields} ${why}`)];
  const time = html("td", { class: "number" }, (at / 1000).toFixed(3));
  if (side === 2) return html("tr", {}, time, html("td", { colspan: 3, class: "between" }, text));
  return html("tr", {}, time, html("td", {}, side === 0 && text),
    html("td", {}, kind === 1 && (side === 0 ? "→" : "←")), html("td", {}, side === 1 && text));
}

function showLadder() {
  const body = html("div");
  spotlight.watchers.push((link) => refill(body,
    note(`Link ${link.name}: ${outcome(link)}.`),
    link.why.map((why) => html("p", { class: "warn" }, why)),
    html("div", { class: "scroll" }, html("table", { class: "ladder" },
      html("tr", {}, html("th", { class: "number" }, "Time, µs"), html("th", {}, `${link.dsp} (Downstream Port)`),
        html("th"), html("th", {}, `${link.usp} (Upstream Port)`)),
      link.ladder.map(ladderRow))),
    link.ladder_cut !== null && note(`Later steps were not kept. See them with --from ${instant(link.ladder_cut)}.`)));
  add("ladder", html("div", { class: "controls" }, spotlight.menu()), body);
}
