// The rivals' errors at every epoch, with a readout under the pointer.
// Both axes are logarithmic, so that a win in 40 epochs can still be seen after 4,000.
import { byId, figure, svg } from "./dom.js";
import { classOf, epochOf, finishOf, writeEpoch, writeErrors } from "./learn-race.js";
import { clamp } from "./numbers.js";
import { say } from "./words.js";

const MARGIN = { left: 44, right: 20, top: 8, bottom: 18 };
const FEWEST_EPOCHS = 100; // so that the axis stands still in the first frames
const LOWEST_POWER = -12; // below it, errors are rounding
const MOST_ERROR_TICKS = 5;
const LOWEST_PLAIN_POWER = -4;

export class Curves {
  #picture = byId("curves");
  #race = null;
  #pointer = null; // how far it is from the left

  constructor() {
    const pointAt = (pointer) => {
      this.#pointer = pointer;
      if (this.#race) this.draw(this.#race);
    };
    const follow = ({ clientX }) => pointAt(clientX - this.#picture.getBoundingClientRect().left);
    this.#picture.onpointermove = follow;
    this.#picture.onclick = follow; // a tap
    this.#picture.onpointerleave = () => pointAt(null);
  }

  draw(race) {
    this.#race = race;
    const { rivals, goal } = race;
    const axes = fitAxes(race, this.#picture.getBoundingClientRect());
    this.#picture.replaceChildren(
      ...errorTicks(axes),
      ...epochTicks(axes),
      goalLine(axes, goal),
      ...rivals.map((rival) => bothCurves(axes, rival)),
      ...rivals.flatMap((rival) => rateMarks(axes, rival)),
      ...rivals.flatMap((rival) => finishMark(axes, rival, goal)),
    );
    if (this.#pointer === null) byId("readout").textContent = say("curve_key");
    else this.#readOut(axes, rivals);
  }

  #readOut(axes, rivals) {
    const epoch = clamp(axes.epochAt(this.#pointer), 0, Math.max(...rivals.map(epochOf)));
    const present = rivals.filter((rival) => epoch <= epochOf(rival));
    const lines = present.map(({ side, scores }) => say("readout", { side, ...writeErrors(scores[epoch]) }));
    byId("readout").textContent = [say("at_epoch", { epoch: writeEpoch(epoch) }), ...lines].join(" · ");
    this.#picture.append(upright(axes, epoch, "cursor"));
  }
}

/** How far the axes reach; `x` and `y`, which place an epoch and an error; and `epochAt`, which undoes `x`. */
function fitAxes({ rivals, goal }, { width, height }) {
  const lastEpoch = Math.max(FEWEST_EPOCHS, ...rivals.map(epochOf));
  const lower = (least, { train, test }) => Math.min(least, train, test);
  const leastError = Math.min(...rivals.map(({ scores }) => scores.reduce(lower, goal / 2)));
  const lowestPower = clamp(Math.floor(Math.log10(leastError)), LOWEST_POWER, -1);
  const stretch = (width - MARGIN.left - MARGIN.right) / Math.log1p(lastEpoch);
  const down = height - MARGIN.top - MARGIN.bottom;
  return {
    lastEpoch,
    lowestPower,
    x: (epoch) => MARGIN.left + stretch * Math.log1p(epoch),
    y: (error) => MARGIN.top + down * Math.min(1, Math.log10(error) / lowestPower),
    epochAt: (x) => Math.round(Math.expm1((x - MARGIN.left) / stretch)),
  };
}

function level({ x, y, lastEpoch }, error, kind) {
  return svg("line", { x1: x(0), x2: x(lastEpoch), y1: y(error), y2: y(error), class: kind });
}

function upright({ x, y }, epoch, kind) {
  return svg("line", { x1: x(epoch), x2: x(epoch), y1: y(1), y2: y(0), class: kind });
}

function errorTicks(axes) {
  const ticks = [];
  for (let power = 0; power >= axes.lowestPower; power -= Math.ceil(-axes.lowestPower / MOST_ERROR_TICKS)) {
    const error = 10 ** power;
    const text = power >= LOWEST_PLAIN_POWER ? error.toFixed(-power) : `1e−${-power}`;
    ticks.push(level(axes, error, "grid"), svg("text", { x: axes.x(0) - 5, y: axes.y(error), class: "error" }, text));
  }
  return ticks;
}

function epochTicks(axes) {
  const ticks = [];
  for (let epoch = 0; epoch <= axes.lastEpoch; epoch = Math.max(1, 10 * epoch)) {
    ticks.push(upright(axes, epoch, "grid"), svg("text", { x: axes.x(epoch), y: axes.y(0) + 11 }, writeEpoch(epoch)));
  }
  return ticks;
}

function goalLine(axes, goal) {
  const label = svg("text", { x: axes.x(0) + 4, y: axes.y(goal) - 8 }, say("goal"));
  return svg("g", { class: "goal" }, level(axes, goal, null), label);
}

function bothCurves(axes, rival) {
  return svg("g", { class: classOf(rival) }, curve(axes, rival, "test"), curve(axes, rival, "train"));
}

/** Of the epochs that share a column of pixels, the highest and the lowest are drawn, so that no spike is lost. */
function curve({ x, y, epochAt }, { scores }, part) {
  const points = [];
  let first = 0;
  while (first < scores.length) {
    const next = Math.max(first + 1, epochAt(x(first) + 1));
    const errors = scores.slice(first, next).map((score) => score[part]);
    points.push(x(first), y(Math.max(...errors)), x(first), y(Math.min(...errors)));
    first = next;
  }
  return svg("polyline", { class: part, points: points.map((length) => length.toFixed(1)).join(" ") });
}

/** A dot at each change of the rate. Only the last has a label, since a logarithmic axis crowds them together. */
function rateMarks({ x, y }, rival) {
  const changes = [...rival.newRates].map(([epoch, rate]) => ({ rate, x: x(epoch), y: y(rival.scores[epoch].train) }));
  const last = changes.at(-1);
  if (!last) return [];
  const dots = changes.map((change) => svg("circle", { cx: change.x, cy: change.y, r: 3.5 }));
  const label = svg("text", { x: last.x - 8, y: last.y + 12 }, `η = ${figure(last.rate)}`);
  return [svg("g", { class: `new-rate ${classOf(rival)}` }, ...dots, label)];
}

/** The first rival's number goes above its mark, and the second one's below. */
function finishMark({ x, y }, rival, goal) {
  const epoch = finishOf(rival, goal);
  if (epoch === Infinity) return [];
  const dot = svg("circle", { cx: x(epoch), cy: y(goal), r: 5 });
  const label = svg("text", { x: x(epoch), y: y(goal) + (rival.side === "A" ? -13 : 13) }, writeEpoch(epoch));
  return [svg("g", { class: `finish ${classOf(rival)}` }, dot, label)];
}
