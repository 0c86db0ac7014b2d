// What outlasts a reload: the settings in the page's address, which a link brings back too, and the tab's key.

const KEY_ITEM = "lessons-tab";

/** The server remembers only so many tabs, so a reload must not count as a new one. */
export const TAB_KEY = sessionStorage.getItem(KEY_ITEM) ?? crypto.randomUUID();

// It is stored only between pages, since a duplicated tab gets a copy of the storage and needs a key of its own.
sessionStorage.removeItem(KEY_ITEM);
addEventListener("pagehide", () => sessionStorage.setItem(KEY_ITEM, TAB_KEY));

export function recall() {
  const settings = new URLSearchParams(location.hash.slice(1));
  return Object.fromEntries(settings);
}

/** A value of null takes its name out of the address. */
export function remember(changes) {
  const entries = Object.entries({ ...recall(), ...changes });
  const settings = new URLSearchParams(entries.filter(([, value]) => value !== null));
  history.replaceState(null, "", `#${settings}`);
}

/** Lets the browser's Back button return to the settings as they are now. */
export function checkpoint() {
  history.pushState(null, "", location.href);
}
