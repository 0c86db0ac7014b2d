// The Learn view: asks the server for one frame after another, and shows them.
import { TAB_KEY } from "./address.js";
import { Server } from "./api.js";
import { byId, setTitle } from "./dom.js";
import { latest, safely } from "./handlers.js";
import { RivalCard } from "./learn-card.js";
import { Curves } from "./learn-curves.js";
import { LearnForm } from "./learn-form.js";
import { epochOf, verdict, writeEpoch } from "./learn-race.js";
import { SIDES } from "./learn-settings.js";

const server = new Server("api", TAB_KEY);

export async function startLearn() {
  return new LearnView(await server.ask("learn-choices"));
}

class LearnView {
  #form;
  #cards;
  #curves = new Curves();
  #wanted = null; // what the form last said, when it could be read
  #lesson = null; // the settings that it began with, the points, and the rivals
  #playing = false;
  #mustRestart = false;
  #epochsWanted = 0;
  #nextFrame = latest(() => this.#fetchFrame());
  #keepPlaying = latest(() => this.#playWhileWanted());

  constructor(choices) {
    this.#form = new LearnForm(choices, safely(() => this.#update()));
    this.#cards = SIDES.map((side, place) => new RivalCard(side, this.#form.rivalFields(place)));
    byId("rivals").append(...this.#cards.map(({ element }) => element));
    byId("play").onclick = safely(() => (this.#playing ? this.#setPlaying(false) : this.#play()));
    byId("one-epoch").onclick = safely(() => this.#trainOneEpoch());
    byId("learn-reset").onclick = safely(() => this.#reset());
    for (const button of document.querySelectorAll("[data-preset]")) {
      button.onclick = safely(() => this.#playPreset(button.dataset.preset));
    }
    addEventListener("resize", () => this.#draw());
  }

  async enter() {
    this.#draw();
    await this.#update();
  }

  leave() {
    this.#setPlaying(false);
  }

  /** A faulty field pauses the lesson, and changes nothing else. */
  #readForm() {
    this.#cards[1].element.hidden = !this.#form.racing;
    try {
      this.#wanted = this.#form.read();
    } catch (error) {
      this.#setPlaying(false);
      throw error;
    }
  }

  async #update() {
    this.#readForm();
    await this.#nextFrame();
  }

  async #play() {
    this.#readForm();
    this.#mustRestart ||= this.#isOver;
    this.#setPlaying(true);
    await this.#keepPlaying();
  }

  async #playWhileWanted() {
    try {
      while (this.#playing) {
        this.#epochsWanted = this.#wanted.speed;
        const repainted = new Promise(requestAnimationFrame);
        await Promise.all([this.#nextFrame(), repainted]);
      }
    } finally {
      this.#setPlaying(false);
    }
  }

  #setPlaying(playing) {
    this.#playing = playing;
    byId("play").classList.toggle("playing", playing);
    setTitle(byId("play"), playing ? "pause" : "play");
  }

  async #playPreset(name) {
    this.#form.usePreset(name);
    this.#mustRestart = true;
    await this.#play();
  }

  async #trainOneEpoch() {
    this.#setPlaying(false);
    this.#readForm();
    this.#epochsWanted += 1;
    await this.#nextFrame();
  }

  async #reset() {
    this.#setPlaying(false);
    this.#readForm();
    this.#mustRestart = true;
    this.#epochsWanted = 0;
    await this.#nextFrame();
  }

  get #isOver() {
    return this.#lesson?.rivals.every(({ state }) => state !== "running") ?? false;
  }

  async #fetchFrame() {
    const settings = this.#wanted.lesson;
    if (this.#mustRestart || !this.#canGoOnWith(settings)) await this.#begin(settings);
    await this.#sendRates(settings);
    const epochs = this.#epochsWanted;
    this.#epochsWanted = 0;
    if (epochs > 0) {
      const answer = await server.ask("learn", { epochs });
      this.#takeFrames(answer.rivals);
    }
    if (this.#isOver && !this.#mustRestart) this.#setPlaying(false);
    this.#draw();
  }

  /** Only a rate may change in the middle of a run, and only while its rival is still training. */
  #canGoOnWith(settings) {
    if (!this.#lesson) return false;
    const { settings: begunWith, rivals } = this.#lesson;
    if (apartFromRates(settings) !== apartFromRates(begunWith)) return false;
    return rivals.every(({ rate, state }, place) => state === "running" || rate === settings.rivals[place].rate);
  }

  async #sendRates(settings) {
    for (const [place, rival] of this.#lesson.rivals.entries()) {
      const { rate } = settings.rivals[place];
      if (rate === rival.rate) continue;
      await server.ask("set-rate", { rival: place, rate });
      rival.rate = rate;
      if (epochOf(rival) > 0) rival.newRates.set(epochOf(rival), rate);
    }
  }

  async #begin(settings) {
    this.#mustRestart = false;
    const { points, training, rivals: frames } = await server.ask("begin", settings);
    const atStart = (rival, place) => ({ ...rival, side: SIDES[place], scores: [], newRates: new Map() });
    const rivals = settings.rivals.map(atStart);
    this.#lesson = { settings, points, training, rivals };
    this.#takeFrames(frames);
  }

  #takeFrames(frames) {
    for (const [place, { state, scores, picture }] of frames.entries()) {
      const rival = this.#lesson.rivals[place];
      Object.assign(rival, { state, picture });
      rival.scores.push(...scores);
    }
  }

  #draw() {
    if (!this.#lesson || byId("learn").hidden) return;
    const { rivals } = this.#lesson;
    const { goal } = this.#wanted;
    byId("epoch").textContent = writeEpoch(Math.max(...rivals.map(epochOf)));
    byId("verdict").replaceChildren(...verdict(rivals, goal));
    this.#curves.draw({ rivals, goal });
    for (const [place, rival] of rivals.entries()) {
      const card = this.#cards[place];
      if (!card.element.hidden) card.draw(rival, this.#lesson);
    }
  }
}

function apartFromRates(settings) {
  return JSON.stringify(settings, (name, value) => (name === "rate" ? undefined : value));
}
