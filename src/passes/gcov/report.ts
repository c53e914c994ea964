import { refuseArgument } from "../../ir/arguments.ts";
import { checkChoice, checkOptions } from "../../support/options.ts";
import { printable } from "../../support/printable.ts";
import type { LineCoverage, SourceCoverage } from "./coverage.ts";
import { withoutExcluded } from "./exclusions.ts";

/** Options of `formatCoverage`. */
export interface CoverageReportOptions {
  /** `"text"`, the default, is annotated source in the style of gcov, with totals. `"lcov"` is a tracefile. */
  format?: "text" | "lcov";
  /** Gives the text of a source file, to list it and to honour its `LCOV_EXCL` comments. */
  readSource?: (path: string) => string | undefined;
}

type Ratio = readonly [hit: number, all: number];

function ratioOf(counts: readonly number[]): Ratio {
  return [counts.filter((count) => count > 0).length, counts.length];
}

function ratiosOf(sources: readonly SourceCoverage[]): Record<"Lines" | "Branches" | "Functions", Ratio> {
  const lines = sources.flatMap((source) => source.lines);
  return {
    Lines: ratioOf(lines.map(({ count }) => count)),
    Branches: ratioOf(lines.flatMap(({ branches }) => branches)),
    Functions: ratioOf(sources.flatMap(({ functions }) => functions.map(({ count }) => count))),
  };
}

/** Only none is 0%, and only all is 100%. */
function percentage([hit, all]: Ratio): string {
  const exact = (hit * 100) / all;
  return (hit === 0 || hit === all ? exact : Math.min(99.99, Math.max(0.01, exact))).toFixed(2);
}

function totals(title: string, sources: readonly SourceCoverage[]): string {
  const rows = Object.entries(ratiosOf(sources)).map(([what, ratio]) => {
    const figure = ratio[1] === 0 ? "none" : `${percentage(ratio)}% (${ratio[0]} of ${ratio[1]})`;
    return `  ${`${what}:`.padEnd(11)}${figure}\n`;
  });
  return `${title}\n${rows.join("")}`;
}

function linesOf(text = ""): string[] {
  const lines = text.replace(/^\uFEFF/, "").split(/\r?\n/);
  return lines.at(-1) === "" ? lines.slice(0, -1) : lines;
}

function annotate(source: SourceCoverage, text: string | undefined): string {
  const sourceLines = linesOf(text);
  const lines = new Map(source.lines.map((line) => [line.line, line]));
  const headings = new Map<number, string>();
  for (const { name, line, count } of source.functions) {
    headings.set(line, `${headings.get(line) ?? ""}function ${printable(name)} called ${count}\n`);
  }
  const row = (count: string, line: number, content: string) =>
    `${count.padStart(9)}:${String(line).padStart(5)}:${content}\n`;

  const rows = [row("-", 0, `Source:${printable(source.path)}`)];
  const beyond = source.lines.map(({ line }) => line).filter((line) => line > sourceLines.length);
  for (const number of [...sourceLines.map((_, index) => index + 1), ...beyond]) {
    const line = lines.get(number);
    const count = line === undefined ? "-" : line.count === 0 ? "#####" : String(line.count);
    rows.push(
      headings.get(number) ?? "",
      row(count, number, sourceLines[number - 1] ?? (text === undefined ? "" : "/*EOF*/")),
    );
    for (const [index, taken] of line?.branches.entries() ?? []) {
      rows.push(`branch ${String(index).padStart(2)} ${line?.count === 0 ? "never executed" : `taken ${taken}`}\n`);
    }
  }
  return rows.join("");
}

function branchRecords({ line, count, branches }: LineCoverage): string[] {
  return branches.map((taken, index) => `BRDA:${line},0,${index},${count === 0 ? "-" : taken}`);
}

/** The format is described in lcov's geninfo(1). */
function tracefile(source: SourceCoverage): string {
  const { path, lines, functions } = source;
  const { Lines, Branches, Functions } = ratiosOf([source]);
  const records = [
    ["TN:", `SF:${printable(path)}`],
    functions.map(({ line, name }) => `FN:${line},${printable(name)}`),
    functions.map(({ count, name }) => `FNDA:${count},${printable(name)}`),
    [`FNF:${Functions[1]}`, `FNH:${Functions[0]}`],
    lines.flatMap(branchRecords),
    [`BRF:${Branches[1]}`, `BRH:${Branches[0]}`],
    lines.map(({ line, count }) => `DA:${line},${count}`),
    [`LF:${Lines[1]}`, `LH:${Lines[0]}`, "end_of_record"],
  ];
  return `${records.flat().join("\n")}\n`;
}

/**
 * Writes a report of what `readCoverage` found.
 * @example console.log(formatCoverage(sources, { readSource: (path) => readFileSync(path, "utf8") }));
 */
export function formatCoverage(sources: readonly SourceCoverage[], options: CoverageReportOptions = {}): string {
  checkOptions("formatCoverage", options, ["format", "readSource"]);
  if (!Array.isArray(sources)) refuseArgument("formatCoverage", "the array that readCoverage gives", sources);
  const { format = "text", readSource } = options;
  checkChoice("report format", format, ["text", "lcov"]);
  const texts = sources.map(({ path }) => readSource?.(path));
  const kept = sources.map((source, index) => withoutExcluded(source, linesOf(texts[index])));
  if (format === "lcov") return kept.map(tracefile).join("");
  const listings = kept.map((source, index) => annotate(source, texts[index]));
  const summaries = kept.map((source) => totals(printable(source.path), [source]));
  if (kept.length !== 1) summaries.push(totals("Total", kept));
  return [...listings, summaries.join("")].join("\n");
}
