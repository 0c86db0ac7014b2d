// A row of buttons, each of which shows the element that its value names.
import { byId } from "./dom.js";
import { safely } from "./handlers.js";
import { state } from "./table-state.js";

export class Tabs {
  #id;
  #buttons;

  constructor(id, onChange) {
    this.#id = id;
    this.#buttons = [...byId(id).children];
    for (const button of this.#buttons) {
      button.onclick = safely(() => {
        this.select(button.value);
        return onChange();
      });
    }
    this.select(this.current);
  }

  /** The one that was chosen or, while that is hidden, the first. */
  get current() {
    const chosen = this.#buttons.find(({ value, hidden }) => value === state.tabs[this.#id] && !hidden);
    return (chosen ?? this.#buttons[0]).value;
  }

  select(name) {
    state.tabs[this.#id] = name;
    for (const button of this.#buttons) {
      button.setAttribute("aria-pressed", button.value === name);
      byId(button.value).hidden = button.value !== name;
    }
  }
}
