// Whether a result still answers what the forms ask. Each comes with the request that made it.
import { byId } from "./dom.js";

const CHANGE = "change";

/** The listener hears of any change to a form, a file or a run. */
export function onAnyChange(listener) {
  byId("table").addEventListener("input", listener);
  byId("table").addEventListener(CHANGE, listener);
}

/** For a change that no control makes. */
export function announceChange() {
  byId("table").dispatchEvent(new Event(CHANGE));
}

/** `request()` gives what the forms ask now. Forms that cannot be read ask something else, too. */
export function isOutdated(asked, request) {
  try {
    return canonical(asked) !== canonical(request());
  } catch {
    return true;
  }
}

/** As JSON in which the order of an object's keys does not count. */
function canonical(request) {
  return JSON.stringify(request, (_, value) => {
    if (value === null || typeof value !== "object" || Array.isArray(value)) return value;
    return Object.fromEntries(Object.keys(value).toSorted().map((key) => [key, value[key]]));
  });
}
