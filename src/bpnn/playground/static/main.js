// Starts the three views, and switches between them and between languages.
import { recall, remember } from "./address.js";
import { ask, safely } from "./api.js";
import { byId } from "./dom.js";
import { learnView } from "./learn.js";
import { stepView } from "./step.js";
import { tableView } from "./table.js";
import { language, setLanguage } from "./words.js";

setLanguage(recall().lang ?? (navigator.language.startsWith("zh") ? "zh" : "en"));

safely(async () => {
  const choices = await ask("choices");
  const views = { step: stepView(choices), learn: learnView(choices), table: tableView(choices) };
  let current;

  const open = safely(async (name) => {
    views[current]?.leave?.();
    current = Object.hasOwn(views, name) ? name : "learn";
    remember({ view: current, lang: language() });
    for (const button of document.querySelectorAll("nav button")) {
      button.setAttribute("aria-current", button.dataset.view === current);
      byId(button.dataset.view).hidden = button.dataset.view !== current;
    }
    await views[current].enter();
  });

  for (const button of document.querySelectorAll("nav button")) button.onclick = () => open(button.dataset.view);
  byId("language").onclick = () => {
    setLanguage(language() === "en" ? "zh" : "en");
    open(current);
  };
  addEventListener("hashchange", () => location.reload());
  await open(recall().view);
})();
