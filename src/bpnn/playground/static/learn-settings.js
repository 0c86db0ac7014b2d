// The Learn view's form, which mirrors the page's address.
import { recall, remember } from "./address.js";
import { byId, field, html, number, select, word } from "./dom.js";

const DEFAULTS = {
  data: "circle", hidden: "6,4", activation: "tanh", steepness: 1, noise: 0.05, seed: 1, speed: 1, race: false,
  solverA: "gd", lossA: "squared", rateA: 0.03, penaltyA: 0, batchA: 16,
  solverB: "gd", lossB: "hybrid", rateB: 0.03, penaltyB: 0, batchB: 16,
};
const PRESETS = {
  losses: { ...DEFAULTS, data: "xor", race: true, rateA: 0.01, rateB: 0.01 },
  solvers: { ...DEFAULTS, data: "spirals", hidden: "8,8", noise: 0.02, race: true, solverB: "lm", lossB: "squared", penaltyB: 0.01 },
};

export function learnSettings(choices) {
  const form = byId("learn-form");

  function write(settings) {
    for (const name of Object.keys(DEFAULTS)) {
      if (name === "race") form.race.checked = String(settings.race) === "true";
      else form.elements[name].value = settings[name];
    }
  }

  /** Also greys out what the chosen solvers ignore, and notes the settings in the address. */
  function read() {
    const value = (name) => form.elements[name].value;
    const rivals = ["A", "B"].map((side) => {
      const uses = choices.solvers[value(`solver${side}`)] ?? [];
      form[`rate${side}`].disabled = !uses.includes("learning_rate");
      form[`batch${side}`].disabled = !uses.includes("batch_size");
      const [rate, penalty, batch] = ["rate", "penalty", "batch"].map((name) => Number(value(name + side)));
      return { solver: value(`solver${side}`), loss: value(`loss${side}`), rate, penalty, batch };
    });
    byId("rival-b").hidden = !form.race.checked;
    remember({ ...Object.fromEntries(Object.keys(DEFAULTS).map((name) => [name, value(name)])), race: form.race.checked });
    return {
      ...Object.fromEntries(["data", "activation", "steepness", "noise", "seed"].map((name) => [name, value(name)])),
      hidden: value("hidden").split(/[^\d]+/).filter(Number), rivals: rivals.slice(0, form.race.checked ? 2 : 1),
    };
  }

  byId("sets").append(...choices.sets.map((value) => html("label", {}, html("input", { type: "radio", name: "data", value }), " ", word(value))));
  byId("shared").append(
    field("hidden", html("input", { name: "hidden", type: "text" })), field("activation", select("activation", choices.activations)),
    field("steepness", number("steepness", { min: 0 })), field("noise", number("noise", { min: 0, max: 1 })),
    field("seed", number("seed", { min: 0, step: 1 })), field("speed", select("speed", [1, 3, 10, 30])),
  );
  for (const side of ["A", "B"]) {
    byId(`rival-${side.toLowerCase()}`).lastChild.append(
      field("solver", select(`solver${side}`, Object.keys(choices.solvers))), field("loss", select(`loss${side}`, choices.losses)),
      field("rate", number(`rate${side}`, { min: 0 })), field("penalty", number(`penalty${side}`, { min: 0 })),
      field("batch", select(`batch${side}`, [1, 16, 64, [0, "allRows"]])),
    );
  }
  form.onsubmit = (event) => event.preventDefault();
  write({ ...DEFAULTS, ...recall() });
  return { form, read, usePreset: (name) => write(PRESETS[name]) };
}
