// The Your table view, from a trained model on: scores, what-if sliders, downloads and the report.
import { address, ask, download, latest, safely } from "./api.js";
import { byId, figure, html, select, word } from "./dom.js";
import { language, say } from "./words.js";

const DAY = 86_400_000;

function slider({ name, kind, low, high, levels, start }) {
  const range = { type: "range", min: low, max: high, step: "any", value: start };
  const control = kind === "category" ? select("", levels) : html("input", range), shown = html("output");
  const value = () => {
    const number = control.valueAsNumber;
    if (kind !== "category") shown.textContent = kind === "date" ? new Date(number * DAY).toISOString().slice(0, 10) : figure(number, 5);
    return [name, kind === "category" ? control.value : number];
  };
  return { value, element: html("label", {}, name, control, shown) };
}

const answer = ({ name, text, share, interval }) => [
  html("div", {}, name, html("strong", {}, text), ...(share === undefined ? [] : [html("progress", { value: share })])),
  ...(interval ? [html("div", { class: "quiet" }, word("interval"), interval)] : []),
];

const table = (rows) => html("table", {}, ...rows.map((row, index) => html("tr", {}, ...row.map((cell) => html(index ? "td" : "th", {}, cell)))));

export function resultPanel(upload) {
  let sliders = [];

  const whatIf = latest(async () => {
    const answers = await ask("what-if", Object.fromEntries(sliders.map(({ value }) => value())));
    byId("answers").replaceChildren(...answers.flatMap(answer));
  });

  function show(result) {
    const button = (kind) => ({ "data-download": kind, onclick: safely(() => download(kind)) });
    sliders = result.inputs.map(slider);
    byId("sliders").replaceChildren(...sliders.map(({ element }) => element));
    byId("split").textContent = (result.stopped ? say("stopped") : "") + result.split;
    byId("scores").replaceChildren(...result.tables.map(table));
    byId("command").textContent = result.command;
    byId("downloads").replaceChildren(
      ...["model", "report", "rows"].map((kind) => word(kind, "button", button(kind))),
      word("exportAs", "span", { class: "quiet" }), ...result.exports.map((kind) => html("button", button(kind), kind)));
    byId("predicted").textContent = "";
    byId("report").src = address("file/report", { shown: Date.now() });
    byId("result").hidden = false;
    return whatIf();
  }

  byId("sliders").oninput = safely(whatIf);
  byId("second-file").onchange = safely(async ({ target }) => {
    if (!target.files[0]) return;
    const counts = await upload("predict", target.files[0]).finally(() => { target.value = ""; });
    await download("predicted");
    byId("predicted").textContent = say("predicted", counts);
  });
  return {
    show,
    clear: () => { byId("result").hidden = true; },
    translate: async () => byId("result").hidden || show(await ask("result", { lang: language() })),
  };
}
