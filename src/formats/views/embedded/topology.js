// The fabric from left to right: columns of parts, and between them a card for each link.

const modeNames = { "cxl-vh": "CXL", "cxl-rcd": "CXL 1.1", pcie: "PCIe" };
const flitName = (link) => (link.mode === "pcie" && link.flit === "68b" ? "" : link.flit.toUpperCase().replace("LOPT", "LOpt"));
const outcome = (link) =>
  link.state === "up" ? `${modeNames[link.mode]} x${link.width} ${link.rate} GT/s ${flitName(link)}`.trim() : "down";

/** Moves nodes apart until they are `pitch` from each other. Each crowd keeps its centre. */
function spread(nodes, pitch) {
  const crowds = [];
  for (const node of [...nodes].sort((a, b) => a.y - b.y)) {
    let crowd = { nodes: [node], top: node.y };
    while (crowds.length > 0 && crowds.at(-1).top + crowds.at(-1).nodes.length * pitch > crowd.top + 0.01) {
      const all = [...crowds.pop().nodes, ...crowd.nodes];
      crowd = { nodes: all, top: sum(all, (each) => each.y) / all.length - ((all.length - 1) * pitch) / 2 };
    }
    crowds.push(crowd);
  }
  for (const crowd of crowds) crowd.nodes.forEach((node, i) => (node.y = crowd.top + i * pitch));
}

/** Gives each part and card a column, and a `y` in rows. */
function layOut() {
  const parts = new Map(run.parts.map((part) => [part.name, { ...part, above: [], below: [] }]));
  const cards = links.map((link) => ({ link, from: parts.get(link.dsp), to: parts.get(link.usp) }));
  for (const card of cards) {
    card.from.below.push(card);
    card.to.above.push(card);
  }
  const columnOf = (part) => (part.column ??= greatest(part.above, (card) => columnOf(card.from) + 2));
  let rows = 0;
  const rowOf = (part) =>
    (part.y ??= part.below.length === 0 ? rows++ : sum(part.below, (card) => rowOf(card.to)) / part.below.length);
  for (const part of parts.values()) {
    columnOf(part);
    rowOf(part);
  }
  const columns = Array.from({ length: greatest([...parts.values()], columnOf) + 1 }, () => []);
  for (const part of parts.values()) columns[part.column].push(part);
  const pitch = (nodes) => Math.min(Math.max(rows / nodes.length, 1), rows > 30 ? 4 : 2.6);
  columns.forEach((nodes) => spread(nodes, pitch(nodes)));
  for (const card of cards) {
    card.column = card.from.column + 1;
    card.y = card.to.above.length > 1 && card.from.below.length === 1 ? card.from.y : card.to.y;
    columns[card.column].push(card);
  }
  columns.forEach((nodes) => spread(nodes, pitch(nodes)));
  return { parts: [...parts.values()], cards, columns };
}

function loadBar(x, y, width, arrow, share) {
  return [
    label(x, y, arrow, { class: "soft" }),
    svg("rect", { x: x + 13, y: y - 3, width: width - 46, height: 6, fill: "#e6ebf1" }),
    svg("rect", { x: x + 13, y: y - 3, width: (width - 46) * share, height: 6, fill: loadColor(share) }),
    label(x + width, y, percent(share), { class: "soft", "text-anchor": "end" })];
}

/** A card has two lines where its column has room for them. */
function drawCard({ link, x, y, width, tall }, limiting) {
  const height = tall ? 42 : 16;
  const barWidth = tall ? (width - 32) / 2 : 74;
  const [barsX, barsY] = tall ? [x + 10, y + 10] : [x + width - 2 * barWidth - 18, y];
  const textEnd = tall ? x + width - 10 : barsX - 10;
  const kind = link.state === "down" ? "down" : limiting ? "limit" : link.why.length > 0 ? "short" : "";
  const open = () => {
    if (!link.chosen) return;
    spotlight.move(link);
    document.getElementById("states").scrollIntoView();
  };
  return svg("g", { class: `card ${kind}`, click: open },
    tip([`${link.name}: ${outcome(link)}`, ...link.why].join("\n")),
    svg("rect", { x, y: y - height / 2, width, height, rx: 4 }),
    label(x + 10, tall ? y - 9 : y,
      shortened(link.name, Math.max(Math.floor((textEnd - x - 14 - 5.8 * outcome(link).length) / 7), 4)), { class: "strong" }),
    label(textEnd, tall ? y - 9 : y, outcome(link), { class: "soft", "text-anchor": "end" }),
    loadBar(barsX, barsY, barWidth, "→", link.busy.down),
    loadBar(barsX + barWidth + 12, barsY, barWidth, "←", link.busy.up));
}

function drawPart({ name, kind, x, y, width, tall }, limiting) {
  const height = tall ? 42 : 16;
  return svg("g", { class: `part ${kind} ${limiting ? "limit" : ""}` }, tip(`${kind} ${name}`),
    svg("rect", { x, y: y - height / 2, width, height, rx: tall ? 8 : 4 }),
    label(x + width / 2, tall ? y - 7 : y, shortened(name, 11), { class: "strong", "text-anchor": "middle" }),
    tall && label(x + width / 2, y + 9, kind, { class: "soft", "text-anchor": "middle" }));
}

function drawCable(from, to, link) {
  const [start, middle] = [from.x + from.width, (from.x + from.width + to.x) / 2];
  return svg("path", { class: `cable ${link.state}`, d: `M${start},${from.y}C${middle},${from.y} ${middle},${to.y} ${to.x},${to.y}` });
}

function showTopology() {
  const { parts, cards, columns } = layOut();
  const nodes = columns.flat();
  const top = nodes.reduce((least, node) => Math.min(least, node.y), 0);
  const rows = greatest(nodes, (node) => node.y) - top + 1;
  const rowHeight = rows <= 12 ? 52 : 19;
  const isTall = (column) => {
    const ys = column.map((node) => node.y).sort((a, b) => a - b);
    return ys.every((y, i) => i === 0 || (y - ys[i - 1]) * rowHeight >= 45);
  };
  const widths = columns.map((column, i) => (i % 2 === 0 ? 88 : isTall(column) ? 240 : 390));
  const gap = Math.min(Math.max((chartWidth - sum(widths, (width) => width)) / Math.max(widths.length - 1, 1), 26), 110);
  const used = sum(widths, (width) => width + gap) - gap;
  let x = Math.max((chartWidth - used) / 2, 2);
  columns.forEach((column, i) => {
    const tall = isTall(column);
    for (const node of column) Object.assign(node, { x, y: (node.y - top) * rowHeight + 24, width: widths[i], tall });
    x += widths[i] + gap;
  });

  const atLink = (link) => results.limits.some((limit) => limit.direction && limit.where === link.name);
  const atPart = (part) => results.limits.some((limit) =>
    ["media", "device_queue", "qos", "translation"].includes(limit.kind) && limit.where === part.name);
  add("topology",
    note("Each link shows the share of the traffic's time in which it sent flits, towards the devices (→) and towards " +
         "the hosts (←). An amber frame marks a limit, and a dashed one a link with remarks. Click a link for its states."),
    chart(Math.max(used + 4, chartWidth), (rows - 1) * rowHeight + 48,
      cards.map((card) => [drawCable(card.from, card, card.link), drawCable(card, card.to, card.link)]),
      parts.map((part) => drawPart(part, atPart(part))),
      cards.map((card) => drawCard(card, atLink(card.link)))));
}
