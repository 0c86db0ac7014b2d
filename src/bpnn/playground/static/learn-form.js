// The Learn view's controls: the data's thumbnails, the steppers for layers and units, and the fields.
import { checkpoint } from "./address.js";
import { byId, html, word } from "./dom.js";
import { drawThumbnail } from "./learn-plane.js";
import { ALL_POINTS, PRESETS, rivalSettings, sharedSettings, SIDES } from "./learn-settings.js";
import { Settings } from "./settings.js";
import { say } from "./words.js";

const NEW_LAYER_UNITS = 4;

export class LearnForm {
  #settings = new Settings(byId("learn"), "");
  #raceBox = byId("learn").querySelector("[name=race]");
  #choices;
  #shared;
  #rivals;
  #onChange;
  #sizes = []; // of the hidden layers: the last that could be read
  #steppers;

  constructor(choices, onChange) {
    this.#choices = choices;
    this.#shared = sharedSettings(choices);
    this.#rivals = SIDES.map((side) => rivalSettings(choices, side));
    this.#onChange = onChange;
    const { data, race, ...inFields } = this.#shared;
    byId("sets").append(...Object.entries(choices.sets).map(([name, points]) => thumbnail(name, points)));
    byId("sets").onchange = ({ target }) => this.#settings.write(data, target.value);
    this.#raceBox.onchange = () => this.#settings.write(race, this.#raceBox.checked);
    byId("shared").prepend(...this.#fields(inFields));
    this.#steppers = this.#makeSteppers();
    byId("steppers").append(...this.#steppers.map(({ element }) => element));
    byId("learn").onchange = onChange;
  }

  /** For the card of the rival at this place in SIDES. */
  rivalFields(place) {
    return this.#fields(this.#rivals[place]);
  }

  get racing() {
    return this.#settings.text(this.#shared.race) === "true";
  }

  usePreset(name) {
    checkpoint();
    for (const one of [this.#shared, ...this.#rivals].flatMap(Object.values)) {
      this.#settings.write(one, PRESETS[name][one.name] ?? one.initial);
    }
  }

  /** The `lesson` as the server takes it, the `goal` and the `speed`. It throws a complaint about a faulty field. */
  read() {
    this.#reflect();
    const values = Object.entries(this.#shared).map(([name, one]) => [name, this.#settings.read(one)]);
    const { race, goal, speed, ...shared } = Object.fromEntries(values);
    const rivals = race ? this.#rivals : this.#rivals.slice(0, 1);
    return { lesson: { ...shared, rivals: rivals.map((rival) => this.#readRival(rival)) }, goal, speed };
  }

  #fields(settings) {
    return Object.values(settings).map((one) => this.#settings.field(one));
  }

  /** A field that is greyed out is not read, so it cannot be in the way. */
  #readRival({ solver, loss, rate, penalty, batch }) {
    const read = (one) => this.#settings.read(one);
    const ifUsed = (one, otherwise) => (this.#settings.controlOf(one).disabled ? otherwise : read(one));
    return {
      solver: read(solver),
      loss: read(loss),
      rate: ifUsed(rate, null),
      penalty: read(penalty),
      batch: ifUsed(batch, ALL_POINTS),
    };
  }

  /** Brings the controls that are not fields up to date, and greys out what a solver has no use for. */
  #reflect() {
    const settings = this.#settings;
    this.#raceBox.checked = this.racing;
    for (const radio of byId("sets").querySelectorAll("input")) {
      radio.checked = radio.value === settings.text(this.#shared.data);
    }
    for (const { solver, rate, batch } of this.#rivals) {
      const used = this.#choices.solvers[settings.text(solver)] ?? [];
      settings.controlOf(rate).disabled = !used.includes("learning_rate");
      settings.controlOf(batch).disabled = !used.includes("batch_size");
    }
    this.#sizes = settings.read(this.#shared.hidden);
    this.#showSizes();
  }

  /** One for the number of layers, and then one for each layer that there may be. */
  #makeSteppers() {
    const { most } = this.#choices;
    const withLayers = (count) => Array.from({ length: count }, (_, layer) => this.#sizes[layer] ?? NEW_LAYER_UNITS);
    const ofLayers = new Stepper(0, most.layers, (count) => this.#resize(withLayers(count)));
    const ofUnits = (_, layer) => new Stepper(1, most.units, (count) => this.#resize(this.#sizes.with(layer, count)));
    return [ofLayers, ...Array.from({ length: most.layers }, ofUnits)];
  }

  #showSizes() {
    const [ofLayers, ...ofUnits] = this.#steppers;
    const count = this.#sizes.length;
    ofLayers.show(count, { text: say("layer_count", { count }), fewer: say("remove_layer"), more: say("add_layer") });
    for (const [index, stepper] of ofUnits.entries()) {
      const units = this.#sizes[index];
      const layer = index + 1;
      stepper.element.hidden = units === undefined;
      stepper.show(units, { text: units, fewer: say("remove_unit", { layer }), more: say("add_unit", { layer }) });
    }
  }

  #resize(sizes) {
    this.#settings.write(this.#shared.hidden, sizes.join(",") || "0");
    this.#onChange();
  }
}

/** A count between − and +. Its buttons last, since a field that a press leaves redraws the form before the click. */
class Stepper {
  #fewer = html("button", {}, "−");
  #text = html("span");
  #more = html("button", {}, "+");
  element = html("span", { class: "stepper" }, this.#fewer, this.#text, this.#more);
  #least;
  #most;
  #count;

  constructor(least, most, onChange) {
    this.#least = least;
    this.#most = most;
    this.#fewer.onclick = () => onChange(this.#count - 1);
    this.#more.onclick = () => onChange(this.#count + 1);
  }

  show(count, { text, fewer, more }) {
    this.#count = count;
    this.#text.textContent = text;
    Object.assign(this.#fewer, { title: fewer, ariaLabel: fewer, disabled: count === this.#least });
    Object.assign(this.#more, { title: more, ariaLabel: more, disabled: count === this.#most });
  }
}

function thumbnail(name, points) {
  const radio = html("input", { type: "radio", name: "data", value: name });
  return html("label", {}, radio, drawThumbnail(points), word(name));
}
