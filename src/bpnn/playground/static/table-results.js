// Any study's result: its blocks as the server gives them, and its downloads.
import { byId, html, word } from "./dom.js";
import { latest, safely } from "./handlers.js";
import { ask, download, url } from "./table-api.js";
import { isOutdated, onAnyChange } from "./table-changes.js";
import { runJob } from "./table-job.js";
import { resultTable } from "./table-sheets.js";

const WIDE_CHART_PIXELS = 700; // of the window, below which a wide chart is drawn as a narrow one
const DOWNLOAD_WORDS = {
  workbook: "table_get_workbook",
  tables: "table_get_tables",
  figures: "table_get_figures",
  page: "table_get_page",
  json: "table_json",
};

/**
 * The server keeps a result under the panel's name and, if it belongs to one, under its run. Only a new result
 * replaces it. It is marked while the forms ask something else than what made it.
 */
export class ResultView {
  #element;
  #address;
  #formRequest;
  #result = {};
  #refresh = latest(() => this.#fetch());

  /** `formRequest(job)` gives what the panel's form asks now, and may throw. */
  constructor(panel, formRequest = () => ({})) {
    this.#element = byId(`${panel}-result`);
    this.#address = { panel };
    this.#formRequest = formRequest;
    onAnyChange(() => this.#markIfOutdated());
  }

  show(run) {
    if (run?.key !== this.#address.run) {
      this.#result = {};
      this.#element.replaceChildren();
      this.#address = { ...this.#address, run: run.key };
    }
    return this.#refresh();
  }

  async renew(job) {
    const { dropped } = await runJob(job, this.#request(job), this.#address);
    if (dropped) return;
    await this.#refresh();
    this.#element.firstElementChild?.scrollIntoView({ block: "nearest" });
  }

  #request(job) {
    return { ...this.#formRequest(job), run: this.#address.run };
  }

  async #fetch() {
    const address = this.#address;
    const result = await ask("result", address);
    if (address !== this.#address) return;
    this.#result = result;
    this.#element.replaceChildren(...(result.blocks ? elementsOf(result, address) : []));
    this.#markIfOutdated();
  }

  #markIfOutdated() {
    const { asked, job } = this.#result;
    this.#element.classList.toggle("outdated", Boolean(asked) && isOutdated(asked, () => this.#request(job)));
  }
}

/** While the server writes the file, the button waits. */
export function downloadButton(key, kind, query) {
  const button = word(key, "button", { type: "button", "data-download": kind });
  button.onclick = safely(async () => {
    button.disabled = true;
    button.setAttribute("aria-busy", "true");
    try {
      await download(kind, query);
    } finally {
      button.disabled = false;
      button.removeAttribute("aria-busy");
    }
  });
  return button;
}

function elementsOf({ title, subtitle, provenance, blocks, downloads }, address) {
  const buttons = downloads.map((kind) => downloadButton(DOWNLOAD_WORDS[kind], kind, address));
  const bar = html("div", { class: "toolbar" }, word("take_away", "span", { class: "quiet" }), ...buttons);
  const elements = [
    html("div", { class: "result-head" }, html("h3", {}, title), bar),
    html("p", { class: "provenance quiet" }, provenance),
    word("table_outdated", "p", { class: "if-outdated warning" }),
  ];
  if (subtitle) elements.push(html("p", { class: "quiet" }, subtitle));
  for (const block of blocks) {
    if (block.kind !== "Chart") {
      elements.push(BLOCKS[block.kind](block));
      continue;
    }
    if (elements.at(-1).className !== "charts") elements.push(html("div", { class: "charts" }));
    elements.at(-1).append(chart(block, address));
  }
  return elements;
}

const BLOCKS = {
  Heading: ({ text }) => html("h4", {}, text),
  Paragraph: ({ text, role }) => html("p", { class: role }, text),
  Items: ({ lines }) => html("ul", {}, ...lines.map((line) => html("li", {}, line))),
  Formula: ({ lines }) => html("pre", {}, lines.join("\n")),
  Code: ({ text }) => html("pre", {}, text),
  Picture: ({ svg }) => html("img", { src: `data:image/svg+xml,${encodeURIComponent(svg)}`, alt: "" }),
  Tabular: resultTable,
};

/** It is drawn only when it comes into view. The time makes its address new, since the result may be. */
function chart({ name, title, wide }, address) {
  const source = url("drawing", { ...address, name, narrow: innerWidth < WIDE_CHART_PIXELS, at: Date.now() });
  const picture = html("img", { loading: "lazy", src: source, alt: title, class: "waiting" });
  picture.onload = () => picture.classList.remove("waiting");
  return html("figure", { class: wide ? "wide" : null }, picture);
}
