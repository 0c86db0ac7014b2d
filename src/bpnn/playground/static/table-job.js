// The one job that runs at a time: its bar, its progress and its Stop button.
import { byId, word } from "./dom.js";
import { safely } from "./handlers.js";
import { ask, follow, startJob } from "./table-api.js";

/** The job's answer, which is `dropped` if it was stopped with nothing to keep. A result goes to its `address`. */
export async function runJob(name, request, address) {
  if (!byId("job").hidden) return { dropped: true }; // the second click of a double one
  const starter = document.activeElement;
  const started = startJob(name, request, address);
  byId("job-title").replaceChildren(word(name === "train" ? "table_training" : "table_working"));
  byId("table-stop").onclick = safely(async () => {
    byId("job-title").replaceChildren(word("table_stopping"));
    await started; // until then, the server has no job to stop
    await ask("stop");
  });
  showProgress(0);
  setBusy(true);
  try {
    return await follow(await started, showProgress);
  } finally {
    setBusy(false);
    if (document.activeElement === document.body) starter.focus({ preventScroll: true });
  }
}

/** Until there is any, the bar only shows that something is going on. */
function showProgress(done) {
  if (done > 0) byId("progress").value = done;
  else byId("progress").removeAttribute("value");
}

function setBusy(isBusy) {
  byId("job").hidden = !isBusy;
  for (const group of document.querySelectorAll("#table .idle-only")) group.disabled = isBusy;
}
