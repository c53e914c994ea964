// The symbols of the modules in `uses`.
import type { CallingConvention } from "../../ir/calling-conventions.ts";
import { IRFunction } from "../../ir/function.ts";
import type { GlobalValue } from "../../ir/globals.ts";
import { spellStructBody, spellType } from "../../ir/type-spelling.ts";
import type { StructType, Type } from "../../ir/types.ts";
import { UsageError } from "../../support/errors.ts";
import type { Loaded } from "./jit.ts";

/** What a later module's declaration has to agree with. */
export interface SymbolType {
  readonly type: Type;
  readonly isThreadLocal: boolean;
  /** Unknown for an alias or an ifunc. */
  readonly callingConvention: CallingConvention | undefined;
}

export function symbolTypeOf(global: GlobalValue): SymbolType {
  const callingConvention = global instanceof IRFunction ? global.callingConvention : undefined;
  return { type: global.valueType, isThreadLocal: global.threadLocal !== undefined, callingConvention };
}

/** The first thing that `find` gives for one of the modules: the latest first, and each before those that it uses. */
export function searchEarlier<T>(uses: readonly Loaded[], find: (loaded: Loaded) => T | undefined): T | undefined {
  for (const loaded of uses.toReversed()) {
    const found = find(loaded);
    if (found !== undefined) return found;
  }
  const pending = [...uses];
  const seen = new Set<Loaded>();
  for (let loaded = pending.pop(); loaded; loaded = pending.pop()) {
    if (seen.has(loaded)) continue;
    seen.add(loaded);
    const found = find(loaded);
    if (found !== undefined) return found;
    pending.push(...loaded.uses);
  }
  return undefined;
}

const spellFields = (struct: StructType): string => spellStructBody(struct, (field) => spellType(field, spellFields));
/** Two modules may give one struct different names, or one name to different structs. */
const spellStructure = (type: Type) => spellType(type, spellFields);

/** Whether a variable of type `defined` may be declared so. C's incomplete types say less than the definition. */
function canDeclareAs(declared: Type, defined: Type): boolean {
  if (spellStructure(declared) === spellStructure(defined)) return true;
  if (declared.kind === "function" || defined.kind === "function") return false;
  if (declared.kind === "struct" && declared.opaque) return defined.kind === "struct";
  if (declared.kind === "array" && defined.kind === "array") {
    return (
      (declared.length === 0 || declared.length === defined.length) && canDeclareAs(declared.element, defined.element)
    );
  }
  // Clang gives a union, a bit-field or a partly filled array the type of its initialiser, which is a literal struct.
  if (defined.kind !== "struct" || defined.name !== undefined) return false;
  if (declared.kind === "array") return defined.packed;
  return declared.kind === "struct" && /^(struct|union|class)\./.test(declared.name ?? "");
}

export function checkDeclaration(global: GlobalValue, earlier: SymbolType): void {
  const own = symbolTypeOf(global);
  const refuse = (ours: string, theirs: string) => {
    throw new UsageError(`"${global.name}" is declared as ${ours}, but an earlier module has it as ${theirs}.`);
  };
  if (!canDeclareAs(own.type, earlier.type)) refuse(spellStructure(own.type), spellStructure(earlier.type));
  const sharing = ({ isThreadLocal }: SymbolType) => (isThreadLocal ? "thread-local" : "shared by all threads");
  if (own.isThreadLocal !== earlier.isThreadLocal) refuse(sharing(own), sharing(earlier));
  const [ours, theirs] = [own.callingConvention, earlier.callingConvention];
  if (ours !== undefined && theirs !== undefined && ours !== theirs) refuse(String(ours), String(theirs));
}
