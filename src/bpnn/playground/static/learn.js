// The Learn view: asks the server for one frame after another, and shows them.
import { ask, latest, safely } from "./api.js";
import { byId, html } from "./dom.js";
import { drawCurves, drawRival } from "./learn-canvas.js";
import { learnSettings } from "./learn-settings.js";
import { say } from "./words.js";

const MOST_CURVE_POINTS = 600;

export function learnView(choices) {
  const { form, read, usePreset } = learnSettings(choices);
  let settings, lesson, curves, playing = false, stale = true, epochs = 0;

  function draw() {
    byId("play").textContent = say(playing ? "pause" : "play");
    if (!lesson) return;
    lesson.rivals.forEach((frame, index) => {
      const card = byId("rivals").children[index], figures = { epoch: frame.epoch, train: frame.train.toFixed(4), test: frame.test.toFixed(4) };
      const right = settings.data === "surface" ? "" : say("right", { share: Math.round(100 * frame.right[1]) });
      card.querySelector("output").textContent = say("status", figures) + right + (frame.ended && say(frame.ended));
      drawRival(card.querySelector("canvas"), frame, lesson);
    });
    drawCurves(byId("curves"), curves);
  }

  async function begin() {
    const wanted = read();
    [stale, lesson] = [false, null];
    [settings, lesson] = [wanted, await ask("begin", wanted)];
    curves = lesson.rivals.map(() => []);
    byId("rivals").className = lesson.rivals.length > 1 ? "racing" : "";
    byId("rivals").replaceChildren(...settings.rivals.map(({ solver, loss }, index) => html("section", { class: "card rival" },
      html("div", { class: "heading" }, html("h2", {}, html("i", { class: `swatch ${"ab"[index]}` }), ` ${"AB"[index]}: ${solver}, ${loss}`), html("output", { class: "quiet", "aria-live": "off" })),
      html("canvas", { role: "img", "aria-label": say("picture") }))));
  }

  const frame = latest(async () => {
    const count = epochs;
    epochs = 0;
    if (stale || !lesson) await begin();
    else Object.assign(lesson, await ask("learn", { epochs: count }));
    curves = curves.map((curve, index) => {
      const { epoch, train, test } = lesson.rivals[index];
      const kept = curve.length < MOST_CURVE_POINTS ? curve : curve.filter((_, place) => place % 2 === 0);
      return [...kept, { epoch, train, test }];
    });
    playing &&= !lesson.rivals.every((rival) => rival.ended);
    draw();
  });

  const play = safely(async () => {
    if (playing) return;
    try {
      for (playing = true; playing; ) {
        epochs = Number(form.speed.value) || 1;
        await Promise.all([frame(), new Promise(requestAnimationFrame)]);
      }
    } finally {
      playing = false;
      draw();
    }
  });

  const restart = safely(() => { stale = true; return frame(); });
  const pause = () => { playing = false; };
  form.onchange = ({ target }) => (target.name === "speed" ? read() : restart());
  byId("play").onclick = () => (playing ? pause() : play());
  byId("one-epoch").onclick = safely(() => { pause(); epochs = 1; return frame(); });
  byId("learn-reset").onclick = () => { pause(); restart(); };
  for (const button of document.querySelectorAll("[data-preset]")) {
    button.onclick = () => { usePreset(button.dataset.preset); stale = true; play(); };
  }
  addEventListener("resize", () => byId("learn").hidden || draw());
  return { enter: () => { draw(); return frame(); }, leave: pause };
}
