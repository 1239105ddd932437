// The profiles and pages that tests/e2e/test_browser.py has made.
import { execFileSync } from "node:child_process";
import { join } from "node:path";

export function setting(name: "GCBLAME" | "PAGES" | "CHROMIUM" | "PAGE"): string {
  const value = process.env[name];
  if (!value) throw new Error(`${name} is not set; run scripts/test -R browser`);
  return value;
}

export const pathOf = (file: string): string => join(setting("PAGES"), file);

export const reportText = (name: string, ...flags: string[]): string =>
  execFileSync(setting("GCBLAME"), ["report", ...flags, pathOf(`${name}.gcb`)], {
    encoding: "utf8",
    maxBuffer: Infinity,
  });

export interface JsonRow {
  function: string;
  name: string;
  line: number | null;
  words: number;
  minor_words: number;
  words_error: number;
  live_words: number | null;
  share_of_gc: number | null;
  share_of_gc_error: number | null;
  share_of_cpu: number | null;
  total_share_of_cpu: number;
  total_words: number;
  total_share_of_gc: number;
}

export interface JsonReport {
  cpu_s: number;
  gc: {
    minor_collections: number;
    major_cycles: number;
    phases_s: Record<string, number>;
    pause_s: Record<"p50" | "p99" | "max", number | null>;
  };
  totals: Record<"minor_words" | "direct_major_words" | "promoted_words", number>;
  domains: { stopped_s: number }[];
  callers: JsonRow[];
  lines: JsonRow[];
  functions: JsonRow[];
}

export const reportJson = (name: string, ...flags: string[]): JsonReport =>
  JSON.parse(reportText(name, "--json", ...flags)) as JsonReport;
