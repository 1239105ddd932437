// What the reader has chosen lives in the page's address, so that it can be sent and Back undoes it.

export type Key =
  | "from"
  | "to"
  | "metric"
  | "widths"
  | "invert"
  | "function"
  | "search"
  | "zoom"
  | "callers"
  | "rows"
  | "filter"
  | "held"
  | "file"
  | "line";

const parameters = () => new URLSearchParams(location.hash.slice(1));

/** "" if nothing was chosen. */
export const chosen = (key: Key): string => parameters().get(key) ?? "";

/** The first of `options` unless the address names another. */
export const chosenAmong = <Option extends string>(key: Key, options: readonly Option[]): Option =>
  options.find((option) => option === chosen(key)) ?? options[0];

const listeners: (() => void)[] = [];
const notify = () => listeners.forEach((listener) => listener());
addEventListener("popstate", notify);

/** `isStep` is false for a change that Back should pass over, such as one more letter typed. */
export function choose(changes: Partial<Record<Key, string>>, isStep = true): void {
  const next = parameters();
  for (const [key, value] of Object.entries(changes))
    if (value) next.set(key, value);
    else next.delete(key);
  if (String(next) === String(parameters())) return;
  history[isStep ? "pushState" : "replaceState"](null, "", `#${String(next)}`);
  notify();
}

/** Calls `draw` now, and whenever one of `keys` changes. Earlier followers are called first. */
export function follow(keys: Key[], draw: () => void): void {
  let last: string | undefined;
  function update() {
    const now = JSON.stringify(keys.map(chosen));
    if (now === last) return;
    last = now;
    draw();
  }
  listeners.push(update);
  update();
}
