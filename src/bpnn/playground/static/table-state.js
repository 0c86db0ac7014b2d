// All that the Your table view remembers. It belongs to this browser tab, and survives a reload.
// Files, runs and results are on the server, and are known here by keys that no restart uses again for another.

/**
 * @typedef {{key: string, name: string}} Upload
 * @typedef {Object<string, string | boolean>} Contents What was typed or chosen in a form, by control.
 *
 * @typedef {Object} Setup A file, and all that the user chose about it.
 * @property {Upload} file
 * @property {Contents} reading
 * @property {Object<string, "input" | "target" | "ignore">} roles By column, even one of another sheet.
 * @property {Object<string, "numeric" | "categorical">} kinds Likewise.
 * @property {Contents} training
 * @property {Contents} forecast
 * @property {?Upload} future The drivers' values for a forecast.
 *
 * @typedef {Object} Recipe What made a run.
 * @property {Setup} setup
 * @property {Object} request As the server got it.
 *
 * @typedef {Object} State
 * @property {string} tab The key under which the server knows this tab.
 * @property {?Setup} setup
 * @property {?Setup} earlierSetup That of the file before.
 * @property {?{file: Upload, sheets: string[], reading: Contents}} newRows
 * @property {?string} run The key of the one in view.
 * @property {Object<string, Recipe>} recipes By run.
 * @property {Object<string, Contents>} questions The forms about a model, by what it predicts.
 * @property {Object<string, string>} tabs The one that is chosen in each row of tabs.
 */

const STORAGE_KEY = "table";

/** @type {State} */
export const state = JSON.parse(sessionStorage.getItem(STORAGE_KEY)) ?? {
  tab: crypto.randomUUID(),
  setup: null,
  earlierSetup: null,
  newRows: null,
  run: null,
  recipes: {},
  questions: {},
  tabs: {},
};

/** @returns {Setup} */
export function blankSetup(file) {
  return { file, reading: {}, roles: {}, kinds: {}, training: {}, forecast: {}, future: null };
}

/** Models of the same targets share them, so that the next round has the same goals and limits. */
export function questionsAbout(outputs) {
  const key = JSON.stringify(outputs.toSorted());
  state.questions[key] ??= {};
  return state.questions[key];
}

function save() {
  sessionStorage.setItem(STORAGE_KEY, JSON.stringify(state));
}

addEventListener("pagehide", save);
document.addEventListener("visibilitychange", save); // a browser may discard a hidden tab without a word
