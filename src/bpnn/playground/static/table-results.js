// Any study's result: its blocks as the server gives them, and its downloads.
import { byId, html, word } from "./dom.js";
import { latest, safely } from "./handlers.js";
import { ask, download, url } from "./table-api.js";
import { runJob } from "./table-job.js";
import { say } from "./words.js";

const LONG_CELL = 24; // letters, from which a cell's text may wrap
const DOWNLOAD_WORDS = {
  workbook: "table_get_workbook",
  tables: "table_get_tables",
  figures: "table_get_figures",
  page: "table_get_page",
  json: "table_json",
};

/** The server keeps a result under the panel's name and, if it belongs to one, under its run. */
export class ResultView {
  #element;
  #address;
  #refresh = latest(() => this.#fetch());

  constructor(panel) {
    this.#element = byId(`${panel}-result`);
    this.#address = { panel };
  }

  show(run) {
    if (run !== this.#address.run) {
      this.#element.replaceChildren();
      this.#address = { ...this.#address, run };
    }
    return this.#refresh();
  }

  /** Runs a job for a new result. `request` may throw. After a failure, the old result must not pass for the new. */
  async renew(job, request) {
    const address = this.#address;
    try {
      await runJob(job, { ...request(), ...address });
    } catch (error) {
      await this.forget(address);
      throw error;
    }
    await this.#refresh();
    this.#element.firstElementChild?.scrollIntoView({ block: "nearest" });
  }

  async forget(address = this.#address) {
    await ask("forget-result", address);
    await this.#refresh();
  }

  async #fetch() {
    const address = this.#address;
    const result = await ask("result", address);
    if (address !== this.#address) return;
    this.#element.replaceChildren(...(result.blocks ? elementsOf(result, address) : []));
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

function elementsOf({ title, subtitle, blocks, downloads }, address) {
  const buttons = downloads.map((kind) => downloadButton(DOWNLOAD_WORDS[kind], kind, address));
  const bar = html("div", { class: "toolbar" }, word("take_away", "span", { class: "quiet" }), ...buttons);
  const elements = [html("div", { class: "result-head" }, html("h3", {}, title), bar)];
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
  Tabular: table,
};

function table({ rows: [header, ...rows], left, more }) {
  function cell(tag, text, column) {
    const element = html(tag, {}, text);
    element.classList.toggle("words", column < left);
    element.classList.toggle("long", text.length > LONG_CELL);
    return element;
  }

  const row = (tag, cells) => html("tr", {}, ...cells.map((text, column) => cell(tag, text, column)));
  const body = html("tbody", {}, ...rows.map((cells) => row("td", cells)));
  const box = html("div", { class: "sheet" }, html("table", {}, html("thead", {}, row("th", header)), body));
  if (more) box.append(html("p", { class: "quiet" }, say("table_more_rows", { count: more })));
  return box;
}

/** It is drawn only when it comes into view. The time makes its address new, since the result may be. */
function chart({ name, title, wide }, address) {
  const source = url("drawing", { ...address, name, at: Date.now() });
  const picture = html("img", { loading: "lazy", src: source, alt: title, class: "waiting" });
  picture.onload = () => picture.classList.remove("waiting");
  return html("figure", { class: wide ? "wide scroll" : null }, picture);
}
