// The Your table view: a file, and then either models of it or a forecast. This joins the panels.
import { byId } from "./dom.js";
import { latest } from "./handlers.js";
import { ask, upload } from "./table-api.js";
import { announceChange } from "./table-changes.js";
import { FilePanel } from "./table-file.js";
import { ForecastPanel } from "./table-forecast.js";
import { onFile } from "./table-forms.js";
import { ModelCard } from "./table-model.js";
import { RunList } from "./table-runs.js";
import { Tabs } from "./table-tabs.js";
import { TrainingPanel } from "./table-train.js";

export async function startTable() {
  return new TableView(await ask("choices"));
}

class TableView {
  #showResults = latest(() => this.#fetchResults());
  #purpose = new Tabs("purposes", this.#showResults);
  #runs = new RunList(this.#showResults);
  #file;
  #forecast;
  #training;
  #model;

  constructor(choices) {
    this.#file = new FilePanel(choices.reading, () => this.#followFile());
    this.#forecast = new ForecastPanel(choices.forecast, this.#file);
    this.#training = new TrainingPanel(choices.training, this.#file, (answer) => this.#showNewRun(answer));
    this.#model = new ModelCard(choices, this.#file, this.#training);
    onFile(byId("file"), (picker) => this.#open(picker));
  }

  /** The language may have changed, so what the server worded is fetched again. */
  async enter() {
    await Promise.all([this.#file.show(), this.#runs.refresh()]);
    await this.#showResults();
  }

  /** A model's file becomes a run. */
  async #open(picker) {
    const answer = await upload(picker, { models: true });
    if (answer.run) return this.#showNewRun(answer);
    await this.#file.open(answer);
    await this.#runs.refresh(); // the server may have been restarted
    await this.#showResults();
  }

  #followFile() {
    this.#training.update();
    this.#forecast.update();
    announceChange();
  }

  async #showNewRun(answer) {
    this.#purpose.select("train-form");
    await this.#runs.add(answer);
    await this.#showResults();
    if (this.#runs.current.key === answer.run) byId("model").scrollIntoView();
  }

  async #fetchResults() {
    const isForecast = this.#purpose.current === "forecast-form";
    byId("forecast-result").hidden = !isForecast;
    byId("run-list").hidden = isForecast;
    await this.#model.show(isForecast ? undefined : this.#runs.current);
    if (isForecast) await this.#forecast.show();
  }
}
