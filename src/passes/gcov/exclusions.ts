// The comments with which a source file leaves parts of itself out of a report, as lcov's geninfo(1) describes them.

import type { SourceCoverage } from "./coverage.ts";

/** The lines that `PREFIX_LINE` marks, and those from `PREFIX_START` up to the line before `PREFIX_STOP`. */
function markedLines(sourceLines: readonly string[], prefix: string): Set<number> {
  const marked = new Set<number>();
  let isInside = false;
  for (const [index, text] of sourceLines.entries()) {
    if (text.includes(`${prefix}_START`)) isInside = true;
    const isWholeSection = text.includes(`${prefix}_START`) && text.includes(`${prefix}_STOP`);
    if (text.includes(`${prefix}_STOP`)) isInside = false;
    if (isInside || isWholeSection || text.includes(`${prefix}_LINE`)) marked.add(index + 1);
  }
  return marked;
}

export function withoutExcluded(source: SourceCoverage, sourceLines: readonly string[]): SourceCoverage {
  const excluded = markedLines(sourceLines, "LCOV_EXCL");
  const branchless = markedLines(sourceLines, "LCOV_EXCL_BR");
  const isKept = ({ line }: { line: number }): boolean => !excluded.has(line);
  return {
    path: source.path,
    lines: source.lines.filter(isKept).map((line) => (branchless.has(line.line) ? { ...line, branches: [] } : line)),
    functions: source.functions.filter(isKept),
  };
}
