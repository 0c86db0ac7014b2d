// The training form.
import { byId, wordOption } from "./dom.js";
import { plain } from "./numbers.js";
import * as forms from "./table-forms.js";
import { runJob } from "./table-job.js";
import { store, stored } from "./table-store.js";
import { say } from "./words.js";

const ALWAYS_SHOWN = ["task", "effort", "compact"];
const TRANSLATED = ["regression", "classification", "normal", "fast", "best"];

export class TrainingPanel {
  #form = byId("train-form");
  #filePanel;
  #onTrained;

  /** `onTrained(answer)` hears of each new run. */
  constructor(choices, filePanel, onTrained) {
    this.#filePanel = filePanel;
    this.#onTrained = onTrained;
    for (const option of choices.training) {
      byId(ALWAYS_SHOWN.includes(option.name) ? "train-options" : "more-train-options").append(fieldOf(option));
    }
    forms.onSubmit(this.#form, () => this.#trainAsFilledIn());
  }

  /** Follows the file panel. Each file has its own options. */
  update() {
    const { file, columnNames, targets } = this.#filePanel;
    forms.offerColumns(this.#form.querySelector("[name=group]"), columnNames);
    forms.keepForm(this.#form, `training.${file.key}`);
    byId("train").textContent = say("train", { names: targets.join(", ") || "…" });
  }

  /** Puts a run's file and settings back in the forms. */
  async restore(run) {
    const { setup, contents } = stored(`run.${run}`);
    store(`training.${setup.file.key}`, contents);
    await this.#filePanel.switchTo(setup);
  }

  /** As a run was trained, but for what makes the model compact. */
  async trainCompact(run) {
    const { setup, contents, request } = stored(`run.${run}`);
    const changes = { compact: true, hidden: "", solver: "" };
    const { hidden, solver, ...others } = request.training;
    await this.#train({
      setup,
      contents: [...new Map([...contents, ...Object.entries(changes)])],
      request: { ...request, training: { ...others, compact: true } },
    });
  }

  async #trainAsFilledIn() {
    const request = await this.#filePanel.request();
    request.training = { target: this.#filePanel.targets, ...forms.readOptions(this.#form) };
    request.training.hidden &&= plain(request.training.hidden);
    await this.#train({ setup: this.#filePanel.setup, contents: forms.formContents(this.#form), request });
  }

  async #train(recipe) {
    const answer = await runJob("train", recipe.request);
    if (answer.dropped) return;
    store(`run.${answer.run}`, recipe);
    await this.#onTrained(answer);
  }
}

/** The control for an option, as the server declares it. */
function fieldOf({ name, widget, default: usual, example, menu }) {
  const key = `table_${name}`;
  if (widget === "tick") return forms.checkField(key);
  if (widget === "menu" || widget === "columns") {
    const others = menu.filter((choice) => choice !== usual);
    const choices = others.map((choice) => (TRANSLATED.includes(choice) ? wordOption(choice) : choice));
    return forms.menuField(key, [usual === null ? forms.automatic() : wordOption(usual, ""), ...choices]);
  }
  const typedField = { text: forms.textField, number: forms.numberField, count: forms.countField }[widget];
  return typedField(key, { placeholder: example || null });
}
