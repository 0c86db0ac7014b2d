// The list of training runs, to compare them and to go back to one.
import { byId, html } from "./dom.js";
import { safely } from "./handlers.js";
import { ask } from "./table-api.js";
import { state } from "./table-state.js";
import { say } from "./words.js";

export class RunList {
  #runs = [];
  #onSelect;

  constructor(onSelect) {
    this.#onSelect = onSelect;
  }

  /** The one that was chosen, or else the latest. With no runs it is undefined. */
  get current() {
    return this.#runs.find(({ key }) => key === state.run) ?? this.#runs.at(-1);
  }

  async refresh() {
    this.#runs = await ask("runs");
    this.#draw();
  }

  /** A run that was stopped does not take the place of the one in view. */
  async add({ run, stopped }) {
    const inView = this.current;
    await this.refresh();
    const keepsPlace = stopped && this.#runs.some(({ key }) => key === inView?.key);
    state.run = keepsPlace ? inView.key : run;
    this.#draw();
  }

  async #select(key) {
    state.run = key;
    this.#draw();
    await this.#onSelect();
  }

  async #remove(key, number) {
    if (!confirm(say("table_really_remove", { run: number }))) return;
    await ask("remove-run", { run: key });
    delete state.recipes[key];
    await this.refresh();
    await this.#onSelect();
  }

  #draw() {
    byId("runs-card").hidden = this.#runs.length === 0;
    byId("runs").replaceChildren(...this.#runs.toReversed().map((run) => this.#item(run)));
  }

  #item({ key, number, file, targets, method, scores, stopped }) {
    const details = [method, file];
    if (stopped) details.unshift(say("table_stopped"));
    const opener = html(
      "button",
      { "aria-pressed": key === this.current.key, onclick: safely(() => this.#select(key)) },
      html("strong", {}, say("table_run_of", { run: number, targets })),
      html("span", { class: "score" }, scores.join(" · ")),
      html("span", { class: "quiet" }, details.join(" · ")),
    );
    const label = say("table_remove_run", { run: number });
    const remover = html("button", { "aria-label": label, title: label }, "×");
    remover.onclick = safely(() => this.#remove(key, number));
    return html("li", { "data-run": number }, opener, remover);
  }
}
