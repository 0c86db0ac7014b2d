// Why a row gets its prediction.
import { byId } from "./dom.js";
import { countField, keepForm, onSubmit, readOptions } from "./table-forms.js";
import { ResultView } from "./table-results.js";

export class WhyPanel {
  #form = byId("why-form");
  #result;

  constructor(whatIf) {
    const requests = {
      "explain-row": () => readOptions(byId("why-options")),
      "explain-typed": () => ({ values: whatIf.values() }),
    };
    this.#result = new ResultView("why", (job) => requests[job]?.());
    byId("why-options").append(countField("table_row", { value: 1, "aria-required": "true" }));
    onSubmit(this.#form, (job) => this.#result.renew(job));
  }

  build(_model, contents) {
    keepForm(this.#form, contents);
  }

  show(run) {
    return this.#result.show(run);
  }
}
