// What every section uses. Text reaches the page only as text nodes, never as markup.

const results = JSON.parse(document.getElementById("results").textContent);
const run = JSON.parse(document.getElementById("run").textContent);

/** In the scenario's order, which the keys of an object do not keep. */
const links = run.links.map((link, index) => ({ ...results.links[link.name], ...link, index }));
/** Where a list has to scroll, the links that matter most come first. */
function notableFirst(some) {
  const weight = (link) => 8 * (link.state === "down") + 4 * (link.why.length > 0) +
    2 * results.limits.some((limit) => limit.direction && limit.where === link.name) + (link.replays + link.recoveries > 0);
  return some.length > 12 ? [...some].sort((a, b) => weight(b) - weight(a)) : some;
}
const hosts = run.parts.filter((part) => part.kind === "host");

const color = { blue: "#2f6fd0", green: "#23875a", amber: "#d9820b", red: "#c8372d", grey: "#8b98a9" };
const chartWidth = 1220;

function filled(element, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) {
    if (typeof value === "function") element.addEventListener(name, value);
    else element.setAttribute(name, value);
  }
  for (const child of children.flat(Infinity)) if (child !== null && child !== false) element.append(child);
  return element;
}
const html = (tag, attributes = {}, ...children) => filled(document.createElement(tag), attributes, children);
const svg = (tag, attributes = {}, ...children) =>
  filled(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);
const add = (id, ...children) => filled(document.getElementById(id), {}, children);
const refill = (element, ...children) => element.replaceChildren(...html("div", {}, children).childNodes);

const note = (...text) => html("p", { class: "note" }, text);
const chart = (width, height, ...children) => svg("svg", { viewBox: `0 0 ${width} ${height}` }, children);
const label = (x, y, text, attributes = {}) =>
  svg("text", { x, y, "dominant-baseline": "central", ...attributes }, text);
const tip = (text) => svg("title", {}, text);
const legend = (entries) =>
  html("div", { class: "legend" },
    entries.map(([text, fill]) => html("span", {}, html("i", { style: `background:${fill}` }), text)));

/** A heading that begins with ">" is that of a column of numbers. */
function table(headings, rows, kind = "") {
  const align = headings.map((heading) => ({ class: heading.startsWith(">") ? "number" : "" }));
  return html("div", { class: "scroll" }, html("table", { class: kind },
    html("tr", {}, headings.map((heading, i) => html("th", align[i], heading.replace(/^>/, "")))),
    rows.map((cells) => html("tr", {}, cells.map((cell, i) => html("td", align[i], cell))))));
}

/** Each piece is [start, length, colour, tooltip], as shares of the bar. */
const bar = (pieces) =>
  html("div", { class: "bar" }, pieces.map(([start, length, fill, title = ""]) =>
    html("i", { title, style: `left:${100 * start}%;width:${100 * length}%;background:${fill}` })));

const menu = (name, choices, choose) =>
  html("select", { "aria-label": name, change: (event) => choose(event.target.selectedIndex) },
    choices.map((choice) => html("option", {}, choice)));

const sum = (items, of) => items.reduce((total, item) => total + of(item), 0);
const greatest = (items, of) => items.reduce((most, item) => Math.max(most, of(item)), 0);
const number = (value, digits = 0) =>
  value.toLocaleString("en-US", { minimumFractionDigits: digits, maximumFractionDigits: digits });
const counted = (count, noun) => `${number(count)} ${noun}${count === 1 ? "" : "s"}`;
/** Rounded down, as the limits are. */
const percent = (share) => `${Math.floor(100 * share)}%`;
const shortened = (text, room) => ([...text].length > room ? [...text].slice(0, room - 1).join("") + "…" : text);
const loadColor = (share) => (share >= 0.9 ? color.amber : color.blue);

const unitOf = (ns) => (ns >= 1e9 ? [1e9, "s"] : ns >= 1e6 ? [1e6, "ms"] : ns >= 1e3 ? [1e3, "µs"] : [1, "ns"]);
function duration(ns) {
  const [size, unit] = unitOf(ns);
  return `${Number((ns / size).toPrecision(4))} ${unit}`;
}
function bandwidth(bytesPerSecond) {
  const [size, unit] = bytesPerSecond >= 1e9 ? [1e9, "GB/s"] : bytesPerSecond >= 1e6 ? [1e6, "MB/s"] : [1e3, "kB/s"];
  return bytesPerSecond === 0 ? "0" : `${Number((bytesPerSecond / size).toPrecision(3))} ${unit}`;
}
/** As --from and --until take it. */
const instant = (ns) => `${(ns / 1000).toFixed(3)}us`;

/** Round values from `from` to `to`, about `count` of them. */
function ticks(from, to, count) {
  const rough = (to - from) / count;
  const power = 10 ** Math.floor(Math.log10(rough));
  const step = [1, 2, 5, 10].find((factor) => factor * power >= rough) * power;
  const values = [];
  for (let i = Math.ceil(from / step); i * step <= to; ++i) values.push(Number((i * step).toPrecision(14)));
  return values;
}

const scale = (from, to, start, end) => (value) => start + ((value - from) / (to - from)) * (end - start);

const xAxis = (values, x, top, bottom, text) =>
  svg("g", { class: "axis" }, values.map((value) => [
    svg("line", { x1: x(value), x2: x(value), y1: top, y2: bottom + 4 }),
    label(x(value), bottom + 14, text(value), { "text-anchor": "middle" })]));
const yAxis = (values, y, left, right, text) =>
  svg("g", { class: "axis" }, values.map((value) => [
    svg("line", { x1: left, x2: right, y1: y(value), y2: y(value) }),
    label(left - 8, y(value), text(value), { "text-anchor": "end" })]));

function timeAxis(from, to, x, top, bottom) {
  const [size, unit] = unitOf(to);
  return xAxis(ticks(from, to, 10), x, top, bottom, (ns) => `${Number((ns / size).toPrecision(12))} ${unit}`);
}

/** The link that the states and the ladder show. */
const spotlight = {
  choices: links.filter((link) => link.chosen),
  watchers: [],
  link: null,
  move(link) {
    this.link = link;
    for (const watcher of this.watchers) watcher(link);
  },
  menu() {
    const select = menu("Link", this.choices.map((link) => `Link ${link.name}`), (i) => this.move(this.choices[i]));
    this.watchers.push((link) => (select.selectedIndex = this.choices.indexOf(link)));
    return select;
  },
};
