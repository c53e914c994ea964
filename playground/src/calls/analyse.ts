// Reads the declarations for each target, as `irsmith abi` does.
import { getTarget, IrsmithError, SourceError } from "irsmith";
import { parseC } from "irsmith/c";
import { externalFunctions } from "../../../src/c/header.ts";
import { recordLayout } from "../../../src/c/layout.ts";
import { isRecord } from "../../../src/c/types.ts";
import { type AbiReport, reportAbi } from "../../../src/clib/report/report.ts";
import { DeclarationWriter } from "../../../src/clib/report/signature-text.ts";
import { whyUnusable } from "../../../src/clib/report/unusable.ts";
import type { Problem } from "../problem.ts";

const FILE = "playground.h";

/** What one target makes of the declarations. It has no report if they cannot be read. */
export interface Column {
  readonly target: string;
  readonly report?: AbiReport;
  readonly ir?: string;
  readonly problems: readonly Problem[];
}

export function analyse(text: string, name: string): Column {
  const problems: Problem[] = [];
  try {
    const target = getTarget(name);
    const header = parseC(text, { target, file: FILE });
    const functions = externalFunctions(header);
    const types = [...header.tags.values(), ...header.typedefs.values()];
    const writer = new DeclarationWriter(target);
    for (const declaration of functions) {
      try {
        writer.add(declaration);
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
    return { target: name, report: reportAbi(functions, types, target), ir: writer.text(FILE), problems };
  } catch (error) {
    return { target: name, problems: [toProblem(error)] };
  }
}

function toProblem(error: unknown): Problem {
  if (error instanceof SourceError && error.position.file === FILE) {
    const message = error.reason.replace(/\. Run the text through preprocess.*/, ", and the playground has none");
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
