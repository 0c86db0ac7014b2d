// A result's table. One that is wider than its place goes on below itself, so that no column is out of sight.
import { html } from "./dom.js";
import { say } from "./words.js";

const LONG_CELL = 24; // letters, from which a cell's text may wrap
const SCROLLBAR_PIXELS = 18;

export function resultTable({ rows, left, more }) {
  const place = html("div");
  const allColumns = [...rows[0].keys()];
  let fittedWidth = 0;

  function fit() {
    if (place.clientWidth === 0 || place.clientWidth === fittedWidth) return;
    fittedWidth = place.clientWidth;
    const whole = sheet(rows, left, allColumns);
    place.replaceChildren(whole);
    if (whole.scrollWidth <= whole.clientWidth) return;
    const widths = [...whole.querySelectorAll("th")].map((heading) => heading.offsetWidth);
    const parts = runsOfColumns(rows[0], widths, fittedWidth - SCROLLBAR_PIXELS);
    place.replaceChildren(...parts.map((columns) => sheet(rows, left, columns)));
  }

  place.append(sheet(rows, left, allColumns));
  new ResizeObserver(() => requestAnimationFrame(fit)).observe(place); // an observer must not itself resize
  const rest = more ? say("table_more_rows", { count: more }) : "";
  return html("div", {}, place, html("p", { class: "quiet" }, rest));
}

/** Each run begins with the first column, which names the rows. */
function runsOfColumns(header, widths, room) {
  const runs = [[0]];
  for (const group of inseparable(header)) {
    const run = runs.at(-1);
    const needed = [...run, ...group].reduce((sum, column) => sum + widths[column], 0);
    if (needed > room && run.length > 1) runs.push([0, ...group]);
    else run.push(...group);
  }
  return runs;
}

/** The other columns in groups. A heading that repeats, as "90% interval" does, is about the column before it. */
function inseparable(header) {
  const groups = [];
  for (let column = 1; column < header.length; column++) {
    const repeats = header.indexOf(header[column]) !== header.lastIndexOf(header[column]);
    if (repeats && groups.at(-1)?.length === 1) groups.at(-1).push(column);
    else groups.push([column]);
  }
  return groups;
}

/** The `left` columns hold words. */
function sheet([header, ...rows], left, columns) {
  function cell(tag, text, column) {
    const element = html(tag, {}, text);
    element.classList.toggle("words", column < left);
    element.classList.toggle("long", text.length > LONG_CELL);
    return element;
  }

  const row = (tag, cells) => html("tr", {}, ...columns.map((column) => cell(tag, cells[column], column)));
  const body = html("tbody", {}, ...rows.map((cells) => row("td", cells)));
  return html("div", { class: "sheet" }, html("table", {}, html("thead", {}, row("th", header)), body));
}
