// Colours for OCaml source. A comment or a string may run over several lines.
import { h } from "./dom";

const keywords = new Set(
  `and as assert begin class constraint do done downto else end exception external false for fun
   function functor if in include inherit initializer lazy let match method module mutable new nonrec
   object of open private rec sig struct then to true try type val virtual when while with`.split(
    /\s+/,
  ),
);
const tokens =
  /\(\*|\*\)|\{(?:%%?[\w.]+\s*)?[a-z_]*\||'(?:[^\\']|\\.\w*)'|\\.|"|[\w][\w']*|\s+|./suy;

/** What ends the quoted string that `token` opens, as in {id|...|id}; else "". */
function closerOf(token: string): string {
  const id = /^\{(?:%%?[\w.]+\s*)?([a-z_]*)\|$/.exec(token);
  return id ? `|${id[1]}}` : "";
}

export function highlight(lines: string[]): (Node | string)[][] {
  let openComments = 0;
  let isInString = false;
  let closer = "";
  function tokenAt(line: string, at: number): string {
    const end = line.indexOf(closer, at);
    if (closer) return line.slice(at, end < 0 ? undefined : end + closer.length);
    tokens.lastIndex = at;
    const token = tokens.exec(line)?.[0] ?? line.slice(at);
    // Inside a string, '"' is no character: its quote ends the string.
    return isInString && token[0] === "'" ? "'" : token;
  }
  function styleOf(token: string): string {
    if (closer || (!isInString && closerOf(token))) {
      closer = closer ? (token.endsWith(closer) ? "" : closer) : closerOf(token);
      return openComments ? "comment" : "literal";
    }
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
    for (let at = 0, token; at < line.length; at += token.length) {
      token = tokenAt(line, at);
      const [style, last] = [styleOf(token), runs.at(-1)];
      if (last?.style === style) last.text += token;
      else runs.push({ style, text: token });
    }
    return runs.map(({ style, text }) => (style ? h(`span.${style}`, {}, text) : text));
  });
}
