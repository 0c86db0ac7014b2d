// The card of the run in view, with a tab for each question about its model.
// A panel has `show(run)`. One whose form follows the model also has `build(model, contents)`.
import { byId } from "./dom.js";
import { safely } from "./handlers.js";
import { ask } from "./table-api.js";
import { onAnyChange } from "./table-changes.js";
import { ExportPanel } from "./table-exports.js";
import { NewRowsPanel } from "./table-new-rows.js";
import { ResultView } from "./table-results.js";
import { SearchPanel } from "./table-search.js";
import { questionsAbout } from "./table-state.js";
import { Tabs } from "./table-tabs.js";
import { WhatIf } from "./table-what-if.js";
import { WhyPanel } from "./table-why.js";
import { language, say } from "./words.js";

export class ModelCard {
  #tabs = new Tabs("questions", () => this.#showPanels());
  #panels;
  #training;
  #run;
  #builtFor;

  constructor(choices, filePanel, trainingPanel) {
    const whatIf = new WhatIf();
    const comparison = new ResultView("compare");
    this.#training = trainingPanel;
    this.#panels = {
      "scores-panel": [new ResultView("scores"), whatIf],
      "search-panel": [new SearchPanel(filePanel)],
      "why-panel": [new WhyPanel(whatIf)],
      "compare-panel": [comparison],
      "new-rows-panel": [new NewRowsPanel(choices.reading)],
      "report-panel": [new ResultView("report")],
      "export-panel": [new ExportPanel((run) => trainingPanel.trainCompact(run))],
    };
    byId("compare").onclick = safely(() => comparison.renew("compare"));
    byId("restore").onclick = safely(async () => {
      await trainingPanel.restore(this.#run.key);
      byId("table").scrollIntoView();
    });
    onAnyChange(() => this.#markIfOutdated());
  }

  /** Takes an entry of the list of runs, or nothing. */
  async show(run) {
    if (run) await this.#build(run);
    byId("model").hidden = !run;
    if (run) await this.#showPanels();
  }

  async #build(run) {
    const wanted = `${run.key} ${language()}`;
    if (wanted === this.#builtFor) return;
    if (!run.dynamic) {
      const model = await ask("inputs", { run: run.key });
      for (const panel of Object.values(this.#panels).flat()) panel.build?.(model, questionsAbout(model.outputs));
    }
    this.#run = run;
    this.#builtFor = wanted;
    byId("model-title").textContent = say("table_run_of", { run: run.number, targets: run.targets });
    byId("model-details").textContent = `${run.method} · ${run.file}`;
    this.#hideWhatItCannotAnswer();
    this.#markIfOutdated();
  }

  /** A dynamic model answers for no single row, and one from a file has no rows. */
  #hideWhatItCannotAnswer() {
    const { dynamic, has_rows: rows } = this.#run;
    const has = { static: !dynamic, dynamic, rows };
    for (const element of byId("model").querySelectorAll("[data-needs]")) {
      element.hidden = element.dataset.needs.split(" ").some((need) => !has[need]);
    }
    this.#tabs.select(this.#tabs.current);
  }

  #markIfOutdated() {
    byId("moved-on").hidden = !(this.#run && this.#training.hasMovedOnFrom(this.#run.key));
  }

  async #showPanels() {
    await Promise.all(this.#panels[this.#tabs.current].map((panel) => panel.show(this.#run)));
  }
}
