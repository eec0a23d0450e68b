// Plotly draws the points, and is given no text: it would read an id or a label as markup.
// A node is its place in `data.ids`. The first `drawn` are on the map, by falling degree.

const MOST_LISTED = 12;
const part = (id) => document.getElementById(id);

function unpack(id) {
  const bytes = Uint8Array.from(atob(part(id).textContent), (letter) => letter.charCodeAt(0));
  return new Response(new Blob([bytes]).stream().pipeThrough(new DecompressionStream("gzip"))).text();
}

// A string among the children becomes a text node.
function element(tag, properties, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
}

function shape(tag, attributes, ...children) {
  const made = document.createElementNS(part("marks").namespaceURI, tag);
  for (const [name, value] of Object.entries(attributes)) made.setAttribute(name, value);
  made.append(...children);
  return made;
}

document.head.append(element("script", {}, await unpack("plotly")));
const data = JSON.parse(await unpack("data"));
const drawn = data.x.length;
const plot = part("plot");
const state = { colouring: data.colourings[0], group: null, pinned: null, hovered: null };

const number = (value) => value.toLocaleString("en");
const quiet = (words) => element("p", { className: "quiet" }, words);
const colourOf = (node) => state.colouring.groups.find((group) => group.members.includes(node)).colour;
const dot = (colour) => element("span", { className: "dot", style: `background: ${colour}` });

// The points

function extent(values) {
  const [low, high] = [Math.min(...values), Math.max(...values)];
  const margin = 0.06 * (high - low) || 1;
  return [low - margin, high + margin];
}

const whole = { x: extent(data.x), y: extent(data.y) };
const layout = {
  xaxis: { visible: false, range: [...whole.x] },
  yaxis: { visible: false, range: [...whole.y] },
  margin: { l: 0, r: 0, t: 0, b: 0 },
  showlegend: false,
  hovermode: "closest",
};
const config = {
  responsive: true,
  displaylogo: false,
  displayModeBar: true,
  showTips: false,
  doubleClick: "reset",
  modeBarButtons: [["zoom2d", "pan2d", "zoomIn2d", "zoomOut2d", "resetScale2d"]],
};

function traces() {
  const size = Math.min(11, Math.max(5, 300 / Math.sqrt(drawn)));
  return state.colouring.groups
    .toSorted((one, other) => one.named - other.named)
    .map((group) => {
      const faded = state.group && state.group !== group;
      return {
        type: "scatter",
        mode: "markers",
        x: group.members.map((node) => data.x[node]),
        y: group.members.map((node) => data.y[node]),
        customdata: group.members,
        hoverinfo: faded ? "skip" : "none",
        marker: { color: group.colour, size, opacity: faded ? 0.08 : 0.8 },
      };
    });
}

function toggle(pressed, change, ...children) {
  const onclick = () => {
    Object.assign(state, change);
    colour();
  };
  return element("button", { ariaPressed: String(pressed), onclick }, ...children);
}

async function colour() {
  const ways = data.colourings.map((colouring) =>
    toggle(colouring === state.colouring, { colouring, group: null }, colouring.name),
  );
  part("switch").replaceChildren(...(ways.length > 1 ? ["Colour by", ...ways] : []));
  part("legend").replaceChildren(
    ...state.colouring.groups.map((group) =>
      toggle(
        group === state.group,
        { group: group === state.group ? null : group },
        dot(group.colour),
        element("bdi", {}, group.name),
        element("small", {}, `(${number(group.members.length)})`),
      ),
    ),
  );
  await Plotly.react(plot, traces(), plot.layout ?? layout, config);
  listMatches();
  describe();
}

// One node, and its neighbours

// Over the plot and not in it, since Plotly would draw every point again at each move of the mouse.
function mark() {
  const node = state.hovered ?? state.pinned;
  if (node === null) return part("marks").replaceChildren();
  const share = (value, [low, high]) => (value - low) / (high - low);
  const place = (own) => ({
    cx: share(data.x[own], plot.layout.xaxis.range) * plot.clientWidth,
    cy: (1 - share(data.y[own], plot.layout.yaxis.range)) * plot.clientHeight,
  });
  const { cx, cy } = place(node);
  const others = data.neighbours[node].filter((other) => other < drawn);
  const leftwards = cx > plot.clientWidth / 2;
  part("marks").replaceChildren(
    ...others.map(place).map((end) => shape("line", { x1: cx, y1: cy, x2: end.cx, y2: end.cy })),
    ...others.map((other) => shape("circle", { ...place(other), r: 4, fill: colourOf(other) })),
    shape("circle", { class: "ring", cx, cy, r: 8, fill: colourOf(node) }),
    shape("text", { x: cx + (leftwards ? -12 : 12), y: cy - 10, "text-anchor": leftwards ? "end" : "start" }, data.ids[node]),
  );
}

