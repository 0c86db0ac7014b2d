// The settings that live in the page's address, so that a link brings them back.
export const recall = () => Object.fromEntries(new URLSearchParams(location.hash.slice(1)));

export function remember(settings) {
  history.replaceState(null, "", `#${new URLSearchParams({ ...recall(), ...settings })}`);
}
