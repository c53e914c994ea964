// Reads the declarations for each target, as `irsmith abi` does.
import { getTarget, IrsmithError, Module, SourceError } from "irsmith";
import { compileC, importC, parseC } from "irsmith/c";
import { externalFunctions } from "../../../src/c/header.ts";
import { recordLayout } from "../../../src/c/layout.ts";
import { PREPROCESS_HINT } from "../../../src/c/parse/source.ts";
import { isRecord } from "../../../src/c/types.ts";
import { type AbiReport, reportAbi } from "../../../src/clib/report/report.ts";
import { whyUnusable } from "../../../src/clib/report/unusable.ts";
import type { Problem } from "../problem.ts";

const FILE = "playground.h";
const PASTE_HINT =
  "This page has no files, apart from C's freestanding headers. Paste the declarations that you need in its place, " +
  "or use irsmith abi on your own machine";

/** What one target makes of the declarations. It has no report if they cannot be read. */
export interface Column {
  readonly target: string;
  readonly report?: AbiReport;
  readonly ir?: string;
  /** The functions that have no convention to show. */
  readonly statics?: readonly string[];
  readonly problems: readonly Problem[];
}

export function analyse(text: string, name: string): Column {
  const problems: Problem[] = [];
  try {
    const target = getTarget(name);
    const header = parseC(text, { target, file: FILE });
    const functions = externalFunctions(header);
    const types = [...header.tags.values(), ...header.typedefs.values()];
    const module = new Module(FILE, { target });
    const all = [...header.functions.values()];
    try {
      if (all.some(({ hasBody }) => hasBody)) compileC(module, text, { file: FILE });
    } catch (error) {
      problems.push(toProblem(error));
    }
    const library = importC(module, header);
    for (const declaration of functions) {
      try {
        if (module.getFunction(declaration.name) === undefined) library.symbolFor(declaration);
      } catch (error) {
        problems.push(toProblem(whyUnusable(declaration, error)));
      }
    }
    // The report leaves out a record that has no layout, so the reason is given here.
    for (const type of types) {
      try {
        if (isRecord(type) && type.definition.fields) recordLayout(type, target);
      } catch (error) {
        problems.push(toProblem(error));
      }
    }
    const report = reportAbi(functions, types, target, { structNames: true });
    const statics = all.filter((declaration) => declaration.static).map((declaration) => declaration.name);
    return { target: name, report, ir: String(module), statics, problems };
  } catch (error) {
    return { target: name, problems: [toProblem(error)] };
  }
}

function toProblem(error: unknown): Problem {
  if (error instanceof SourceError && error.position.file === FILE) {
    const message = error.reason.replace(PREPROCESS_HINT, PASTE_HINT);
    return { severity: "error", message, line: error.position.line, column: error.position.column };
  }
  return { severity: "error", message: error instanceof IrsmithError ? error.message : String(error) };
}

/** Each problem once, naming its targets unless all of them have it. */
export function mergeProblems(columns: readonly Column[]): Problem[] {
  const merged = new Map<string, { problem: Problem; targets: Set<string> }>();
  for (const { target, problems } of columns) {
    for (const problem of problems) {
      const key = JSON.stringify(problem);
      const entry = merged.get(key) ?? { problem, targets: new Set() };
      entry.targets.add(target);
      merged.set(key, entry);
    }
  }
  const inOrder = [...merged.values()].sort((left, right) => (left.problem.line ?? 0) - (right.problem.line ?? 0));
  return inOrder.map(({ problem, targets }) => {
    if (targets.size === columns.length || [...targets].every((name) => problem.message.includes(name))) return problem;
    return { ...problem, message: `${problem.message} (on ${[...targets].join(", ")})` };
  });
}
