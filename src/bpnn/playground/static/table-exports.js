// The model's file and its exports. One that cannot be had says what it needs.
import { byId, html, word } from "./dom.js";
import { safely } from "./handlers.js";
import { ask } from "./table-api.js";
import { downloadButton } from "./table-results.js";

const DESCRIPTIONS = {
  bpnn: "table_as_bpnn",
  onnx: "table_as_onnx",
  c: "table_as_c",
  python: "table_as_python",
  matlab: "table_as_matlab",
  xlsx: "table_as_xlsx",
  latex: "table_as_latex",
};

export class ExportPanel {
  #run;

  constructor(trainCompact) {
    byId("train-compact").onclick = safely(() => trainCompact(this.#run.key));
  }

  async show(run) {
    this.#run = run;
    byId("exports").replaceChildren();
    byId("compact-offer").hidden = true;
    const exports = await ask("exports", { run: run.key });
    if (run !== this.#run) return;
    byId("exports").replaceChildren(...exports.map((entry) => item(entry, run)));
    byId("compact-offer").hidden = !(run.has_rows && exports.some((entry) => entry.needs_compact));
  }
}

function item({ format, obstacle }, run) {
  const button = downloadButton("take_away", format, { run: run.key });
  button.disabled = Boolean(obstacle);
  const description = format in DESCRIPTIONS ? word(DESCRIPTIONS[format], "span", { class: "quiet" }) : "";
  const text = html("div", {}, html("strong", {}, format), description, html("em", {}, obstacle ?? ""));
  return html("li", {}, text, button);
}
