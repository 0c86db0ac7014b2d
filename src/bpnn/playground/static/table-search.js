// The best settings and the next experiments, which share one form of goals and limits.
import { byId, html, select, textInput, word, wordOption } from "./dom.js";
import * as forms from "./table-forms.js";
import { ResultView } from "./table-results.js";
import { readValue, showValue } from "./table-values.js";
import { say } from "./words.js";

export class SearchPanel {
  #results = {
    optimize: new ResultView("optimize", () => this.#request("optimize")),
    suggest: new ResultView("suggest", () => ({ ...this.#request("suggest"), source: this.#experimentsSoFar() })),
  };
  #rows = [];
  #filePanel;
  #run;

  constructor(filePanel) {
    this.#filePanel = filePanel;
    const limits = { placeholder: "a + 2*b <= 100; a >= b", "data-reads": "list" };
    byId("search-options").append(forms.textField("table_require", limits));
    byId("optimize-options").append(forms.checkField("table_explore"), forms.checkField("table_match"));
    byId("suggest-options").append(forms.countField("table_count", { value: 4, "aria-required": "true" }));
    for (const job of Object.keys(this.#results)) forms.onSubmit(byId(`${job}-form`), () => this.#renew(job));
  }

  build({ inputs, outputs }, contents) {
    const goals = outputs.map(goalRow);
    const ranges = inputs.map(rangeRow);
    const goalHeader = header("table_prediction", "table_goal", "table_at_least", "table_at_most");
    const rangeHeader = header("input", "table_from", "table_to", "table_fix", "table_continuous");
    byId("goals").replaceChildren(goalHeader, ...goals.map(({ element }) => element));
    byId("ranges").replaceChildren(rangeHeader, ...ranges.map(({ element }) => element));
    this.#rows = [...goals, ...ranges];
    forms.keepForm(byId("search-forms"), contents);
  }

  async show(run) {
    this.#run = run;
    await Promise.all(Object.values(this.#results).map((result) => result.show(run)));
  }

  /** The newer result stands first, next to the buttons. */
  async #renew(job) {
    byId("search-results").prepend(byId(`${job}-result`));
    await this.#results[job].renew(job);
  }

  #request(job) {
    const search = { maximize: [], minimize: [], reach: {}, limits: [], bounds: {}, fixed: {}, continuous: [] };
    for (const row of this.#rows) row.addTo(search);
    Object.assign(search, forms.readOptions(byId("search-options")));
    return { search, ...forms.readOptions(byId(`${job}-options`)) };
  }

  /** A model from a file has no rows of its own, and takes those of the table that is open. */
  #experimentsSoFar() {
    return this.#run.has_rows ? undefined : this.#filePanel.source;
  }
}

function header(...keys) {
  return html("tr", {}, ...keys.map((key) => word(key, "th")));
}

/** Its name keeps its contents apart from the other rows', and its label names it in an error. */
function named(control, key, name) {
  control.name = `${key}:${name}`;
  control.setAttribute("aria-label", `${name}: ${say(key)}`);
  return control;
}

function row(name, ...cells) {
  const heading = html("th", { scope: "row" }, name);
  return html("tr", {}, heading, ...cells.map((contents) => html("td", {}, ...[contents].flat())));
}

/** A lone prediction is most often to be raised. */
function goalRow(name, _place, outputs) {
  const directions = ["table_maximize", "table_minimize", "table_reach"].map((key) => wordOption(key));
  directions[0].defaultSelected = outputs.length === 1;
  const direction = named(select("", [wordOption("table_none"), ...directions]), "table_goal", name);
  const number = (key, attributes) => named(textInput("", { "data-reads": "number", ...attributes }), key, name);
  const aim = number("table_reach", { class: "aim", "aria-required": "true" });
  const limits = { ">=": number("table_at_least"), "<=": number("table_at_most") };

  function addTo(search) {
    if (direction.value === "table_maximize") search.maximize.push(name);
    if (direction.value === "table_minimize") search.minimize.push(name);
    if (direction.value === "table_reach") search.reach[name] = forms.readControl(aim);
    for (const [sign, control] of Object.entries(limits)) {
      const value = forms.readControl(control);
      if (value !== null) search.limits.push([name, sign, value]);
    }
  }

  return { element: row(name, [direction, aim], limits[">="], limits["<="]), addTo };
}

function rangeRow(input) {
  return input.kind === "category" ? levelRow(input) : numberRow(input);
}

function levelRow({ name, levels }) {
  const fixed = named(select("", [wordOption("table_any_level", ""), ...levels]), "table_fix", name);

  function addTo(search) {
    if (fixed.value) search.fixed[name] = fixed.value;
  }

  const element = row(name, fixed, "");
  element.cells[1].colSpan = 3;
  return { element, addTo };
}

/** An end that is left empty stays where the measurements end. */
function numberRow(input) {
  const { name, low, high, step, kind } = input;
  const ends = [
    named(textInput("", { placeholder: showValue(input, low) }), "table_from", name),
    named(textInput("", { placeholder: showValue(input, high) }), "table_to", name),
  ];
  const fixed = named(textInput(""), "table_fix", name);
  const continuous = named(html("input", { type: "checkbox" }), "table_continuous", name);
  continuous.hidden = kind !== "number" || step < 1;
  const read = (control) => (control.value.trim() ? readValue(input, control) : forms.accept(control, null));

  function addTo(search) {
    const bounds = ends.map(read);
    const value = read(fixed);
    if (bounds.some((end) => end !== null)) search.bounds[name] = bounds;
    if (value !== null) search.fixed[name] = value;
    if (continuous.checked) search.continuous.push(name);
  }

  return { element: row(name, ...ends, fixed, continuous), addTo };
}
