// The Step view. Every number comes from the server's trace; this only chooses which to show.
import { ask, latest, safely } from "./api.js";
import { byId, field, html, number, select, word } from "./dom.js";
import { drawDiagram, LAST_STAGE, STAGE } from "./step-diagram.js";
import { say } from "./words.js";

const WEIGHTS = ["w1", "w2", "w3", "w4", "w5", "w6", "w7", "w8"];
const BIASES = ["b_h1", "b_h2", "b_o1", "b_o2"];
const SAMPLE = ["i1", "i2", "o1", "o2"];

export function stepView({ example }) {
  const form = byId("step-form"), names = [...WEIGHTS, ...BIASES];
  const values = (keys) => keys.map((key) => form[key].valueAsNumber);
  const write = (keys, numbers) => keys.forEach((key, index) => { form[key].value = numbers[index]; });
  let trace, stage = 0, chosen = "w5", earlier = [];

  function draw() {
    if (!trace) return;
    byId("stages").replaceChildren(...Object.values(STAGE).map((index) => html("li", { "aria-current": String(index === stage) }, say(`stage${index}`))));
    byId("stage-text").textContent = say(`about${stage}`, { step: earlier.length + 1, error: trace.error.toFixed(9), after: trace.error_after.toFixed(9) });
    byId("chain-title").textContent = say("chain", { name: chosen });
    byId("chain").textContent = trace.chains[chosen];
    byId("step-back").disabled = stage === 0 && !earlier.length;
    for (const name of names) {
      const row = form[name].closest("tr"), { gradient, new: updated } = trace.weights[name];
      row.className = name === chosen ? "chosen" : "";
      row.cells[2].textContent = stage >= STAGE.gradients ? gradient.toFixed(9) : "";
      row.cells[3].textContent = stage >= STAGE.update ? updated.toFixed(9) : "";
    }
    drawDiagram(byId("diagram"), trace, stage, chosen, choose);
  }

  function choose(name) {
    chosen = name;
    draw();
  }

  const refresh = latest(async () => {
    if (!form.checkValidity()) return;
    trace = await ask("step", {
      weights: values(WEIGHTS), biases: values(BIASES), input: values(SAMPLE.slice(0, 2)), target: values(SAMPLE.slice(2)),
      learning_rate: form.rate.valueAsNumber, loss: form.loss.value, update_biases: form.biases.value === "learned",
    });
    draw();
  });

  function reset() {
    write([...names, ...SAMPLE, "rate"], [...example.weights, ...example.biases.flatMap((bias) => [bias, bias]), ...example.input, ...example.target, example.learning_rate]);
    [stage, earlier] = [0, []];
  }

  const move = safely(async (by) => {
    if (!trace || (stage + by < 0 && !earlier.length)) return;
    stage += by;
    if (stage > LAST_STAGE) {
      earlier.push(values(names));
      write(names, names.map((name) => trace.weights[name].new));
    } else if (stage < 0) {
      write(names, earlier.pop());
    }
    stage = (stage + LAST_STAGE + 1) % (LAST_STAGE + 1);
    await refresh();
  });

  byId("step-sample").append(
    ...SAMPLE.map((name) => html("label", {}, word(name[0] === "i" ? "input" : "target"), ` ${name}`, number(name))),
    field("rate", number("rate", { min: 0 })), field("loss", select("loss", ["squared", "entropy", "hybrid"])),
    field("biases", select("biases", [["held", "held"], ["learned", "learned"]])),
  );
  byId("step-weights").append(...names.map((name) => html("tr", {},
    html("td", {}, html("button", { type: "button", onclick: () => choose(name) }, name)),
    html("td", {}, number(name, { "aria-label": name })), html("td"), html("td"))));
  form.oninput = safely(refresh);
  form.onsubmit = (event) => event.preventDefault();
  byId("step-next").onclick = () => move(1);
  byId("step-back").onclick = () => move(-1);
  byId("step-reset").onclick = safely(() => { reset(); return refresh(); });
  addEventListener("keydown", ({ key, target }) => {
    if (!byId("step").hidden && !target.closest("form") && ["ArrowLeft", "ArrowRight"].includes(key)) move(key === "ArrowLeft" ? -1 : 1);
  });
  reset();
  return { enter: refresh };
}
