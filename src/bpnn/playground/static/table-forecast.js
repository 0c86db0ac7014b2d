// The forecast form, and its result.
import { byId, wordOption } from "./dom.js";
import { safely } from "./handlers.js";
import { upload } from "./table-api.js";
import * as forms from "./table-forms.js";
import { ResultView } from "./table-results.js";
import { store, stored } from "./table-store.js";
import { say } from "./words.js";

export class ForecastPanel {
  #form = byId("forecast-form");
  #result = new ResultView("forecast");
  #filePanel;

  constructor(filePanel) {
    this.#filePanel = filePanel;
    byId("forecast-options").append(...usualFields());
    byId("more-forecast-options").append(...furtherFields());
    forms.onSubmit(this.#form, () => this.#forecast());
    forms.onFile(byId("future-file"), async (picker) => this.#setFuture(await upload(picker)));
    byId("drop-future").onclick = safely(() => this.#setFuture(null));
  }

  /** Follows the file panel. Each file has its own options. */
  update() {
    const { file, columnNames, targets } = this.#filePanel;
    for (const menu of byId("forecast-options").querySelectorAll("select")) forms.offerColumns(menu, columnNames);
    forms.keepForm(this.#form, `forecast.${file.key}`);
    byId("forecast").textContent = say("table_forecast_of", { names: targets.join(", ") || "…" });
    byId("drop-future").hidden = !this.#future;
    byId("drop-future").textContent = say("table_remove_file", { name: this.#future?.name });
  }

  show() {
    return this.#result.show();
  }

  get #future() {
    return stored(`future.${this.#filePanel.file.key}`);
  }

  #setFuture(file) {
    store(`future.${this.#filePanel.file.key}`, file);
    this.update();
  }

  async #forecast() {
    const request = await this.#filePanel.request();
    await this.#result.renew("forecast", () => {
      const { group, second_group: second, ...others } = forms.readOptions(this.#form);
      const forecast = { ...others, target: this.#filePanel.targets, group: [group, second].filter(Boolean) };
      return { ...request, forecast, future: this.#future?.key };
    });
    byId("forecast-result").scrollIntoView();
  }
}

function usualFields() {
  return [
    forms.countField("table_horizon", { value: 12, "aria-required": "true" }),
    forms.menuField("table_time", [forms.automatic()]),
    forms.menuField("table_group", [forms.automatic()]),
    forms.menuField("table_second_group", [wordOption("table_nothing", "")]),
  ];
}

function wordMenu(key, words) {
  const choices = words.map((word) => wordOption(word, word.replace("table_", "")));
  return forms.menuField(key, [forms.automatic(), ...choices]);
}

function furtherFields() {
  return [
    wordMenu("table_aggregate", ["table_sum", "table_mean"]),
    wordMenu("table_every", ["table_day", "table_week", "table_month"]),
    wordMenu("table_absent", ["table_zero", "table_gap"]),
    forms.textField("table_season", { placeholder: "24,168" }),
    forms.numberField("table_coverage", { placeholder: "0.9" }),
    forms.checkField("table_log"),
  ];
}
