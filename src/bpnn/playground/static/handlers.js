// Wrappers for event handlers that wait for the server.
import { byId } from "./dom.js";
import { say } from "./words.js";

/** A handler whose failure becomes a message, so that the page goes on working. */
export function safely(handler) {
  return async (...args) => {
    showMessage("");
    try {
      await handler(...args);
    } catch (error) {
      showMessage(textOf(error));
    }
  };
}

/** What the user is told of an error. */
export function textOf(error) {
  return isConnectionError(error) ? say("no_server") : error.message;
}

/** A slow refresh whose calls never overlap. Calls that come meanwhile become one more run at the end. */
export function latest(refresh) {
  let running = null;
  let wanted = false;

  function unlessOutdated(error) {
    if (!wanted) throw error;
  }

  async function runWhileWanted() {
    try {
      while (wanted) {
        wanted = false;
        await Promise.resolve(refresh()).catch(unlessOutdated);
      }
    } finally {
      running = null;
    }
  }

  return () => {
    wanted = true;
    running ??= runWhileWanted();
    return running;
  };
}

function showMessage(text) {
  byId("message").textContent = text;
  byId("message").hidden = !text;
}

/** A failed fetch is a mere TypeError, which each browser words in its own way. */
function isConnectionError(error) {
  return error instanceof TypeError && /fetch|network|load failed/i.test(error.message);
}
