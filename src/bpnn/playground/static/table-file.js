// The file panel: opening a file, and correcting how it was read.
import { byId, html } from "./dom.js";
import { latest, safely } from "./handlers.js";
import { ask } from "./table-api.js";
import { columnHeader, columnRow } from "./table-columns.js";
import { ReadingControls } from "./table-reading.js";
import { blankSetup, state } from "./table-state.js";
import { say } from "./words.js";

const FEW_COLUMNS = 12; // which need no search
const MOST_LISTED = 500; // the search finds the others

export class FilePanel {
  #preview = { columns: [] };
  #reading;
  #readInTurn = latest(() => this.#read());
  #lastRead = Promise.resolve();
  #onChange;

  constructor(readingFields, onChange) {
    this.#onChange = onChange;
    this.#reading = new ReadingControls(byId("reading"), readingFields, () => this.#readAnew());
    byId("find-column").oninput = () => this.#listColumns();
    byId("earlier-file").onclick = safely(() => this.switchTo(state.earlierSetup));
  }

  get columns() {
    return this.#preview.columns;
  }

  get targets() {
    return this.columns.filter(({ role }) => role === "target").map(({ name }) => name);
  }

  /** The file as it is read, if it can be. */
  get source() {
    return this.#preview.trouble ? undefined : this.#preview.source;
  }

  /** What any job on this file needs. */
  request() {
    if (this.#preview.trouble) throw new Error(this.#preview.trouble);
    if (this.targets.length === 0) throw new Error(say("no_target"));
    return { source: this.source, targets: this.targets };
  }

  /** Waits for a correction that is still being read. */
  async settled() {
    await this.#lastRead.catch(() => this.#readAnew());
  }

  async show() {
    if (state.setup) await this.switchTo(state.setup);
  }

  /** A mended file, or a new one with the same columns, is taken as the last one was. */
  async open(file) {
    const { setup } = state;
    const { columns } = await ask("preview", { file: file.key });
    const names = new Set(columns.map(({ name }) => name));
    const used = this.columns.filter(({ role }) => role !== "ignore");
    const hasSameName = file.name === setup?.file.name;
    const hasSameColumns = used.length > 0 && used.every(({ name }) => names.has(name));
    if (!hasSameName && !hasSameColumns) return this.switchTo(blankSetup(file));
    const reading = hasSameName ? setup.reading : {};
    await this.switchTo(structuredClone({ ...setup, file, reading, roles: this.#rolesToKeep() }));
  }

  async switchTo(setup) {
    const isOtherFile = state.setup && state.setup.file.key !== setup.file.key;
    if (isOtherFile && this.source) state.earlierSetup = state.setup;
    state.setup = setup;
    this.#reading.keepIn(setup.reading);
    byId("find-column").value = "";
    await this.#readAnew();
  }

  /** Those that bpnn chose are kept too: with more rows, it might take a response for an input. */
  #rolesToKeep() {
    const kept = this.columns.filter(({ role, constant }) => role !== "input" && !constant);
    return { ...state.setup.roles, ...rolesOf(kept) };
  }

  #readAnew() {
    this.#lastRead = this.#readInTurn();
    return this.#lastRead;
  }

  async #read() {
    const { setup } = state;
    const preview = await this.#fetchPreview(setup);
    if (setup !== state.setup) return; // another was opened meanwhile, and is read next
    this.#preview = preview;
    this.#draw();
  }

  /** A reader's option that was mistyped is shown as the file's trouble, beside its control. */
  async #fetchPreview({ file, roles, kinds }) {
    let reading;
    try {
      reading = this.#reading.options();
    } catch (error) {
      return { trouble: error.message, columns: [], sheets: [] };
    }
    return ask("preview", { file: file.key, reading, roles, kinds });
  }

  /** The targets in view stay so. An id or a response that bpnn would leave out is an input once it has a kind. */
  async #setRole({ name, numeric }, role) {
    const { setup } = state;
    const targets = this.columns.filter((column) => column.role === "target");
    setup.roles = { ...rolesOf(targets), ...setup.roles, [name]: role };
    await this.#readAnew();
    const isLeftOut = this.columns.some((column) => column.name === name && column.role === "ignore");
    if (role === "input" && isLeftOut) await this.#setKind({ name }, numeric ? "numeric" : "categorical");
  }

  async #setKind({ name }, kind) {
    state.setup.kinds = { ...state.setup.kinds, [name]: kind || undefined };
    await this.#readAnew();
  }

  #draw() {
    const { trouble, rows, columns, sheets, notes = [] } = this.#preview;
    const { name, key } = state.setup.file;
    const earlier = state.earlierSetup?.file;
    byId("file-card").hidden = false;
    byId("purpose-card").hidden = false;
    byId("read-title").textContent = columns.length ? say("read", { name, rows, width: columns.length }) : name;
    byId("trouble").textContent = trouble;
    byId("earlier-file").hidden = !earlier || earlier.key === key;
    const backTo = earlier?.name === name ? "table_back_to_version" : "table_back_to";
    byId("earlier-file").textContent = say(backTo, { name: earlier?.name });
    byId("notes").replaceChildren(...notes.map((note) => html("li", {}, note)));
    byId("column-search").hidden = columns.length <= FEW_COLUMNS;
    this.#reading.offerSheets(sheets);
    if (trouble && columns.length === 0) this.#reading.unfold();
    this.#listColumns();
    this.#onChange();
  }

  #listColumns() {
    const wanted = byId("column-search").hidden ? "" : byId("find-column").value.trim().toLowerCase();
    const found = this.columns.filter(({ name }) => name.toLowerCase().includes(wanted));
    const listed = found.filter(({ role }, place) => place < MOST_LISTED || role === "target");
    const setters = {
      role: (column, role) => this.#setRole(column, role),
      kind: (column, kind) => this.#setKind(column, kind),
    };
    const rows = listed.map((column) => columnRow(column, setters));
    const unlisted = found.length - listed.length;
    keepingFocus(() => byId("columns").replaceChildren(columnHeader(), ...rows));
    byId("columns").hidden = this.columns.length === 0;
    byId("unlisted").textContent = unlisted ? say("table_more_columns", { count: unlisted }) : "";
  }
}

function rolesOf(columns) {
  return Object.fromEntries(columns.map(({ name, role }) => [name, role]));
}

/** The menu that had the focus is replaced, and its successor gets it. */
function keepingFocus(redraw) {
  const label = document.activeElement.closest("#columns select")?.getAttribute("aria-label");
  redraw();
  if (label) byId("columns").querySelector(`[aria-label="${CSS.escape(label)}"]`)?.focus({ preventScroll: true });
}
