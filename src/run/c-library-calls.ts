// Refuses a call into the C library that is sure to pass a struct wrongly.
import { findHandDeclared } from "../interop/hand-declared.ts";
import type { IRModule } from "../ir/module.ts";
import { hasUses } from "../ir/uses.ts";
import { UsageError } from "../support/errors.ts";
import { findTarget } from "../target/target.ts";

/** The libraries that are parts of the C library. */
const C_LIBRARIES = ["c", "m", "dl", "rt", "pthread", "resolv", "util"];
/** The functions of C17 and POSIX that take or return a struct or a complex number. No library may reuse the names. */
const KNOWN_FUNCTIONS =
  /^((l|ll|imax)?div|inet_(ntoa|makeaddr|lnaof|netof)|hsearch|sigqueue|c(a?(sin|cos|tan)h?|exp|log|abs|pow|sqrt|arg|imag|onj|proj|real)[fl]?)$/;

export interface OtherCode {
  /** The `libraries` option, with any other input that is not a module. */
  readonly libraries?: readonly string[];
  /** Whether a symbol comes from elsewhere, as from the JIT's `imports` and `uses`. */
  readonly supplies?: (name: string) => boolean;
  /** A shared library may take any symbol from the program that loads it. */
  readonly isShared?: boolean;
}

/** `triple` is what the modules are about to be compiled for. */
export function checkCLibraryCalls(modules: readonly IRModule[], triple: string, other: OtherCode = {}): void {
  const hasOtherLibraries = other.libraries?.some((name) => !C_LIBRARIES.includes(name));
  const isDefined = (name: string) => modules.some((module) => module.getGlobal(name)?.isDeclaration === false);
  for (const module of modules) {
    for (const { fn, message } of findHandDeclared(module, module.target ?? findTarget(triple))) {
      if (isDefined(fn.name) || other.supplies?.(fn.name) || !hasUses(fn)) continue;
      if ((hasOtherLibraries || other.isShared) && !KNOWN_FUNCTIONS.test(fn.name)) continue;
      throw new UsageError(`"${fn.name}" can only come from the C library, but ${message}.`);
    }
  }
}
