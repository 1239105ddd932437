// Colours for OCaml source. A comment or a string may run over several lines.
import { h } from "./dom";

const keywords = new Set(
  `and as assert begin class constraint do done downto else end exception external false for fun
   function functor if in include inherit initializer lazy let match method module mutable new nonrec
   object of open private rec sig struct then to true try type val virtual when while with`.split(
    /\s+/,
  ),
);
const tokens = /\(\*|\*\)|'(?:[^\\']|\\.\w*)'|\\.|"|[\w][\w']*|\s+|./gsu;

export function highlight(lines: string[]): (Node | string)[][] {
  let openComments = 0;
  let isInString = false;
  function styleOf(token: string): string {
    if (token === "(*" && !isInString) openComments++;
    const enclosing = openComments ? "comment" : isInString || token === '"' ? "literal" : "";
    if (token === "*)" && !isInString && openComments) openComments--;
    if (token === '"') isInString = !isInString;
    if (enclosing) return enclosing;
    if (keywords.has(token)) return "keyword";
    return /^[A-Z]/.test(token) ? "module" : /^(\d|'.+')/.test(token) ? "literal" : "";
  }
  return lines.map((line) => {
    const runs: { style: string; text: string }[] = [];
    for (const token of line.match(tokens) ?? []) {
      const [style, last] = [styleOf(token), runs.at(-1)];
      if (last?.style === style) last.text += token;
      else runs.push({ style, text: token });
    }
    return runs.map(({ style, text }) => (style ? h(`span.${style}`, {}, text) : text));
  });
}
