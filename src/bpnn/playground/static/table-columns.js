// The list of a table's columns, with a menu for each one's role and kind.
import { html, select, word, wordOption } from "./dom.js";
import { safely } from "./handlers.js";
import { automatic } from "./table-forms.js";
import { say } from "./words.js";

/** `setters.role(column, role)` and `setters.kind(column, kind)` hear of a new choice. */
export function columnRow(column, setters) {
  const { name, role, kind, chosen_kind: chosenKind, missing, cells } = column;
  const isIgnoredByReader = kind === "ignored"; // by name or by range, among its controls

  function menuCell(purpose, options, value) {
    const menu = select(purpose, options);
    menu.setAttribute("aria-label", `${name}: ${say(purpose === "role" ? "table_role" : "table_kind")}`);
    menu.value = value;
    menu.disabled = isIgnoredByReader;
    menu.onchange = safely(() => setters[purpose](column, menu.value));
    return html("td", {}, menu);
  }

  const roles = [wordOption("input"), wordOption("table_target", "target"), wordOption("table_ignore", "ignore")];
  const asRead = isIgnoredByReader ? automatic() : wordOption(kind, "");
  const kinds = [asRead, wordOption("table_numeric", "numeric"), wordOption("table_categorical", "categorical")];
  const gaps = missing ? say("table_gaps", { count: missing }) : "";
  const contents = [
    html("th", { scope: "row" }, name),
    menuCell("role", roles, role),
    menuCell("kind", kinds, chosenKind),
    html("td", { class: "quiet samples" }, html("em", {}, gaps), cells.map((cell) => cell || "–").join(" · ")),
  ];
  return html("tr", { "data-column": name, "data-role": role }, ...contents);
}

export function columnHeader() {
  const keys = ["table_column", "table_role", "table_kind", "table_first_cells"];
  return html("tr", {}, ...keys.map((key) => word(key, "th")));
}
