// The Step view. Every number comes from the server's trace; this only chooses which to show.
import { checkpoint, recall, remember, TAB_KEY } from "./address.js";
import { Server } from "./api.js";
import { byId, html } from "./dom.js";
import { latest, safely } from "./handlers.js";
import { typesetChain } from "./step-chain.js";
import { drawDiagram } from "./step-diagram.js";
import { StepForm } from "./step-form.js";
import { STAGE, stagesOf } from "./step-stages.js";
import { say } from "./words.js";

const DECIMALS = 9; // as textbooks print the worked example
const CLEARANCE = 6; // pixels
const MOVES = { ArrowRight: 1, ArrowLeft: -1 };
const server = new Server("api", TAB_KEY);

export async function startStep() {
  return new StepView(await server.ask("step-choices"));
}

class StepView {
  #form;
  #exercise = null; // the last that could be traced
  #trace = null;
  #stage = Number(recall().stage ?? STAGE.start);
  #chosen = null; // the weight whose chain rule is shown
  #pattern = 0; // the one in the diagram
  #refresh = latest(() => this.#fetchTrace());
  #moves = Promise.resolve();

  constructor(choices) {
    this.#form = new StepForm(choices, safely(this.#refresh));
    const move = safely((by) => this.#queueMove(by));
    byId("step-next").onclick = () => move(1);
    byId("step-back").onclick = () => move(-1);
    byId("step-reset").onclick = safely(() => this.#reset());
    byId("step").onclick = ({ target }) => {
      const name = target.closest("[data-weight]")?.dataset.weight;
      if (name) this.#show(() => (this.#chosen = name));
    };
    byId("step-weights").oninput = ({ target }) => {
      this.#chosen = target.name;
    };
    addEventListener("keydown", ({ key, target, altKey, metaKey }) => {
      const isTaken = altKey || metaKey || target.matches("input, select");
      if (key in MOVES && !isTaken && !byId("step").hidden) move(MOVES[key]);
    });
    addEventListener("resize", () => {
      if (this.#trace && !byId("step").hidden) this.#drawDiagram();
    });
  }

  async enter() {
    this.#form.rebuild();
    await this.#refresh();
  }

  /** Keys may come faster than answers. A move that fails is reported to its caller, and holds up no other. */
  #queueMove(by) {
    const move = this.#moves.then(() => this.#move(by));
    this.#moves = Promise.allSettled([move]);
    return move;
  }

  /** Past the last stage comes the next step. Nothing moves while the form has a fault. */
  async #move(by) {
    await this.#refresh();
    const stages = stagesOf(this.#trace);
    const place = stages.indexOf(this.#stage) + by;
    if (place in stages) {
      this.#stage = stages[place];
    } else if (this.#form.step + by >= 1) {
      await this.#goToStep(this.#form.step + by);
      this.#stage = by > 0 ? STAGE.start : STAGE.update;
    }
    this.#draw();
    scrollToStage();
  }

  #goToStage(stage) {
    this.#show(() => (this.#stage = stage));
    scrollToStage();
  }

  async #goToStep(number) {
    const before = this.#form.step;
    this.#form.step = number;
    try {
      await this.#refresh();
    } catch (error) {
      this.#form.step = before;
      await this.#refresh();
      throw error;
    }
  }

  async #reset() {
    checkpoint();
    this.#form.reset();
    this.#stage = STAGE.start;
    this.#chosen = null;
    await this.#refresh();
  }

