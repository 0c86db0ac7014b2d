// What the rivals' scores add up to. A rival is its settings and { side, state, picture, scores, newRates }.
// It has a score for each epoch, and `newRates` maps an epoch to the rate that was typed after it.
import { html } from "./dom.js";
import { language, say } from "./words.js";

const ERROR_DIGITS = 3;
const SMALLEST_PLAIN_ERROR = 1e-4;
const SHORT_OF_GOAL = { running: "short_running", converged: "short_converged", exhausted: "short_exhausted" };

export function epochOf({ scores }) {
  return scores.length - 1;
}

/** The first epoch at which the training error was down to the goal, or Infinity. */
export function finishOf({ scores }, goal) {
  const epoch = scores.findIndex(({ train }) => train <= goal);
  return epoch < 0 ? Infinity : epoch;
}

export function writeEpoch(epoch) {
  return epoch.toLocaleString(language());
}

export function writeError(error) {
  const isPlain = error >= SMALLEST_PLAIN_ERROR || error === 0;
  return isPlain ? error.toPrecision(ERROR_DIGITS) : error.toExponential(ERROR_DIGITS - 1).replace("-", "−");
}

export function writeErrors({ train, test }) {
  return { train: writeError(train), test: writeError(test) };
}

/** Who won, and a line on each rival. Until there is news, it is the goal. */
export function verdict(rivals, goal) {
  const finishes = rivals.map((rival) => finishOf(rival, goal));
  const hasNews = finishes.some(Number.isFinite) || rivals.some(({ state }) => state !== "running");
  if (!hasNews) return [html("span", { class: "quiet" }, say("aiming", { goal }))];
  const lines = rivals.map((rival, place) => html("span", { class: classOf(rival) }, outcome(rival, finishes[place])));
  return rivals.length > 1 ? [headline(rivals, finishes, goal), ...lines] : lines;
}

export function classOf({ side }) {
  return side.toLowerCase();
}

/** Rivals train in step, so the first to finish has won. */
function headline(rivals, finishes, goal) {
  const first = Math.min(...finishes);
  if (first === Infinity) {
    const isOpen = rivals.some(({ state }) => state === "running");
    return isOpen ? html("span", { class: "quiet" }, say("aiming", { goal })) : html("strong", {}, say("no_winner"));
  }
  if (finishes.every((epoch) => epoch === first)) return html("strong", {}, say("tie"));
  const winner = rivals[finishes.indexOf(first)];
  return html("strong", { class: classOf(winner) }, say("wins", { name: titleOf(winner) }));
}

export function titleOf({ side, solver, loss }) {
  return `${side} (${solver}, ${say(loss)})`;
}

function outcome(rival, finish) {
  const name = rival.side;
  const epoch = writeEpoch(epochOf(rival));
  const sentences = [];
  if (finish < Infinity) sentences.push(say("reached", { name, epoch: writeEpoch(finish) }));
  if (rival.state === "diverged") sentences.push(say("has_diverged", { name, epoch }));
  return sentences.join(" ") || say(SHORT_OF_GOAL[rival.state], { name, epoch });
}
