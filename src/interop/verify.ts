// The public verifier: LLVM's rules, and the one check that needs to know C's calling convention.
import type { IRFunction } from "../ir/function.ts";
import { IRModule } from "../ir/module.ts";
import { Checker } from "../verify/checker.ts";
import { type Diagnostic, toDiagnostics } from "../verify/diagnostic.ts";
import * as llvmRules from "../verify/verify.ts";
import { findHandDeclared } from "./hand-declared.ts";

function conventionWarnings(subject: IRModule | IRFunction): Diagnostic[] {
  if (!(subject instanceof IRModule)) return [];
  const checker = new Checker(subject);
  for (const { fn, message } of findHandDeclared(subject, subject.target)) checker.warn(fn, message);
  return toDiagnostics(checker);
}

/**
 * Finds every problem in a module, or in one finished function. LLVM accepts a module that has no errors here, with
 * the exceptions that the manual lists. A warning is broken debug info, which LLVM drops, or an external function
 * with a struct that C would pass differently.
 * @example
 * for (const diagnostic of verify(module)) console.error(String(diagnostic));
 */
export function verify(subject: IRModule | IRFunction): Diagnostic[] {
  return [...llvmRules.verify(subject), ...conventionWarnings(subject)];
}

/**
 * Throws a `VerifyError` if {@link verify} finds an error, and otherwise returns the warnings.
 * @example assertValid(module);
 */
export function assertValid(subject: IRModule | IRFunction): Diagnostic[] {
  return [...llvmRules.assertValid(subject), ...conventionWarnings(subject)];
}
