// The Learn view's table of settings, and its presets.
import { choice, layerSizes, NOT_NEGATIVE, POSITIVE, SHARE, whole, wordedChoice } from "./kinds.js";
import { setting } from "./settings.js";
import { say } from "./words.js";

export const SIDES = ["A", "B"];

const EPOCHS_A_FRAME = [1, 3, 10, 30];
export const ALL_POINTS = 0; // as a batch size
const BATCH_SIZES = [1, 16, 64, ALL_POINTS];
const LARGEST_SEED = 999_999_999;
const FIRST_LOSSES = { A: "squared", B: "hybrid" };

// The key of the line that says what each is.
export const ABOUT_SOLVERS = {
  gd: "about_gd",
  momentum: "about_momentum",
  gdx: "about_gdx",
  adam: "about_adam",
  muon: "about_muon",
  rprop: "about_rprop",
  scg: "about_scg",
  lbfgs: "about_lbfgs",
  lm: "about_lm",
  br: "about_br",
  sgd: "about_sgd",
};

// Each lists how it differs from the initial settings.
export const PRESETS = {
  losses: { data: "xor", race: true, rateA: 0.01, rateB: 0.01 },
  solvers: { data: "spirals", hidden: "8,8", noise: 0.02, seed: 2, race: true, solverB: "lm", lossB: "squared" },
};

export function sharedSettings({ sets, activations, most }) {
  return {
    data: setting("data", "data", choice(Object.keys(sets)), "circle"),
    race: setting("race", "race", choice([false, true]), false),
    hidden: setting("hidden", "hidden", layerSizes({ fewest: 0, most, needs: "needs_hidden" }), "6,4"),
    activation: setting("activation", "activation", choice(activations), "tanh"),
    steepness: setting("steepness", "steepness", POSITIVE, 1),
    noise: setting("noise", "noise", SHARE, 0.05),
    seed: setting("seed", "seed", whole(0, LARGEST_SEED), 1),
    goal: setting("goal", "goal", POSITIVE, 0.01),
    speed: setting("speed", "speed", choice(EPOCHS_A_FRAME), 1),
  };
}

export function rivalSettings({ solvers, losses }, side) {
  const own = (word, kind, initial) => ({
    ...setting(word + side, word, kind, initial),
    label: () => say("of_rival", { field: say(word), side }),
  });
  const batchWord = (size) => (size === ALL_POINTS ? "all_rows" : null);
  return {
    solver: own("solver", choice(Object.keys(solvers)), "gd"),
    loss: own("loss", wordedChoice(losses), FIRST_LOSSES[side]),
    rate: own("rate", POSITIVE, 0.03),
    penalty: own("penalty", NOT_NEGATIVE, 0),
    batch: own("batch", choice(BATCH_SIZES, batchWord), 16),
  };
}
