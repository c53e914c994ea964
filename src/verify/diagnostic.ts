import { Block } from "../ir/block.ts";
import { IRFunction } from "../ir/function.ts";
import { GlobalValue } from "../ir/globals.ts";
import { Instruction } from "../ir/instruction.ts";
import { formatAt, IrsmithError, type SourcePosition } from "../support/errors.ts";
import { formatWith } from "../text/print/print.ts";
import { newTextNames, type TextNames } from "../text/print/printer.ts";
import type { Checker, Finding } from "./checker.ts";

/**
 * A problem that {@link verify} found. `String(diagnostic)` gives its location and message, ready to show to a user.
 */
export interface Diagnostic {
  /**
   * LLVM rejects a module that has an error. A warning reports broken debug info, which LLVM drops, or an external
   * function with a struct that C would pass differently.
   */
  readonly severity: "error" | "warning";
  /** What is wrong, without the location. */
  readonly message: string;
  /** The function, variable, alias or ifunc that it is in. */
  readonly global: GlobalValue | undefined;
  /** The function that it is in. */
  readonly function: IRFunction | undefined;
  /** The block that it is in. */
  readonly block: Block | undefined;
  /** The instruction that it is in. */
  readonly instruction: Instruction | undefined;
  /** Its position in the text from which the module was parsed. */
  readonly position: SourcePosition | undefined;
  /** The location, the message, and the line or instruction. */
  toString(): string;
}

const MAX_INSTRUCTION_TEXT = 200;

function excerpt(names: TextNames, instruction: Instruction): string {
  const text = formatWith(names, instruction);
  return `\n  ${text.length > MAX_INSTRUCTION_TEXT ? `${text.slice(0, MAX_INSTRUCTION_TEXT)}…` : text}`;
}

/** Gives each finding its place, and its text while the module is still as it was found. */
export function toDiagnostics(checker: Checker, findings: readonly Finding[] = checker.findings): Diagnostic[] {
  const names = newTextNames();
  return findings.map(({ severity, subject, message }: Finding): Diagnostic => {
    const instruction = subject instanceof Instruction ? subject : undefined;
    const block = subject instanceof Block ? subject : instruction?.block;
    const global = subject instanceof GlobalValue ? subject : block?.function;
    const owner = global instanceof IRFunction ? global : undefined;
    const position = [subject, block, global].reduce<SourcePosition | undefined>(
      (found, part) => found ?? (part && checker.module.positions?.positionOf(part)),
      undefined,
    );
    const place = [global && `${global.kind} ${checker.name(global)}`, block && `block ${checker.name(block)}`];
    const reason = global ? `in ${place.filter(Boolean).join(", ")}: ${message}` : message;

    let text = formatAt(position ?? { file: checker.module.name }, severity, reason);
    if (position === undefined && instruction !== undefined && owner !== undefined) text += excerpt(names, instruction);
    return { severity, message, global, function: owner, block, instruction, position, toString: () => text };
  });
}

const MAX_LISTED = 20;

/** Thrown for a module that LLVM would reject. Its message lists the first errors. */
export class VerifyError extends IrsmithError {
  override name = "VerifyError";
  /** Every error and warning. */
  readonly diagnostics: readonly Diagnostic[];

  /** @internal */
  constructor(diagnostics: readonly Diagnostic[]) {
    const errors = diagnostics.filter(({ severity }) => severity === "error");
    const others = errors.length > MAX_LISTED ? [`and ${errors.length - MAX_LISTED} more errors`] : [];
    super(["The module is not valid.", ...errors.slice(0, MAX_LISTED), ...others].join("\n"));
    this.diagnostics = diagnostics;
  }
}
