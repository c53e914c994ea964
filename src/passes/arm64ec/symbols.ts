// Gives native code its marked names. The back end reads the plain ones from metadata, and emits them as weak aliases.
import type { Module } from "../../build/module.ts";
import { CompoundConstant } from "../../ir/constants.ts";
import { IRFunction } from "../../ir/function.ts";
import { type Comdat, GlobalAlias, type GlobalObject, GlobalValue } from "../../ir/globals.ts";
import type { Instruction } from "../../ir/instruction.ts";
import { metadataTuple } from "../../ir/metadata.ts";
import { replaceAllUses, usesOf } from "../../ir/uses.ts";
import type { Value } from "../../ir/value.ts";
import { isBlockAddress } from "../calls.ts";
import { mangleArm64EC, nativeName, UNMANGLED_NAME } from "./names.ts";
import { PATCHABLE_SUFFIX } from "./survey.ts";

/** The two names by which a patchable function is reached. */
export interface PatchableNames {
  /** Its address, which the linker points at a stub of x64 code that can be patched. */
  readonly plain: GlobalAlias;
  /** What native code calls. */
  readonly native: GlobalAlias;
}

/** The marked name that a global should get, if any. One with no name is given one first. */
export function nativeNameOf(global: GlobalValue): string | undefined {
  global.name ||= global.module.uniqueName("__unnamed");
  return nativeName(global.name);
}

/** Adds to the attachments, since a function with aliases has several of one kind. */
export function attachName(fn: IRFunction, kind: string, name: string): void {
  fn.attachments = [...fn.attachments, { kind, node: metadataTuple([name]) }];
}

function aliasedFunction(alias: GlobalAlias, known: Map<Value, IRFunction | undefined>): IRFunction | undefined {
  const chain = new Set<Value>();
  let value: Value = alias;
  while (!known.has(value) && !chain.has(value) && (value instanceof GlobalAlias || value.kind === "expression")) {
    chain.add(value);
    value = value instanceof CompoundConstant ? value.operand(0) : (value as GlobalAlias).aliasee;
  }
  const fn = value instanceof IRFunction ? value : known.get(value);
  for (const link of chain) known.set(link, fn);
  return fn;
}

export function markAliases(module: Module): void {
  const known = new Map<Value, IRFunction | undefined>();
  for (const alias of module.aliases) {
    const fn = aliasedFunction(alias, known);
    const native = fn && nativeNameOf(alias);
    if (fn === undefined || native === undefined) continue;
    attachName(fn, UNMANGLED_NAME, alias.name);
    alias.name = module.uniqueName(native);
  }
}

/** The unwinder calls a personality routine as native code, with no thunk. */
export function markPersonalities(module: Module): void {
  for (const { personality } of module.functions) {
    if (!(personality instanceof GlobalValue) || personality.valueType.kind !== "function") continue;
    const native = nativeNameOf(personality);
    if (native !== undefined) personality.name = module.uniqueName(native);
  }
}

/** Moves a patchable function's body to a name of its own, and leaves aliases under the two that it would have had. */
export function splitPatchable(module: Module, fn: IRFunction, calls: readonly Instruction[]): PatchableNames {
  const plainName = fn.name || "__unnamed";
  const marked = mangleArm64EC(plainName);
  const uses = usesOf(fn);
  fn.name = module.uniqueName(marked + PATCHABLE_SUFFIX);
  const plain = module.alias(module.uniqueName(plainName), fn, { linkage: "linkonce_odr" });
  const native = module.alias(module.uniqueName(marked), fn, { linkage: "linkonce_odr" });

  replaceAllUses(fn, plain);
  plain.aliasee = native.aliasee = fn;
  for (const { user, index } of uses) {
    if (user instanceof GlobalAlias) user.aliasee = native;
    else if (isBlockAddress(user)) user.setOperand(index, fn);
  }
  for (const call of calls) call.setOperand(0, native);

  fn.setMetadata("arm64ec_exp_name", metadataTuple([`EXP+${marked}`]));
  if (fn.dllStorage === "dllexport") [plain.dllStorage, fn.dllStorage] = ["dllexport", undefined];
  return { plain, native };
}

/** Marks the names of definitions, and puts each in a comdat, before which the linker writes its entry thunk's offset. */
export function markDefinitions(module: Module, functions: Iterable<IRFunction>): void {
  const renamed = new Map<Comdat | undefined, Comdat>();
  for (const fn of functions) {
    const native = nativeNameOf(fn);
    if (native !== undefined) {
      attachName(fn, UNMANGLED_NAME, fn.name);
      if (fn.comdat?.name === fn.name) renamed.set(fn.comdat, module.comdat(native));
      fn.name = module.uniqueName(native);
    }
    // A private function has no symbol, and so cannot be in a comdat. LLVM's pass overlooks this, and llc aborts.
    if (fn.linkage === "private") fn.linkage = "internal";
    fn.comdat ??= module.comdat(fn.name);
  }
  const objects: GlobalObject[] = [...module.variables, ...module.functions];
  for (const object of objects) object.comdat = renamed.get(object.comdat) ?? object.comdat;
  for (const old of renamed.keys()) if (old !== undefined) module.comdats.delete(old.name);
}
