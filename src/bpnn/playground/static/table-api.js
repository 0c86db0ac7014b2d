// The Your table view's requests.
import { checked, Server } from "./api.js";
import { state } from "./table-state.js";
import { say } from "./words.js";

const DOWNLOAD_MILLISECONDS = 60_000; // for the browser to save a file, before its contents are let go
const BYTES_A_MEGABYTE = 1_000_000;
const server = new Server("table", state.tab);

export const url = (path, query) => server.url(path, query);
export const ask = (action, request, query) => server.ask(action, request, query);
export const startJob = (name, request, address) => server.post(`job/${name}`, request, address);

/** Without the notice that the server is at work, for what the user need not wait for. */
export async function askQuietly(action, request) {
  const response = await server.post(action, request);
  return checked(await response.json());
}

/** Sends the file in a file input. A table gives its `key` and its `name`, and a model its `run`. */
export async function upload(picker, query = {}) {
  const [file] = picker.files;
  try {
    const { most_megabytes: megabytes } = await ask("choices");
    if (file.size > megabytes * BYTES_A_MEGABYTE) throw new Error(say("too_large", { megabytes }));
    return await ask("upload", file, { ...query, name: file.name });
  } finally {
    picker.value = ""; // or choosing the same file again would not count as a change
  }
}

/** A job's answer comes as lines of progress and then a result. */
export async function follow(response, onProgress) {
  for await (const line of lines(response)) {
    const answer = JSON.parse(line);
    if (!("progress" in answer)) return checked(answer);
    onProgress(answer.progress);
  }
  throw new Error(say("no_server"));
}

export async function download(kind, query) {
  const response = await fetch(url(`file/${kind}`, query));
  const name = response.headers.get("X-File-Name");
  if (name === null) checked(await response.json());
  const link = document.createElement("a");
  link.href = URL.createObjectURL(await response.blob());
  link.download = decodeURIComponent(name);
  link.click();
  setTimeout(() => URL.revokeObjectURL(link.href), DOWNLOAD_MILLISECONDS);
}

/** A response's whole lines, as they arrive. */
async function* lines(response) {
  const reader = response.body.pipeThrough(new TextDecoderStream()).getReader();
  let unfinished = "";
  while (true) {
    const { done, value } = await reader.read();
    if (done) return;
    const pieces = (unfinished + value).split("\n");
    unfinished = pieces.pop();
    yield* pieces;
  }
}
