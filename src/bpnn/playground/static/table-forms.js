// Forms of options. A control labelled table_cv stands for --cv, and the server's messages name it by that label.
import { byId, field, html, select, textInput, word, wordOption } from "./dom.js";
import { safely } from "./handlers.js";
import { parseNumber } from "./numbers.js";
import { say } from "./words.js";

// The words for values in menus. Any other value is shown as it is typed on the command line.
const VALUE_WORDS = [
  ...["table_regression", "table_classification", "table_fast", "table_normal", "table_best", "table_rows"],
  ...["table_none", "table_sum", "table_mean", "table_day", "table_week", "table_month", "table_zero", "table_gap"],
];

const optionOf = (key) => key.replace("table_", "");

/** An option with no value is left for the server to decide. */
export const automatic = () => wordOption("automatic", "");
export const textField = (key, attributes) => field(key, textInput(optionOf(key), attributes));
export const countField = (key, attributes) => textField(key, { "data-reads": "count", ...attributes });

export function checkField(key) {
  return html("label", { class: "tick" }, html("input", { type: "checkbox", name: optionOf(key) }), word(key));
}

/** `places` lists some options' names under the ids of their elements. All others go to that of `otherPlace`. */
export function placeFields(fields, places, otherPlace) {
  const controls = new Map(fields.map((declared) => [declared.name, fieldOf(declared)]));
  byId(otherPlace).append(...controls.values());
  for (const [id, names] of Object.entries(places)) byId(id).append(...names.map((name) => controls.get(name)));
}

/** The control for an option, as the server declares it. */
export function fieldOf({ name, widget, default: usual, example, menu }) {
  const key = `table_${name}`;
  if (widget === "tick") return checkField(key);
  if (widget === "columns") return html("fieldset", { "data-option": name }, word(key, "legend"), html("div"));
  if (widget === "menu" || widget === "column") {
    const first = usual === null ? automatic() : valueOption(usual, "");
    const others = menu.filter((value) => value !== usual).map((value) => valueOption(value));
    const control = select(name, [first, ...others]);
    if (widget === "column") control.append(html("optgroup"));
    return field(key, control);
  }
  return textField(key, { placeholder: example || null, "data-reads": widget });
}

function valueOption(name, value = name) {
  return VALUE_WORDS.includes(`table_${name}`) ? wordOption(`table_${name}`, value) : html("option", { value }, name);
}

/** Fills the controls that choose among a table's columns. `keepForm` then brings back what was chosen. */
export function offerColumns(form, columns) {
  const names = columns.map(({ name }) => name);
  for (const group of form.querySelectorAll("optgroup")) {
    group.label = say("table_column");
    group.replaceChildren(...names.map((name) => html("option", { value: name }, name)));
  }
  for (const group of form.querySelectorAll("[data-option]")) {
    const box = (name) => html("input", { type: "checkbox", name: `${group.dataset.option}:${name}`, value: name });
    group.lastChild.replaceChildren(...names.map((name) => html("label", {}, box(name), name)));
  }
}

/** The options that are filled in, as the server takes them. A hidden group of controls does not count. */
export function readOptions(form) {
  const options = {};
  for (const control of controlsIn(form)) {
    const value = control.closest(".options[hidden]") ? null : readControl(control);
    if (value === null) continue;
    const list = control.closest("[data-option]")?.dataset.option;
    if (list) options[list] = [...(options[list] ?? []), control.value];
    else options[control.name] = value;
  }
  return options;
}

/** Null if it is empty or not ticked. */
export function readControl(control) {
  if (control.type === "checkbox") return control.checked || null;
  if (control.tagName === "SELECT") return control.value || null;
  const text = control.value.trim();
  const { reads = "text" } = control.dataset;
  if (text === "" && !control.hasAttribute("aria-required")) return accept(control, null);
  if (reads === "text") return accept(control, text);
  if (reads === "list") return accept(control, items(text));
  const number = parseNumber(text);
  if (reads === "count" && !Number.isInteger(number)) refuse(control, "table_needs_count");
  if (Number.isNaN(number)) refuse(control, "table_needs_number");
  return accept(control, number);
}

/** The items of a list. Semicolons lie between them, since a name or a mark may hold a comma. */
function items(text) {
  const trimmed = text.split(/[;；]/).map((item) => item.trim());
  return trimmed.filter((item) => item !== "");
}

export function accept(control, value) {
  control.removeAttribute("aria-invalid");
  return value;
}

/** Marks the control, and throws an error that names it. */
export function refuse(control, key) {
  control.setAttribute("aria-invalid", "true");
  control.closest("details")?.setAttribute("open", "");
  const name = control.getAttribute("aria-label") ?? control.labels[0].firstChild.textContent;
  throw new Error(say(key, { name }));
}

/**
 * Fills a form from its `contents`, and goes on writing each change there. A control that they do not name, or a
 * menu that lacks the value, is as it began.
 */
export function keepForm(form, contents) {
  for (const control of controlsIn(form)) {
    const value = contents[control.name];
    if (control.type === "checkbox") control.checked = value ?? control.defaultChecked;
    else if (control.tagName === "SELECT") selectOption([...control.options], value);
    else control.value = value ?? control.defaultValue;
  }
  form.oninput = ({ target: { name, type, checked, value } }) => {
    if (name) contents[name] = type === "checkbox" ? checked : value;
  };
  form.onchange = form.oninput;
}

function controlsIn(form) {
  return form.querySelectorAll("input[name], select[name]");
}

function selectOption(options, value) {
  const usual = options.find((option) => option.defaultSelected) ?? options[0];
  const chosen = options.find((option) => option.value === value) ?? usual;
  if (chosen) chosen.selected = true;
}

/** The action gets the value of the button that was pressed. */
export function onSubmit(form, action) {
  form.onsubmit = safely((event) => {
    event.preventDefault();
    return action(event.submitter?.value);
  });
}

/** The action gets the input, once a file has been chosen in it. */
export function onFile(picker, action) {
  picker.onchange = safely(() => picker.files.length > 0 && action(picker));
}
