import { checkQuery } from "../analysis/references/index.ts";
import { type FileReferences, type IRInput, type ReferenceLine, searchInputs } from "../run/references.ts";
import { printableLine } from "../support/printable.ts";
import { print, readInput } from "./files.ts";
import { checkUsage, reportError, reportWarning } from "./report.ts";

const MAX_LINE_LENGTH = 400;

function formatHit({ line, text = "", function: owner, definition }: ReferenceLine, width: number): string {
  const shown = text.length > MAX_LINE_LENGTH ? `${text.slice(0, MAX_LINE_LENGTH)}…` : text.trimEnd();
  const notes = [owner && `in ${owner}()`, definition].filter(Boolean);
  return printableLine([`${String(line).padStart(width)} ${shown}`, ...notes].join("  "));
}

function formatFile({ file, hits }: FileReferences): string {
  const width = String(hits[hits.length - 1].line).length;
  const heading = `${printableLine(file)}: ${hits.length} reference${hits.length === 1 ? "" : "s"}`;
  return `${[heading, ...hits.map((hit) => formatHit(hit, width))].join("\n")}\n`;
}

function standardInput(): IRInput {
  const { name, bytes } = readInput("-");
  return { name, read: () => bytes };
}

export function refsCommand(name: string, paths: string[], options: { source?: boolean; json?: boolean }): void {
  checkUsage(() => checkQuery(name));
  const inputs = [...new Set(paths)].map((path) => (path === "-" ? standardInput() : path));
  const files = searchInputs(name, inputs, { source: options.source, onError: reportError });
  for (const { file, hits } of files) {
    if (hits.some(({ text }) => text === undefined)) reportWarning(`cannot read the lines of ${printableLine(file)}`);
  }
  if (options.json) {
    const counted = files.map(({ file, hits }) => ({ file, count: hits.length, hits }));
    print(`${JSON.stringify(counted, (_, value) => value ?? null, 2)}\n`);
  } else if (files.length > 0) print(files.map(formatFile).join("\n"));
  else
    console.error(
      `No references to ${printableLine(name)}.${options.source ? " --source needs debug info: compile with -g." : ""}`,
    );
}
