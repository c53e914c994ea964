// Writes the reference tables of docs/reference/builtins.md from the builtins' own tables.
import { readFileSync, writeFileSync } from "node:fs";
import { fileURLToPath } from "node:url";
import { BUILTIN_FAMILIES } from "../src/builtins/index.ts";
import type { Availability, Family } from "../src/builtins/table.ts";

export const PAGE = fileURLToPath(new URL("../docs/reference/builtins.md", import.meta.url));
const MARK = "<!-- The rest is written by `npm run docs:builtins`. -->";

function where({ only, except }: Availability): string {
  if (except) return `not ${Object.keys(except).join(", ")}`;
  if (!only) return "all";
  const groups = new Map<string, string[]>();
  for (const [arch, features] of Object.entries(only)) {
    const needs = features.map((feature) => ` \`+${feature}\``).join("");
    groups.set(needs, [...(groups.get(needs) ?? []), arch]);
  }
  return Array.from(groups, ([needs, arches]) => arches.join(", ") + (needs && ` with${needs}`)).join("; ");
}

function section({ title, prefix, rows }: Family): string {
  const lines = new Map<string, string[]>();
  for (const [name, row] of Object.entries(rows)) {
    const rest = `${row.params.join(", ")} | ${row.does} | ${where(row)}`;
    lines.set(rest, [...(lines.get(rest) ?? []), `\`${name}\``]);
  }
  const table = Array.from(lines, ([rest, names]) => `| ${names.join(" ")} | ${rest} |\n`).join("");
  const note = prefix && `In C these names start with \`${prefix}\`.\n\n`;
  return `### ${title}\n\n${note}| Name | Arguments | Does | Targets |\n|---|---|---|---|\n${table}`;
}

/** The page as it should be. */
export function currentPage(): string {
  const [written] = readFileSync(PAGE, "utf8").split(MARK);
  return `${written}${MARK}\n\n${BUILTIN_FAMILIES.map(section).join("\n")}`;
}

if (process.argv[1] === fileURLToPath(import.meta.url)) writeFileSync(PAGE, currentPage());
