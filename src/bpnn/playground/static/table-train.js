// The training form, with the table's structure and its overrides.
import { byId, html } from "./dom.js";
import { latest, textOf } from "./handlers.js";
import { plain } from "./numbers.js";
import { askQuietly } from "./table-api.js";
import { isOutdated } from "./table-changes.js";
import * as forms from "./table-forms.js";
import { runJob } from "./table-job.js";
import { state } from "./table-state.js";
import { language, say } from "./words.js";

// Where each option stands. Any other is among the further ones.
const PLACES = {
  "train-options": ["task", "effort", "compact", "dynamic"],
  "lag-options": ["input_lags", "feedback_lags"],
  "structure-options": ["group", "time", "keep_outliers"],
};
const OF_ONE_NETWORK = ["hidden", "solver"];

export class TrainingPanel {
  #form = byId("train-form");
  #showStructure = latest(() => this.#fetchStructure());
  #structureShown;
  #filePanel;
  #onTrained;

  /** `onTrained(answer)` hears of each new run. */
  constructor(fields, filePanel, onTrained) {
    this.#filePanel = filePanel;
    this.#onTrained = onTrained;
    forms.placeFields(fields, PLACES, "more-train-options");
    this.#form.addEventListener("change", () => this.#followForm());
    forms.onSubmit(this.#form, () => this.#trainAsFilledIn());
  }

  /** Follows the file panel. */
  update() {
    const { columns, targets } = this.#filePanel;
    const others = columns.filter(({ role }) => role !== "target");
    forms.offerColumns(byId("structure-options"), others);
    forms.offerColumns(byId("more-train-options"), others.filter(({ role, numeric }) => role === "input" && numeric));
    forms.keepForm(this.#form, state.setup.training);
    byId("train").textContent = say("train", { names: targets.join(", ") || "…" });
    this.#followForm();
  }

  /** Whether the forms have moved on since they made this run. */
  hasMovedOnFrom(run) {
    return run in state.recipes && isOutdated(state.recipes[run].request, () => this.#request());
  }

  /** Puts a run's file and settings back in the forms. */
  async restore(run) {
    await this.#filePanel.switchTo(structuredClone(state.recipes[run].setup));
  }

  /** As a run was trained, but for what makes the model compact. */
  async trainCompact(run) {
    const recipe = structuredClone(state.recipes[run]);
    for (const options of [recipe.setup.training, recipe.request.options]) {
      for (const name of OF_ONE_NETWORK) delete options[name];
      options.compact = true;
    }
    await this.#train(recipe);
  }

  #request() {
    const options = forms.readOptions(this.#form);
    for (const name of ["hidden", ...PLACES["lag-options"]]) options[name] &&= plain(options[name]);
    return { ...this.#filePanel.request(), options };
  }

  async #trainAsFilledIn() {
    await this.#filePanel.settled();
    await this.#train({ setup: structuredClone(state.setup), request: this.#request() });
  }

  async #train(recipe) {
    const answer = await runJob("train", recipe.request);
    if (answer.dropped) return;
    state.recipes[answer.run] = recipe;
    await this.#onTrained(answer);
  }

  #followForm() {
    const isDynamic = this.#form.elements.dynamic.checked;
    byId("lag-options").hidden = !isDynamic;
    byId("structure-notes").hidden = isDynamic; // a dynamic model has its own rules, and its result states them
    if (!isDynamic) this.#showStructure();
  }

  /** What is wrong is said in place of the findings, and holds nothing else up. */
  async #fetchStructure() {
    const list = byId("structure-notes");
    try {
      const options = forms.readOptions(byId("structure-options"));
      options.task = this.#form.elements.task.value || undefined;
      const request = { ...this.#filePanel.request(), options };
      const wanted = JSON.stringify([request, language()]);
      if (wanted === this.#structureShown) return;
      list.replaceChildren(html("li", {}, say("table_looking")));
      const notes = await askQuietly("structure", request);
      if (notes.length === 0) notes.push(say("table_plain_rows"));
      list.replaceChildren(...notes.map((note) => html("li", {}, note)));
      this.#structureShown = wanted;
    } catch (error) {
      list.replaceChildren(html("li", { class: "problem" }, textOf(error)));
      this.#structureShown = undefined;
    }
  }
}
