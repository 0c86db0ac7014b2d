// The worked example as a picture, with the numbers that are known by a given stage.
import { figure, svg } from "./dom.js";
import { say } from "./words.js";

export const STAGE = { start: 0, hidden: 1, outputs: 2, error: 3, outputDeltas: 4, hiddenDeltas: 5, gradients: 6, update: 7 };
export const LAST_STAGE = STAGE.update;

const place = (layer, unit) => [50 + 335 * layer, 110 + 200 * unit];

function link(name, weight, stage, chosen, choose) {
  const [[x1, y1], [x2, y2]] = [place(weight.layer, weight.source), place(weight.layer + 1, weight.unit)];
  const share = y1 === y2 ? 0.5 : 0.3, x = x1 + share * (x2 - x1), y = y1 + share * (y2 - y1);
  const text = stage === STAGE.gradients ? `∂E/∂${name} ${figure(weight.gradient, 3)}` : `${name}${stage === STAGE.update ? "′" : ""} = ${figure(stage === STAGE.update ? weight.new : weight.old)}`;
  const classes = `link ${weight.old < 0 ? "negative" : ""} ${name === chosen ? "chosen" : ""}`, width = 20 + 8 * text.length;
  const group = (...parts) => svg("g", { class: classes, onclick: () => choose(name) }, ...parts);
  return [
    group(svg("line", { x1, y1, x2, y2, "stroke-width": 1 + 6 * Math.min(1, Math.abs(weight.old)) })),
    group(svg("rect", { x: x - width / 2, y: y - 13, width, height: 26, rx: 13 }), svg("text", { x, y: y + 5, "data-weight": name }, text)),
  ];
}

function unit(layer, index, name, lines, active) {
  const [x, y] = place(layer, index), top = index ? y + 52 : y - 22 - 19 * lines.length;
  return svg("g", { class: active ? "active" : "" },
    svg("circle", { cx: x, cy: y, r: 30 }), svg("text", { x, y: y + 6, class: "name" }, name),
    ...lines.map((line, row) => svg("text", { x, y: top + 19 * row, class: line[0] === "δ" ? "delta" : "" }, line)));
}

export function drawDiagram(picture, trace, stage, chosen, choose) {
  const links = Object.entries(trace.weights).filter(([, weight]) => weight.source !== null).map(([name, weight]) => link(name, weight, stage, chosen, choose));
  const inputs = trace.x.map((value, index) => unit(0, index, `i${index + 1}`, [figure(value)], stage === STAGE.start));
  const units = trace.layers.flatMap((layer, depth) => layer.units.map((name, index) => {
    const [forward, backward] = depth ? [STAGE.outputs, STAGE.outputDeltas] : [STAGE.hidden, STAGE.hiddenDeltas];
    const lines = stage >= forward ? [`net ${figure(layer.net[index], 6)}`, `out ${figure(layer.out[index], 6)}`] : [];
    if (stage >= backward) lines.push(`δ ${figure(layer.delta[index], 6)}`);
    return unit(depth + 1, index, name, lines, stage === forward || stage === backward);
  }));
  const errors = trace.target.flatMap((target, index) => {
    const [x, y] = place(2, index), lines = [`${say("target")} ${figure(target)}`, ...(stage >= STAGE.error ? [`E ${figure(trace.errors[index])}`] : [])];
    return lines.map((line, row) => svg("text", { x: x + 88, y: y - 3 + 19 * row }, line));
  });
  picture.replaceChildren(...links.map(([line]) => line), ...links.map(([, label]) => label), ...inputs, ...units, ...errors);
}