function nameOf(node) {
  const id = element("bdi", {}, data.ids[node]);
  return data.types.length ? [id, element("small", {}, data.types[node])] : [id];
}

function list(nodes, total = nodes.length) {
  const entry = (node) =>
    node < drawn
      ? element("button", { onclick: () => pin(node) }, dot(colourOf(node)), ...nameOf(node))
      : element("span", { title: "Not on the map" }, element("span", { className: "dot absent" }), ...nameOf(node));
  const listed = nodes.slice(0, MOST_LISTED).map((node) => element("li", {}, entry(node)));
  const more = total - listed.length;
  return [element("ul", {}, ...listed), ...(more ? [quiet(`and ${number(more)} more`)] : [])];
}

function card(node) {
  const degree = data.degrees[node];
  const groups = data.colourings
    .map(({ name, names }) => [name, names[node]])
    .filter(([name, own]) => own && ["label", "cluster"].includes(name))
    .map(([name, own]) => element("p", {}, name === "label" ? "label " : "", element("bdi", {}, own)));
  const absent = data.neighbours[node].some((other) => other >= drawn);
  return [
    element("h2", {}, ...nameOf(node)),
    ...groups,
    element("h3", {}, `${number(degree)} ${degree === 1 ? "neighbour" : "neighbours"}`),
    ...list(data.neighbours[node], degree),
    ...(absent ? [quiet("A hollow dot is not on the map.")] : []),
  ];
}

function introduction() {
  return [
    quiet("Point at a node to see its neighbours, and click to keep it. Drag to zoom in, and double-click to zoom out."),
    element("h3", {}, "Best connected"),
    ...list([...Array(Math.min(drawn, MOST_LISTED)).keys()]),
  ];
}

function describe() {
  const node = state.hovered ?? state.pinned;
  part("card").replaceChildren(...(node === null ? introduction() : card(node)));
  mark();
}

function pin(node) {
  Object.assign(state, { pinned: node, hovered: null });
  const within = (value, [low, high]) => low <= value && value <= high;
  const { xaxis, yaxis } = plot.layout;
  if (node !== null && !(within(data.x[node], xaxis.range) && within(data.y[node], yaxis.range))) {
    Plotly.relayout(plot, { "xaxis.range": [...whole.x], "yaxis.range": [...whole.y] });
  }
  describe();
}

// Search

// The nodes with just this id, which several types may share; and the others on the map whose id holds it.
function matches(text) {
  const where = (test) => data.ids.flatMap((id, node) => (test(id, node) ? [node] : []));
  const asTyped = where((id) => id === text);
  const exact = asTyped.length ? asTyped : where((id) => id === text.trim());
  const piece = text.trim().toLowerCase();
  const partial = where((id, node) => node < drawn && !exact.includes(node) && id.toLowerCase().includes(piece));
  return { exact, partial };
}

function absence(known) {
  const sample = `this sample of ${number(drawn)} of the ${number(data.nodes)} nodes`;
  if (!data.sampled) {
    if (known) return " has no trained vector, and so is not on the map.";
    return drawn < data.nodes ? " is not among the nodes that have a trained vector." : " is not in the graph.";
  }
  return known ? ` is in the graph, but not in ${sample}.` : ` is not in ${sample}. It may still be in the graph.`;
}

// Gives the node that was found, if any.
function listMatches() {
  const text = part("search").value;
  const { exact, partial } = text ? matches(text) : { exact: [], partial: [] };
  const found = exact.find((node) => node < drawn) ?? null;
  const lines = [];
  if (text && found === null) {
    lines.push(element("p", {}, element("b", {}, element("bdi", {}, text)), absence(exact.length > 0)));
  }
  if (exact.length > 1) lines.push(quiet("Nodes with this id:"), ...list(exact));
  if (found === null && partial.length) lines.push(quiet("Ids that contain it:"), ...list(partial));
  part("found").replaceChildren(...lines);
  return found;
}

function hover(node) {
  state.hovered = node;
  describe();
}

await colour();
plot.on("plotly_hover", ({ points }) => hover(points[0].customdata));
plot.on("plotly_unhover", () => hover(null));
plot.on("plotly_click", ({ points }) => pin(points[0].customdata === state.pinned ? null : points[0].customdata));
plot.on("plotly_relayouting", () => part("marks").replaceChildren());
plot.on("plotly_relayout", mark);
plot.on("plotly_afterplot", mark);
part("search").addEventListener("input", () => pin(listMatches()));
