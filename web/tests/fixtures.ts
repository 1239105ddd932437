// The profiles and pages that tests/e2e/test_browser.py has made.
import { execFileSync } from "node:child_process";
import { join } from "node:path";

export function setting(name: "GCBLAME" | "PAGES" | "BROWSER"): string {
  const value = process.env[name];
  if (!value) throw new Error(`${name} is not set; run scripts/test -R browser`);
  return value;
}

export const pathOf = (file: string): string => join(setting("PAGES"), file);

/** Runs a command line as a user would who pasted it into a shell. */
export const shell = (line: string): string =>
  execFileSync("sh", ["-c", `gcblame() { "$GCBLAME" "$@"; }; ${line}`], {
    cwd: setting("PAGES"),
    encoding: "utf8",
    maxBuffer: Infinity,
  });

/** The cells of each line of a command's text. */
export const cellsOf = (text: string): string[][] =>
  text.split("\n").map((line) => line.trim().split(/ {2,}/));

/** A figure that is null in JSON is NaN here, as it is in the page. */
export type JsonRow = Record<"function" | "name" | "file" | "program" | "reason", string> &
  Record<string, number>;

export interface JsonReport {
  mode: string;
  cpu_s: number;
  from_s: number;
  to_s: number;
  notes: string[];
  findings: { text: string }[];
  gc: JsonRow & { pause_s: JsonRow };
  totals: JsonRow;
  domains: (JsonRow & { phases_s: JsonRow })[];
  programs: (JsonRow & { gc: JsonRow; totals: JsonRow })[];
  callers: JsonRow[];
  lines: JsonRow[];
  functions: JsonRow[];
  modules: JsonRow[];
  call_tree: JsonRow[];
  longest_pauses: JsonRow[];
  holders: JsonRow[];
}

export const reportJson = (command: string): JsonReport =>
  JSON.parse(shell(`${command} --json`), (_, value: unknown) => value ?? NaN) as JsonReport;
