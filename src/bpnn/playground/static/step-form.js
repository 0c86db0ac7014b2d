// The Step view's form: the exercise as it was typed. Stepping never changes the numbers in it.
import { byId, html, tableRow, word } from "./dom.js";
import { whole } from "./kinds.js";
import { setting, Settings } from "./settings.js";
import { biasSettings, generalSettings, patternSettings, weightSettings } from "./step-settings.js";
import { say } from "./words.js";

const SPARE_LETTERS = 2; // of room in a field, beyond its text

export class StepForm {
  #settings = new Settings(byId("step-form"), "step.");
  #example;
  #most;
  #general;
  #patternCount;
  #onChange;
  #builtFor = null; // the sizes and the number of patterns that the tables have fields for
  #sizes = []; // the last that could be read
  #patterns = [];
  #weights = [];
  #biases = [];

  constructor(choices, onChange) {
    this.#example = choices.example;
    this.#most = choices.most;
    this.#general = generalSettings(choices);
    this.#patternCount = setting("patterns", "patterns", whole(1, choices.most.patterns), 1);
    this.#onChange = onChange;
    this.#buildGeneral();
    byId("step-form").oninput = onChange;
    // A text field's change comes as it loses the focus, and redrawing then would swallow the click that took it.
    byId("step-form").onchange = ({ target }) => target.matches("select") && onChange();
    byId("step-form").onsubmit = (event) => event.preventDefault();
    byId("add-pattern").disabled = true; // until there is a table to add to
    byId("add-pattern").onclick = () => this.#setPatternCount(this.#patterns.length + 1);
  }

  get step() {
    return this.#settings.read(this.#general.step);
  }

  set step(number) {
    this.#settings.write(this.#general.step, number);
  }

  reset() {
    this.#settings.forget();
    this.#buildGeneral();
    this.rebuild();
  }

  /** Has the next `read` make the tables anew. */
  rebuild() {
    this.#builtFor = null;
  }

  /** The exercise as the server takes it. It throws a complaint about the first field that cannot be read. */
  read() {
    const read = (one) => this.#settings.read(one);
    this.#sizes = read(this.#general.sizes);
    this.#buildTables(this.#sizes, read(this.#patternCount));
    const entries = Object.entries(this.#general).map(([name, one]) => [name, read(one)]);
    const { biases, ...general } = Object.fromEntries(entries);
    return {
      ...general,
      update_biases: biases === "learned",
      inputs: this.#patterns.map(({ inputs }) => inputs.map(read)),
      targets: this.#patterns.map(({ targets }) => targets.map(read)),
      weights: this.#weights.map(read),
      biases: this.#biases.map(read),
    };
  }

  #buildGeneral() {
    byId("step-general").replaceChildren(...Object.values(this.#general).map((one) => this.#settings.field(one)));
  }

  #buildTables(sizes, patternCount) {
    const shape = `${sizes} ${patternCount}`;
    if (shape === this.#builtFor) return;
    this.#builtFor = shape;
    this.#weights = weightSettings(sizes, this.#example);
    this.#biases = biasSettings(sizes, this.#example);
    this.#patterns = Array.from({ length: patternCount }, (_, row) => patternSettings(sizes, this.#example, row + 1));
    const patternRows = this.#patterns.map((pattern, row) => this.#patternRow(pattern, row));
    byId("step-patterns").replaceChildren(...patternRows);
    byId("step-weights").replaceChildren(...[...this.#weights, ...this.#biases].map((one) => this.#weightRow(one)));
    byId("add-pattern").disabled = patternCount === this.#most.patterns;
  }

  #patternRow({ inputs, targets }, row) {
    const label = say("remove_pattern", { number: row + 1 });
    const onclick = () => this.#removePattern(row);
    const remove = html("button", { type: "button", title: label, "aria-label": label, onclick }, "×");
    remove.disabled = this.#patterns.length === 1;
    const field = (role, one) => html("label", {}, word(role), ` ${one.unit}`, this.#growingCell(one));
    const group = (role, settings) => html("div", { class: "fields" }, ...settings.map((one) => field(role, one)));
    const groups = html("div", {}, group("input", inputs), group("target", targets));
    return html("div", { class: "pattern" }, html("span", {}, row + 1), groups, remove);
  }

  #weightRow(one) {
    const button = html("button", { type: "button", "data-weight": one.name }, one.name);
    const value = html("div", {}, this.#cell(one), html("div", { class: "current" }));
    return tableRow("td", [button, value, "", ""]);
  }

  #cell(one) {
    const input = this.#settings.control(one);
    input.setAttribute("aria-label", one.label());
    return input;
  }

  #growingCell(one) {
    const input = this.#cell(one);
    input.oninput = () => (input.style.width = `${input.value.length + SPARE_LETTERS}ch`);
    input.oninput();
    return input;
  }

  /** The later patterns move up. */
  #removePattern(row) {
    const cells = this.#patterns.map(({ inputs, targets }) => [...inputs, ...targets]);
    for (let below = row + 1; below < cells.length; below++) {
      cells[below].forEach((one, column) => this.#settings.write(cells[below - 1][column], this.#settings.text(one)));
    }
    for (const one of cells.at(-1)) this.#settings.write(one, one.initial);
    this.#setPatternCount(cells.length - 1);
  }

  #setPatternCount(count) {
    this.#settings.write(this.#patternCount, count);
    this.#buildTables(this.#sizes, count);
    this.#onChange();
  }
}
