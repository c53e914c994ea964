// The macros that are defined before the first line of a text.

import { UsageError } from "../../support/errors.ts";
import { predefinedMacros } from "../../target/macros/index.ts";
import type { Target } from "../../target/target.ts";
import { leadingIdentifier } from "./identifier.ts";
import type { Macro } from "./macro-table.ts";

/** The value of `__STDC_VERSION__` under each C standard. C89 has no such macro. */
export const STANDARD_VERSIONS = { c89: 0, c99: 199901, c11: 201112, c17: 201710, c23: 202311 } as const;

/** A C standard, with the GNU extensions. */
export type CStandard = keyof typeof STANDARD_VERSIONS;

export const C_STANDARDS = Object.keys(STANDARD_VERSIONS) as readonly CStandard[];

const AFTER_NAME = /^(?:\([^)\n]*\))?(?:=[^\0\n]*)?$/u;
const byTarget = new WeakMap<Target, readonly Macro[]>();

function predefined(head: string, value: string | number): Macro {
  const [name] = head.split("(");
  return { name, text: `${head.slice(name.length)} ${value}`, offset: 0, isPredefined: true };
}

export function initialMacros(target: Target, standard: CStandard): readonly Macro[] {
  let macros = byTarget.get(target);
  if (!macros) {
    macros = Object.entries(predefinedMacros(target)).map(([head, value]) => predefined(head, value));
    byTarget.set(target, macros);
  }
  if (standard !== "c89") return [...macros, predefined("__STDC_VERSION__", `${STANDARD_VERSIONS[standard]}L`)];
  return macros.map((macro) => (macro.name === "__GNUC_STDC_INLINE__" ? predefined("__GNUC_GNU_INLINE__", 1) : macro));
}

function isDefine(define: string): boolean {
  const name = typeof define === "string" ? leadingIdentifier(define) : "";
  return name !== "" && AFTER_NAME.test(define.slice(name.length));
}

/** Refuses anything but a list of macros as `-D` takes them. */
export function checkDefines(defines: readonly string[]): void {
  if (Array.isArray(defines) && defines.every(isDefine)) return;
  throw new UsageError('The "defines" option takes an array of macros, each written as "NAME" or "NAME=VALUE".');
}
