import type { Type } from "../ir/types.ts";
import type { Checker } from "./checker.ts";
import type { Violation } from "./violation.ts";

/** The target types that may be kept in each kind of memory (LLVM's pages for each target). */
const STORABLE = {
  stack: /^(spirv\.(?!Padding$)|dx\.|aarch64\.svcount$|riscv\.vector\.tuple$|llvm\.test\.)/,
  global: /^(spirv\.|dx\.|amdgcn\.named\.barrier$)/,
};

/** Why a value of this type cannot be on the stack, or in a global: it holds a target type that forbids it. */
export function storageViolation(checker: Checker, type: Type, place: "stack" | "global"): Violation {
  if (type.kind !== "target" && type.kind !== "struct" && type.kind !== "array") return undefined;
  const known = checker.storableTypes[place];
  if (known.has(type)) return undefined;
  const parts = new Set<Type>([type]);
  for (const part of parts) {
    if (part.kind === "target") {
      if (!STORABLE[place].test(part.name))
        return `${part} cannot be ${place === "stack" ? "on the stack" : "in a global"}`;
    } else if (!known.has(part)) for (const inner of part.parts) parts.add(inner);
  }
  for (const part of parts) known.add(part);
  return undefined;
}
