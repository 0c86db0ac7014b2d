// One rival's card: its fields, its network, its output's map and its scores.
// The pointer picks out a weight, or a unit, whose map then takes the output's place.
import { figure, html } from "./dom.js";
import { drawNetwork } from "./learn-network.js";
import { drawPlane } from "./learn-plane.js";
import { classOf, epochOf, titleOf, writeEpoch, writeErrors } from "./learn-race.js";
import { ABOUT_SOLVERS } from "./learn-settings.js";
import { say } from "./words.js";

const SET_WITHOUT_CLASSES = "surface";

export class RivalCard {
  element;
  #title = html("h2");
  #aboutSolver = html("span", { class: "quiet about" });
  #status = html("output", { class: "quiet", "aria-live": "off" });
  #network = html("canvas", { class: "network", role: "img" });
  #map = html("canvas", { class: "map" });
  #caption = html("figcaption");
  #shown = null;
  #pointer = null;

  constructor(side, fields) {
    this.#title.textContent = side;
    this.element = html(
      "section",
      { class: `card rival ${classOf({ side })}` },
      html("div", { class: "heading" }, this.#title, this.#aboutSolver),
      html("div", { class: "fields" }, ...fields),
      html("div", { class: "frame" }, this.#network),
      html("figure", {}, this.#map, this.#caption),
      this.#status,
    );
    const follow = ({ offsetX, offsetY }) => this.#pointAt({ x: offsetX, y: offsetY });
    this.#network.onpointermove = follow;
    this.#network.onclick = follow; // a tap
    this.#network.onpointerleave = () => this.#pointAt(null);
  }

  draw(rival, lesson) {
    this.#shown = { rival, lesson };
    this.element.classList.toggle("diverged", rival.state === "diverged");
    this.#title.textContent = titleOf(rival);
    this.#aboutSolver.textContent = say(ABOUT_SOLVERS[rival.solver]);
    this.#status.textContent = statusLine(rival, lesson);
    this.#network.ariaLabel = say("picture");
    const { tile, link } = drawNetwork(this.#network, rival.picture, this.#pointer);
    drawPlane(this.#map, tile ? tile.map : rival.picture.surface, lesson);
    this.#caption.textContent = captionFor(tile, link);
  }

  #pointAt(pointer) {
    this.#pointer = pointer;
    if (this.#shown) this.draw(this.#shown.rival, this.#shown.lesson);
  }
}

function captionFor(tile, link) {
  if (tile) return say(tile.layer === 0 ? "showing_input" : "showing_unit", { layer: tile.layer, unit: tile.unit + 1 });
  if (link) return say("showing_weight", { weight: figure(link.weight) });
  return say("showing_output");
}

function statusLine(rival, { settings }) {
  const score = rival.scores.at(-1);
  const parts = [say("status", { epoch: writeEpoch(epochOf(rival)), ...writeErrors(score) })];
  if (settings.data !== SET_WITHOUT_CLASSES) parts.push(say("right", { share: Math.floor(100 * score.right) }));
  if (rival.state !== "running") parts.push(say(rival.state));
  return parts.join(" · ");
}
