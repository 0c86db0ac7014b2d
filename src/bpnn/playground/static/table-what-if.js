// The what-if panel. The text in a field is what the model gets; its slider only types there.
import { byId, html, select, textInput, word } from "./dom.js";
import { latest, textOf } from "./handlers.js";
import { ask } from "./table-api.js";
import { keepForm, onSubmit } from "./table-forms.js";
import { parseValue, readValue, showValue } from "./table-values.js";
import { say } from "./words.js";

export class WhatIf {
  #form = byId("what-if");
  #fields = [];
  #run;
  #refresh = latest(() => this.#fetchAnswers());

  constructor() {
    this.#form.addEventListener("input", this.#refresh);
    onSubmit(this.#form, this.#refresh);
  }

  build({ inputs }, contents) {
    this.#fields = inputs.map((input) => (input.kind === "category" ? levelField(input) : sliderField(input)));
    this.#form.replaceChildren(...this.#fields.map(({ element }) => element));
    byId("answers").replaceChildren();
    keepForm(this.#form, contents);
    for (const field of this.#fields) field.moveSlider?.();
  }

  async show(run) {
    this.#run = run;
    if (!run.dynamic) await this.#refresh();
  }

  values() {
    return Object.fromEntries(this.#fields.map(({ input, control }) => [input.name, readValue(input, control)]));
  }

  /** What went wrong takes the answer's place, since the old answer is not that of these values. */
  async #fetchAnswers() {
    try {
      const { answers, outside } = await ask("what-if", { run: this.#run.key, values: this.values() });
      const lines = answers.flatMap(answerLines);
      if (outside.length > 0) lines.push(warning(say("table_outside", { names: outside.join(", ") })));
      byId("answers").replaceChildren(...lines);
    } catch (error) {
      byId("answers").replaceChildren(warning(textOf(error)));
    }
  }
}

function warning(text) {
  return html("p", { class: "warning" }, text);
}

function levelField(input) {
  const control = select(`value:${input.name}`, input.levels);
  return { input, control, element: html("label", { class: "dial" }, html("span", {}, input.name), control) };
}

function sliderField(input) {
  const { name, kind, low, high, step, start } = input;
  const control = textInput(`value:${name}`, { "aria-label": name, value: showValue(input, start) });
  // The slider counts whole steps, so that it lands on round values. Its ends are the measured ones.
  const steps = { min: Math.floor(low / step), max: Math.ceil(high / step) };
  const slider = html("input", { type: "range", "aria-label": name, ...steps });

  function moveSlider() {
    const value = parseValue(input, control.value);
    if (!Number.isNaN(value)) slider.value = Math.round(value / step);
  }

  control.oninput = moveSlider;
  slider.oninput = () => {
    control.value = showValue(input, Math.min(high, Math.max(low, slider.valueAsNumber * step)));
    control.dispatchEvent(new Event("change", { bubbles: true }));
  };
  const element = html("div", { class: `dial ${kind}` }, html("span", {}, name), slider, control);
  return { input, control, element, moveSlider };
}

/** A class comes with its share, and a number may come with an interval. */
function answerLines({ name, text, share, interval }) {
  const line = html("div", {}, name, html("strong", {}, text));
  if (share !== undefined) line.append(html("progress", { value: share }));
  if (!interval) return [line];
  return [line, html("div", { class: "quiet" }, word("interval"), interval)];
}
