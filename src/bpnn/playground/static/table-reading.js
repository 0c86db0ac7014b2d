// The controls that overrule the reader. The first file and the second each have a set.
import { html, word } from "./dom.js";
import { safely } from "./handlers.js";
import * as forms from "./table-forms.js";

export class ReadingControls {
  #sheets = html("div", { class: "toolbar sheets", hidden: "" });
  #form = html("form", { class: "options" });
  #details = html("details", {}, word("read_differently", "summary"), this.#form);

  constructor(place, fields, onChange) {
    this.#form.append(...fields.map(forms.fieldOf));
    place.append(this.#sheets, this.#details);
    place.addEventListener("change", safely(onChange));
  }

  keepIn(contents) {
    forms.keepForm(this.#form, contents);
  }

  options() {
    return forms.readOptions(this.#form);
  }

  unfold() {
    this.#details.open = true;
  }

  /** A button for each sheet of a workbook that has several. The reader's own choice is the first. */
  offerSheets(names) {
    const buttons = () => [...this.#sheets.querySelectorAll("button")];
    const offered = buttons().map(({ value }) => value);
    if (JSON.stringify(names) !== JSON.stringify(offered)) {
      const label = word("table_sheet", "span", { class: "quiet" });
      this.#sheets.replaceChildren(label, ...names.map((name) => this.#sheetButton(name)));
    }
    const current = this.#sheetField.value || names[0];
    for (const button of buttons()) button.setAttribute("aria-pressed", button.value === current);
    this.#sheets.hidden = names.length === 0;
  }

  get #sheetField() {
    return this.#form.querySelector("[name=sheet]");
  }

  #sheetButton(name) {
    const choose = () => {
      this.#sheetField.value = name;
      this.#sheetField.dispatchEvent(new Event("change", { bubbles: true }));
    };
    return html("button", { value: name, onclick: choose }, name);
  }
}
