// The forecast form, and its result.
import { byId } from "./dom.js";
import { safely } from "./handlers.js";
import { upload } from "./table-api.js";
import { announceChange } from "./table-changes.js";
import * as forms from "./table-forms.js";
import { ResultView } from "./table-results.js";
import { state } from "./table-state.js";
import { say } from "./words.js";

const PLACES = { "forecast-options": ["horizon", "time", "group"] };

export class ForecastPanel {
  #form = byId("forecast-form");
  #result = new ResultView("forecast", () => this.#request());
  #filePanel;

  constructor(fields, filePanel) {
    this.#filePanel = filePanel;
    forms.placeFields(fields, PLACES, "more-forecast-options");
    forms.onSubmit(this.#form, () => this.#forecast());
    forms.onFile(byId("future-file"), async (picker) => this.#setFuture(await upload(picker)));
    byId("drop-future").onclick = safely(() => this.#setFuture(null));
  }

  /** Follows the file panel. */
  update() {
    const { columns, targets } = this.#filePanel;
    const { forecast, future } = state.setup;
    forms.offerColumns(this.#form, columns.filter(({ role }) => role !== "target"));
    forms.keepForm(this.#form, forecast);
    byId("forecast").textContent = say("table_forecast_of", { names: targets.join(", ") || "…" });
    byId("drop-future").hidden = !future;
    byId("drop-future").textContent = say("table_remove_file", { name: future?.name });
  }

  show() {
    return this.#result.show();
  }

  #setFuture(file) {
    state.setup.future = file;
    this.update();
    announceChange();
  }

  #request() {
    return { ...this.#filePanel.request(), options: forms.readOptions(this.#form), future: state.setup.future?.key };
  }

  async #forecast() {
    await this.#filePanel.settled();
    await this.#result.renew("forecast");
  }
}
