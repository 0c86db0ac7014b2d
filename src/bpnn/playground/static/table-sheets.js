// A result's table. One that is wider than its place goes on below itself, so that no column is out of sight.
import { html } from "./dom.js";
import { say } from "./words.js";

const LONG_CELL = 24; // letters, from which a cell's text may wrap
const SCROLLBAR_PIXELS = 18;

export function resultTable({ rows, left, more }) {
  const place = html("div", { class: "sheets-of-table" });
  const allColumns = [...rows[0].keys()];
  let fittedWidth = 0;

  function fit() {
    if (place.clientWidth === 0 || place.clientWidth === fittedWidth) return;
    fittedWidth = place.clientWidth;
    const whole = sheet(rows, left, allColumns);
    place.replaceChildren(whole);
    if (whole.scrollWidth <= whole.clientWidth) return;
    const widths = [...whole.querySelectorAll("th")].map((heading) => heading.offsetWidth);
    const parts = runsOfColumns(widths, fittedWidth - SCROLLBAR_PIXELS);
    place.replaceChildren(...parts.map((columns) => sheet(rows, left, columns)));
  }

  place.append(sheet(rows, left, allColumns));
  new ResizeObserver(() => requestAnimationFrame(fit)).observe(place); // an observer must not itself resize
  const rest = more ? say("table_more_rows", { count: more }) : "";
  return html("div", {}, place, html("p", { class: "quiet" }, rest));
}

/** Each run begins with the first column, which names the rows. */
function runsOfColumns(widths, room) {
  const runs = [[0]];
  for (let column = 1; column < widths.length; column++) {
    const run = runs.at(-1);
    const needed = [...run, column].reduce((sum, index) => sum + widths[index], 0);
    if (needed > room && run.length > 1) runs.push([0, column]);
    else run.push(column);
  }
  return runs;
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
