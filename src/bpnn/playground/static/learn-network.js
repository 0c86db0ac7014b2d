// Drawing a network on a canvas: each unit's map, and the weights. Lengths are CSS pixels.
import { clearedPen, colour, drawMap } from "./learn-plane.js";

const INK = "#1b2433";
const QUIET_INK = "#566174";
const INPUT_NAMES = ["x₁", "x₂"];
const NAMES_WIDTH = 18;
const PADDING = 3;
const LARGEST_TILE = 56;
const TILE_SHARE = 0.55; // of the way from one layer to the next, so that the weights have the rest
const REACH = 7; // the width within which the pointer is on a weight

/** `pointer` is a point on the canvas, or null. Returns the `tile` of the unit or the `link` that is under it. */
export function drawNetwork(canvas, picture, pointer) {
  const pen = clearedPen(canvas);
  const tileAt = layOut(picture.units, canvas.clientWidth, canvas.clientHeight);
  const tiles = picture.units.flatMap((maps, layer) => maps.map((map, unit) => ({ map, ...tileAt(layer, unit) })));
  const links = picture.weights.flatMap((matrix, layer) => linksOf(matrix, layer, tileAt));
  const tile = pointer && tiles.find((square) => contains(square, pointer));
  const link = pointer && !tile && links.findLast(({ path }) => touches(pen, path, pointer));

  for (const one of links) drawLink(pen, one, one === link);
  for (const one of tiles) drawMap(pen, one.map, one);
  if (tile) outline(pen, tile);
  nameInputs(pen, tileAt);
  return { tile, link };
}

/** A function that gives a unit's square. After the last layer comes the output unit, just off the right edge. */
function layOut(layers, width, height) {
  const tallest = Math.max(...layers.map((maps) => maps.length));
  const span = (width - NAMES_WIDTH) / layers.length;
  const size = Math.min(LARGEST_TILE, TILE_SHARE * span, height / tallest - PADDING);
  return (layer, unit) => {
    const count = layers[layer]?.length ?? 1;
    const pitch = Math.min(1.6 * size + 12, height / count);
    const middle = height / 2 + (unit - (count - 1) / 2) * pitch;
    return { layer, unit, size, x: NAMES_WIDTH + span * layer, y: middle - size / 2 };
  };
}

function linksOf(matrix, layer, tileAt) {
  return matrix.flatMap((row, source) =>
    row.map((weight, unit) => ({ weight, path: pathBetween(tileAt(layer, source), tileAt(layer + 1, unit)) })),
  );
}

function pathBetween(source, unit) {
  const from = { x: source.x + source.size, y: source.y + source.size / 2 };
  const to = { x: unit.x, y: unit.y + unit.size / 2 };
  const halfway = (from.x + to.x) / 2;
  const path = new Path2D();
  path.moveTo(from.x, from.y);
  path.bezierCurveTo(halfway, from.y, halfway, to.y, to.x, to.y);
  return path;
}

function contains({ x, y, size }, point) {
  return point.x >= x && point.x <= x + size && point.y >= y && point.y <= y + size;
}

/** The canvas wants the point in its own pixels, though the path is in CSS pixels. */
function touches(pen, path, { x, y }) {
  pen.lineWidth = REACH;
  return pen.isPointInStroke(path, x * devicePixelRatio, y * devicePixelRatio);
}

function drawLink(pen, { weight, path }, isPointedAt) {
  pen.strokeStyle = isPointedAt ? INK : colour(Math.sign(weight), 0.6);
  pen.lineWidth = 0.2 + 4 * Math.tanh(Math.abs(weight) / 3.5); // which levels off for huge weights
  pen.stroke(path);
}

function outline(pen, { x, y, size }) {
  pen.strokeStyle = INK;
  pen.lineWidth = 2.5;
  pen.strokeRect(x, y, size, size);
}

function nameInputs(pen, tileAt) {
  pen.font = `12px ${getComputedStyle(pen.canvas).fontFamily}`;
  pen.fillStyle = QUIET_INK;
  pen.textBaseline = "middle";
  for (const [unit, name] of INPUT_NAMES.entries()) {
    const { y, size } = tileAt(0, unit);
    pen.fillText(name, 0, y + size / 2);
  }
}
