// Talking to the server. Each tab has its own key, and so its own state there.
import { byId } from "./dom.js";
import { language, say } from "./words.js";

const tab = crypto.randomUUID();

export const address = (path, query = {}) => `${path}?${new URLSearchParams({ tab, lang: language(), ...query })}`;

export function show(message) {
  byId("message").textContent = message;
  byId("message").hidden = !message;
}

function checked(answer) {
  if (answer.problem) throw new Error(answer.problem);
  return answer;
}

const post = (action, body, query) =>
  fetch(address(`api/${action}`, query), { method: "POST", body: body instanceof Blob ? body : JSON.stringify(body) });

export const ask = async (action, body = {}, query = {}) => checked(await (await post(action, body, query)).json());

/** For an answer that comes as lines of progress and then a result. */
export async function follow(action, body, onProgress) {
  const reader = (await post(action, body)).body.pipeThrough(new TextDecoderStream()).getReader();
  for (let text = "", part; !(part = await reader.read()).done; ) {
    const lines = (text + part.value).split("\n");
    text = lines.pop();
    for (const answer of lines.map((line) => JSON.parse(line))) {
      if (!("progress" in answer)) return checked(answer);
      onProgress(answer.progress);
    }
  }
  throw new Error(say("noServer"));
}

export async function download(kind) {
  const response = await fetch(address(`file/${kind}`));
  if (!response.headers.has("X-File-Name")) checked(await response.json());
  const link = document.createElement("a");
  link.href = URL.createObjectURL(await response.blob());
  link.download = decodeURIComponent(response.headers.get("X-File-Name"));
  link.click();
  setTimeout(() => URL.revokeObjectURL(link.href), 60_000);
}

/** Wraps a handler so that a failure becomes a message and the page goes on working. */
export const safely = (handler) => async (...args) => {
  show("");
  try {
    await handler(...args);
  } catch (error) {
    show(error instanceof TypeError && /fetch|network|load failed/i.test(error.message) ? say("noServer") : error.message);
  }
};

/** Wraps a slow refresh so that calls never overlap and the last one always runs. */
export function latest(refresh) {
  let running = null, again = false;
  const drain = async () => {
    try {
      do { again = false; await refresh(); } while (again);
    } finally {
      running = null;
    }
  };
  return () => { again = true; return (running ??= drain()); };
}
