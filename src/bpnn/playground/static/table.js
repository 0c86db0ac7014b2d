// The Your table view, up to a trained model: the file, how it was read, the target, and training.
import { ask, follow, safely } from "./api.js";
import { byId, field, html, select } from "./dom.js";
import { resultPanel } from "./table-result.js";
import { language, say } from "./words.js";

const AUTOMATIC = ["", "automatic"];
const ROLES = ["input", "target", "ignore"].map((role) => [role, role]);

export function tableView(choices) {
  const form = byId("table-form"), text = (name) => html("input", { name, type: "text" });
  let preview, roles = new Map();

  function upload(action, file) {
    if (file.size > choices.most_upload) throw new Error(choices.too_large);
    return ask(action, file, { name: file.name });
  }
  const result = resultPanel(upload);

  function asked() {
    const given = Object.fromEntries([...new FormData(form)].filter(([, value]) => value));
    return { ...given, header: given.header && Number(given.header), lang: language() };
  }

  const withRole = (wanted) => [...roles].filter(([, role]) => role === wanted).map(([name]) => name);
  const nameTargets = () => { byId("train").textContent = say("train", { names: withRole("target").join(", ") || "…" }); };

  function heading({ name, kind, missing }) {
    const role = select("", ROLES);
    role.value = roles.get(name) ?? (kind === "id" ? "ignore" : "input");
    role.onchange = () => { roles.set(name, role.value); nameTargets(); };
    role.setAttribute("aria-label", name);
    return html("th", {}, html("span", {}, name), html("span", { class: "quiet" }, say(kind) + (missing ? say("gaps", { count: missing }) : "")), role);
  }

  async function read() {
    form.hidden = false;
    byId("train").disabled = true;
    nameTargets();
    for (const id of ["read-title", "preview", "notes"]) byId(id).replaceChildren();
    preview = await ask("preview", asked()).catch((error) => {
      byId("read-details").open = true;
      throw error;
    });
    const { columns, targets, notes } = preview;
    if (!columns.some(({ name }) => roles.has(name))) roles = new Map(targets.map((name) => [name, "target"]));
    byId("read-title").textContent = say("read", preview);
    byId("preview").append(html("tr", {}, ...columns.map(heading)), ...columns[0].cells.map((_, row) => html("tr", {}, ...columns.map(({ cells }) => html("td", {}, cells[row])))));
    byId("notes").append(...notes.map((note) => html("li", {}, note)));
    byId("train").disabled = false;
    nameTargets();
  }

  function busy(training) {
    byId("train").disabled = byId("file").disabled = training;
    byId("stop").hidden = byId("progress").hidden = !training;
    byId(training ? "stop" : "train").focus();
  }

  const train = safely(async () => {
    const [target, ignore] = ["target", "ignore"].map(withRole);
    if (!target.length) throw new Error(say("noTarget"));
    const numeric = preview.columns.filter(({ name, kind }) => kind === "id" && roles.get(name) === "input").map(({ name }) => name);
    busy(true);
    try {
      await result.show(await follow("train", { ...asked(), target, ignore, numeric }, (done) => { byId("progress").value = done; }));
    } finally {
      busy(false);
    }
  });

  byId("hints").append(
    field("sheet", text("sheet")), field("header", html("input", { name: "header", type: "number", min: 0 })), field("encoding", text("encoding")),
    field("decimal", select("decimal", [AUTOMATIC, ".", ","])), field("dates", select("dates", [AUTOMATIC, "dmy", "mdy", "ymd"])),
  );
  byId("train-options").append(
    field("task", select("task", [AUTOMATIC, ["regression", "regression"], ["classification", "classification"]])),
    field("effort", select("effort", [["", "normal"], ["fast", "fast"], ["best", "best"]])),
    field("oneNetwork", html("input", { name: "hidden", type: "text", placeholder: "10,5" })), field("solver", select("solver", [AUTOMATIC, ...Object.keys(choices.solvers)])),
  );
  byId("file").onchange = safely(async ({ target }) => {
    const [file] = target.files;
    if (!file) return;
    await upload("upload", file).finally(() => { target.value = ""; });
    form.reset();
    roles.clear();
    result.clear();
    byId("drop").classList.add("filled");
    await read();
  });
  byId("hints").onchange = safely(read);
  byId("stop").onclick = safely(() => ask("stop"));
  form.onsubmit = (event) => { event.preventDefault(); train(); };
  return { enter: async () => { if (preview && byId("stop").hidden) await Promise.all([read(), result.translate()]); } };
}
