// Where the diagram's parts go, in CSS pixels.
// The layers run from left to right if they fit, and otherwise from top to bottom.

export const CARD = { width: 132, heading: 24, line: 19, padding: 7 };
const MARGIN = 2; // for the cards' outlines
const LAYER_GAP = 44; // the least, for the weights' lines
const UNIT_GAP = 12; // between two cards, one above the other
const WIDEST_PITCH = 190; // between two cards side by side

/**
 * `layers` has each layer's number of `units` and of `lines` in a card, and the `outLine` that holds a unit's output.
 * The result has the size; `card(layer, unit)`, a box; and `ends(weight)`, the points that its line joins.
 */
export function layOut(layers, room) {
  const needed = layers.length * CARD.width + (layers.length - 1) * LAYER_GAP + 2 * MARGIN;
  return room >= needed ? leftToRight(layers, room) : topToBottom(layers, room);
}

/** How far down a card's line begins. */
export function topOfLine(card, line) {
  return card.y + CARD.heading + CARD.line * line;
}

function leftToRight(layers, width) {
  const pitchOf = (layer) => cardHeight(layer) + UNIT_GAP;
  const height = Math.max(...layers.map((layer) => layer.units * pitchOf(layer))) - UNIT_GAP + 2 * MARGIN;
  const span = (width - CARD.width - 2 * MARGIN) / (layers.length - 1);

  function card(layer, unit) {
    const tall = cardHeight(layers[layer]);
    const pitch = (height + UNIT_GAP - 2 * MARGIN) / layers[layer].units;
    const middle = height / 2 + pitch * fromMiddle(layers[layer], unit);
    return { x: MARGIN + span * layer, y: middle - tall / 2, width: CARD.width, height: tall };
  }

  /** From a unit's output to the weight that multiplies it. A card lists its weights first. */
  function ends({ layer, source, unit }) {
    const left = card(layer, source);
    const right = card(layer + 1, unit);
    const from = { x: left.x + left.width, y: topOfLine(left, layers[layer].outLine + 0.5) };
    return { from, to: { x: right.x, y: topOfLine(right, source + 0.5) } };
  }

  return { width, height, card, ends };
}

function topToBottom(layers, room) {
  const widest = Math.max(...layers.map(({ units }) => units));
  const width = Math.max(room, widest * (CARD.width + 2 * MARGIN));
  const pitch = Math.min(WIDEST_PITCH, width / widest);
  const tops = [MARGIN];
  for (const layer of layers) tops.push(tops.at(-1) + cardHeight(layer) + LAYER_GAP);

  function card(layer, unit) {
    const middle = width / 2 + pitch * fromMiddle(layers[layer], unit);
    return { x: middle - CARD.width / 2, y: tops[layer], width: CARD.width, height: cardHeight(layers[layer]) };
  }

  function ends({ layer, source, unit }) {
    const above = card(layer, source);
    const below = card(layer + 1, unit);
    const from = { x: above.x + CARD.width / 2, y: above.y + above.height };
    return { from, to: { x: below.x + CARD.width / 2, y: below.y } };
  }

  return { width, height: tops.at(-1) - LAYER_GAP + MARGIN, card, ends };
}

function cardHeight({ lines }) {
  return CARD.heading + CARD.line * lines + CARD.padding / 2;
}

function fromMiddle({ units }, unit) {
  return unit - (units - 1) / 2;
}
