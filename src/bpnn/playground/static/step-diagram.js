// The exercise as a picture, with the numbers that are known by a given stage. A unit's card lists its weights.
// A scene is { trace, pattern, stage, chosen }, where `chosen` names the weight to mark.
import { figure, svg } from "./dom.js";
import { CARD, layOut, topOfLine } from "./step-layout.js";
import { STAGE } from "./step-stages.js";
import { say } from "./words.js";

const UNIT_DIGITS = 5;
const GRADIENT_DIGITS = 3;
const LONGEST_FIGURE = 9; // letters
const SMALLEST_SCALE = 0.85; // at which a phone has room for three units abreast; a wider picture scrolls

export function drawDiagram(picture, scene) {
  const cards = [inputCards(scene), ...scene.trace.layers.map((_, layer) => unitCards(scene, layer))];
  const weights = scene.trace.layers.flatMap((_, layer) => linksInto(scene, layer).filter((link) => !isBias(link)));
  const layers = cards.map((ofLayer) => ({
    units: ofLayer.length,
    lines: ofLayer[0].lines.length,
    outLine: ofLayer[0].lines.findIndex(({ symbol }) => symbol === "out"),
  }));
  const layout = layOut(layers, picture.parentElement.clientWidth);
  picture.setAttribute("viewBox", `0 0 ${layout.width} ${layout.height}`);
  picture.style.minWidth = `${SMALLEST_SCALE * layout.width}px`;
  picture.replaceChildren(
    ...weights.map((weight) => weightLine(weight, layout)),
    ...cards.flatMap((ofLayer, layer) => ofLayer.map((card, unit) => drawCard(card, layout.card(layer, unit)))),
  );
}

function linksInto({ trace, chosen }, layer) {
  const links = Object.entries(trace.weights).map(([name, link]) => ({ ...link, name, isChosen: name === chosen }));
  return links.filter((link) => link.layer === layer);
}

function isBias({ source }) {
  return source === null;
}

function linkGroup({ name, old, isChosen }, ...children) {
  const group = svg("g", { class: "link", "data-weight": name }, ...children);
  group.classList.toggle("negative", old < 0);
  group.classList.toggle("chosen", isChosen);
  return group;
}

function weightLine(weight, layout) {
  const { from, to } = layout.ends(weight);
  const strength = Math.min(1, Math.abs(weight.old));
  const line = svg("line", { x1: from.x, y1: from.y, x2: to.x, y2: to.y, "stroke-width": 1.5 + 5 * strength });
  return linkGroup(weight, svg("title", {}, weight.name), line);
}

/** A weight's or a bias's line in its card. */
function describeLink(link, { trace, stage }) {
  const symbol = isBias(link) ? "b" : link.name;
  const moves = trace.update_biases || !isBias(link);
  if (moves && stage === STAGE.update) return { link, symbol: `${symbol}′`, text: fitted(link.new) };
  if (moves && stage === STAGE.gradients) {
    return { link, symbol: `∂E/∂${symbol}`, text: fitted(link.gradient, GRADIENT_DIGITS) };
  }
  return { link, symbol, text: fitted(link.old) };
}

/** A long run of zeros gives way to an exponent. */
function fitted(value, digits = UNIT_DIGITS) {
  const text = figure(value, digits);
  return text.length <= LONGEST_FIGURE ? text : value.toExponential(GRADIENT_DIGITS - 1).replaceAll("-", "−");
}

function inputCards({ pattern, stage }) {
  return pattern.x.map((value, unit) => ({
    name: `i${unit + 1}`,
    role: say("input"),
    active: stage === STAGE.start,
    lines: [{ symbol: "out", text: fitted(value) }],
  }));
}

function unitCards(scene, layer) {
  const { trace, pattern, stage } = scene;
  const isOutput = layer === trace.layers.length - 1;
  const forward = isOutput ? STAGE.outputs : STAGE.hidden;
  const backward = isOutput ? STAGE.outputDeltas : STAGE.hiddenDeltas;
  const active = stage === forward || stage === backward || (isOutput && stage === STAGE.error);
  const { net, out, delta } = pattern.layers[layer];
  const links = linksInto(scene, layer);
  return trace.layers[layer].units.map((name, unit) => {
    const line = (symbol, values, known) => ({ symbol, text: stage >= known ? fitted(values[unit]) : "…" });
    const lines = links.filter((link) => link.unit === unit).map((link) => describeLink(link, scene));
    lines.push(line("net", net, forward), line("out", out, forward));
    if (isOutput) lines.push(line(say("target"), pattern.target, STAGE.start), line("E", pattern.errors, STAGE.error));
    lines.push(line("δ", delta, backward));
    return { name, role: trace.layers[layer].activation, active, lines };
  });
}

function drawCard({ name, role, active, lines }, box) {
  const headingY = box.y + CARD.heading / 2 + 1;
  return svg(
    "g",
    { class: active ? "unit active" : "unit" },
    svg("rect", { ...box, rx: 9 }),
    svg("text", { x: box.x + CARD.padding, y: headingY, class: "name" }, name),
    svg("text", { x: box.x + box.width - CARD.padding, y: headingY, class: "role" }, role),
    ...lines.map((line, row) => cardLine(line, box, topOfLine(box, row))),
  );
}

function cardLine({ symbol, text, link }, { x, width }, top) {
  const y = top + CARD.line / 2;
  const texts = [
    svg("text", { x: x + CARD.padding, y, class: "symbol" }, symbol),
    svg("text", { x: x + width - CARD.padding, y, class: symbol === "δ" ? "number delta" : "number" }, text),
  ];
  if (!link) return svg("g", {}, ...texts);
  const button = svg("rect", { x: x + 3, y: top + 1, width: width - 6, height: CARD.line - 2, rx: 4 });
  return linkGroup(link, button, ...texts);
}