  /** Makes a change to what is shown of the same trace. */
  #show(change) {
    if (byId("step").classList.contains("stale")) return;
    change();
    this.#draw();
  }

  /** While the form cannot be traced, the numbers of the last one that could are greyed out. */
  async #fetchTrace() {
    try {
      const exercise = this.#form.read();
      if (JSON.stringify(exercise) !== JSON.stringify(this.#exercise)) {
        this.#trace = await server.ask("step", exercise);
        this.#exercise = exercise;
      }
    } catch (error) {
      byId("step").classList.add("stale");
      throw error;
    }
    byId("step").classList.remove("stale");
    this.#draw();
  }

  #draw() {
    if (!this.#trace || byId("step").hidden) return;
    this.#dropWhatIsGone();
    this.#drawStages();
    this.#drawPatternChips();
    this.#drawWeights();
    this.#drawDiagram();
    this.#drawChain();
  }

  /** A smaller exercise may lack the stage, the pattern or the weight that was on show. */
  #dropWhatIsGone() {
    const { weights, layers, patterns } = this.#trace;
    if (!stagesOf(this.#trace).includes(this.#stage)) this.#stage = STAGE.start;
    if (this.#pattern >= patterns.length) this.#pattern = 0;
    // The output layer's chains are the shortest.
    const leadsToOutput = (name) => weights[name].layer === layers.length - 1;
    if (!(this.#chosen in weights)) this.#chosen = Object.keys(weights).find(leadsToOutput);
  }

  #drawStages() {
    const stageChip = (stage) => chip(say(`stage${stage}`), stage === this.#stage, () => this.#goToStage(stage));
    byId("stages").replaceChildren(...stagesOf(this.#trace).map(stageChip));
    byId("stage-text").textContent = describeStage(this.#trace, this.#stage, this.#exercise.step);
    byId("step-back").disabled = this.#stage === STAGE.start && this.#exercise.step === 1;
    const kept = this.#stage === STAGE.start ? null : String(this.#stage);
    if (kept !== (recall().stage ?? null)) remember({ stage: kept });
  }

  #drawPatternChips() {
    const choose = (row) => this.#show(() => (this.#pattern = row));
    const chips = this.#trace.patterns.map((_, row) =>
      chip(say("pattern", { number: row + 1 }), row === this.#pattern, () => choose(row)),
    );
    byId("pattern-chips").replaceChildren(...chips);
    byId("pattern-chips").hidden = chips.length === 1;
  }

  #drawWeights() {
    const { step } = this.#exercise;
    const shownFrom = (stage, value) => (this.#stage >= stage ? value.toFixed(DECIMALS).replace("-", "−") : "");
    byId("weights").classList.toggle("first-step", step === 1);
    byId("current-step").textContent = ` → ${say("at_step", { step })}`;
    for (const row of byId("step-weights").rows) {
      const name = row.cells[0].textContent;
      const weight = this.#trace.weights[name];
      if (!weight) continue; // the sizes have just been changed, and their trace is on its way
      const [, , gradientCell, updatedCell] = row.cells;
      row.classList.toggle("chosen", name === this.#chosen);
      row.querySelector(".current").textContent = shownFrom(STAGE.start, weight.old);
      gradientCell.textContent = shownFrom(STAGE.gradients, weight.gradient);
      updatedCell.textContent = shownFrom(STAGE.update, weight.new);
    }
  }

  #drawChain() {
    const chain = byId("chain");
    const equations = typesetChain(this.#trace.chains[this.#chosen], this.#pattern + 1, this.#stage);
    const reached = equations.filter((equation) => equation.matches(".reached"));
    byId("chain-title").textContent = say("chain", { name: this.#chosen });
    byId("chain-waits").hidden = reached.length === equations.length;
    chain.replaceChildren(...equations);
    chain.scrollTop = reached.at(-1)?.offsetTop ?? 0; // the newest result, if there is no room for all
  }

  #drawDiagram() {
    const pattern = this.#trace.patterns[this.#pattern];
    drawDiagram(byId("diagram"), { trace: this.#trace, pattern, stage: this.#stage, chosen: this.#chosen });
  }
}

function chip(text, isCurrent, onclick) {
  return html("button", { "aria-current": isCurrent, onclick }, text);
}

/** Brings the unit that the stage works on, or else the chosen weight's, between the two cards that stay in view. */
function scrollToStage() {
  const diagram = byId("diagram");
  const viewTop = byId("step-controls").getBoundingClientRect().bottom + CLEARANCE;
  const viewBottom = byId("chain-card").getBoundingClientRect().top - CLEARANCE;
  const isAtForm = diagram.getBoundingClientRect().bottom < viewTop;
  if (isAtForm) return;
  const unit = diagram.querySelector(".active") ?? diagram.querySelector(".unit:has(.chosen)");
  const { top, bottom } = unit.getBoundingClientRect();
  scrollBy(0, Math.min(top - viewTop, Math.max(0, bottom - viewBottom)));
}

function describeStage(trace, stage, step) {
  const errors = { error: trace.error.toFixed(DECIMALS), after: trace.error_after.toFixed(DECIMALS) };
  const sentences = [say(`about${stage}`, { step, ...errors })];
  const count = trace.patterns.length;
  if (count > 1 && [STAGE.error, STAGE.gradients].includes(stage)) {
    sentences.push(say(trace.reduction === "sum" ? "batch_is_sum" : "batch_is_mean", { count }));
  }
  if (stage === STAGE.update) sentences.push(say(trace.update_biases ? "biases_are_learned" : "biases_are_held"));
  return sentences.join(" ");
}
