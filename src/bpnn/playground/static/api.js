// Talking to the server.
import { withNotice } from "./waiting.js";
import { language } from "./words.js";

/** The routes under one prefix. The server keeps a state for each `tab`, which is any key that is hard to guess. */
export class Server {
  #prefix;
  #tab;

  constructor(prefix, tab) {
    this.#prefix = prefix;
    this.#tab = tab;
  }

  url(path, query = {}) {
    const parameters = new URLSearchParams({ tab: this.#tab, lang: language(), ...query });
    return `${this.#prefix}/${path}?${parameters}`;
  }

  /** The request is a file, or anything that JSON can hold. */
  post(action, request = {}, query = {}) {
    const body = request instanceof Blob ? request : JSON.stringify(request);
    return fetch(this.url(action, query), { method: "POST", body });
  }

  /** The answer to an action. A problem is thrown. */
  async ask(action, request, query) {
    const response = await withNotice(this.post(action, request, query));
    return checked(await response.json());
  }
}

export function checked(answer) {
  if (answer.problem) throw new Error(answer.problem);
  return answer;
}
