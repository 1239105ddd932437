// Controls that keep their value in the address.
import { choose, chosen, chosenAmong, follow, type Key } from "./address";
import { h } from "./dom";

export function searchBox(key: Key, label: string): HTMLInputElement {
  const input = h("input", { type: "search", placeholder: label, "aria-label": label });
  input.spellcheck = false;
  input.oninput = () => choose({ [key]: input.value }, !chosen(key));
  follow([key], () => input.value !== chosen(key) && (input.value = chosen(key)));
  return input;
}

/** What was typed in a search box, to compare with text in lower case. */
export const searched = (key: Key): string => chosen(key).trim().toLowerCase();

/** Radio buttons drawn as one control. */
export function choices(key: Key, name: string, options: [string, string][]): HTMLElement {
  const values = options.map(([value]) => value);
  const labels = options.map(([value, label]) => {
    const input = h("input", { type: "radio", name });
    input.onchange = () => choose({ [key]: value === values[0] ? "" : value });
    follow([key], () => (input.checked = chosenAmong(key, values) === value));
    return h("label", {}, input, h("span", {}, label));
  });
  return h("div.choices", { role: "radiogroup", "aria-label": name }, ...labels);
}
