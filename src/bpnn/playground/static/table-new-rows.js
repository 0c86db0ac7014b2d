// A second file: its predictions, or the model's scores on it. Every run is offered the same file.
import { byId } from "./dom.js";
import { safely } from "./handlers.js";
import { ask, upload } from "./table-api.js";
import { announceChange } from "./table-changes.js";
import { onFile } from "./table-forms.js";
import { ReadingControls } from "./table-reading.js";
import { ResultView } from "./table-results.js";
import { state } from "./table-state.js";

export class NewRowsPanel {
  #result = new ResultView("new-rows", () => this.#request());
  #reading;
  #run;

  constructor(readingFields) {
    this.#reading = new ReadingControls(byId("second-reading"), readingFields, () => this.#predict());
    onFile(byId("second-file"), (picker) => this.#open(picker));
    byId("predict").onclick = safely(() => this.#predict());
    byId("score").onclick = safely(() => this.#result.renew("score"));
  }

  async show(run) {
    this.#run = run;
    this.#draw();
    await this.#result.show(run);
  }

  #request() {
    return { source: { file: state.newRows.file.key, reading: this.#reading.options() } };
  }

  async #open(picker) {
    const file = await upload(picker);
    const { sheets, sheet } = await ask("sheets", { run: this.#run.key, source: { file: file.key } });
    state.newRows = { file, sheets, reading: { sheet } };
    await this.#predict();
  }

  async #predict() {
    this.#draw();
    announceChange();
    await this.#result.renew("predict");
  }

  #draw() {
    const { newRows } = state;
    for (const id of ["predict", "score", "second-reading"]) byId(id).hidden = !newRows;
    if (!newRows) return;
    byId("second-name").textContent = newRows.file.name;
    this.#reading.keepIn(newRows.reading);
    this.#reading.offerSheets(newRows.sheets);
  }
}
