import { describeArgument } from "../ir/arguments.ts";
import { IRFunction } from "../ir/function.ts";
import { IRModule } from "../ir/module.ts";
import { forEachFunction } from "../ir/prefetch.ts";
import { UsageError } from "../support/errors.ts";
import { BodyChecker } from "./body.ts";
import { Checker, type Finding } from "./checker.ts";
import { type Diagnostic, toDiagnostics, VerifyError } from "./diagnostic.ts";
import { checkDeoptimizers, checkFunction } from "./functions.ts";
import { checkAliases, checkComdats, checkIFunc, checkVariable } from "./globals.ts";
import { checkFunctionMetadata, checkModuleMetadata } from "./metadata.ts";
import { checkNamedMetadata } from "./module-flags.ts";

function checkModule(checker: Checker): void {
  const { module } = checker;
  for (const variable of module.variables) checkVariable(checker, variable);
  checkAliases(checker, module.aliases);
  for (const ifunc of module.ifuncs) checkIFunc(checker, ifunc);
  const bodies = new BodyChecker(checker);
  forEachFunction(module.functions, (subject) => checkFunction(checker, subject, bodies));
  checkDeoptimizers(checker);
  checkComdats(checker);
  checkNamedMetadata(checker);
  checkModuleMetadata(checker);
}

function check(subject: IRModule | IRFunction): Checker {
  if (!(subject instanceof IRModule || subject instanceof IRFunction)) {
    throw new UsageError(`verify takes a module or a function, not ${describeArgument(subject)}.`);
  }
  const checker = new Checker(subject instanceof IRModule ? subject : subject.module);
  if (subject instanceof IRModule) checkModule(checker);
  else {
    subject.checkNotReleased();
    checkFunction(checker, subject, new BodyChecker(checker));
    checkFunctionMetadata(checker);
  }
  return checker;
}

/**
 * Finds every problem in a module, or in one finished function. LLVM accepts a module that has no errors here, with the
 * exceptions that docs/reference/verifier.md lists; a warning is broken debug info, which LLVM drops.
 * @example
 * for (const diagnostic of verify(module)) console.error(String(diagnostic));
 */
export function verify(subject: IRModule | IRFunction): Diagnostic[] {
  return toDiagnostics(check(subject));
}

/**
 * Throws a {@link VerifyError} if {@link verify} finds an error, and otherwise gives the warnings.
 * @example assertValid(module);
 */
export function assertValid(subject: IRModule | IRFunction): Diagnostic[] {
  return refuseErrors(verify(subject));
}

/** As {@link assertValid}, for a module that is about to be compiled: what would crash LLVM's passes is an error too. */
export function assertCompilable(module: IRModule): Diagnostic[] {
  const checker = check(module);
  const findings = checker.findings.map(
    (finding): Finding => (finding.stopsCompilation ? { ...finding, severity: "error" } : finding),
  );
  return refuseErrors(toDiagnostics(checker, findings));
}

function refuseErrors(diagnostics: Diagnostic[]): Diagnostic[] {
  if (diagnostics.some(({ severity }) => severity === "error")) throw new VerifyError(diagnostics);
  return diagnostics;
}
