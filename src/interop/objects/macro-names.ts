// The macros that matter to an object: those that rename a member, and those that stand for an initialiser.
import type { IRModule } from "../../ir/module.ts";
import type { CInitializer } from "./inputs.ts";

/** The macros of one imported header. */
export interface MacroNames {
  /** What an object-like macro expands to, if that is a path such as `st_mtim.tv_sec`. */
  memberPath(name: string): string | undefined;
  /** The object-like macro of this name, as an initialiser. */
  initializer(name: string): CInitializer | undefined;
}

const NONE: readonly MacroNames[] = [];
const imported = new WeakMap<IRModule, readonly MacroNames[]>();

/** The macros of every header that a module has imported. It is a new array after each import. */
export function macroNamesOf(module: IRModule): readonly MacroNames[] {
  return imported.get(module) ?? NONE;
}

export function addMacroNames(module: IRModule, names: MacroNames): void {
  const known = macroNamesOf(module);
  if (!known.includes(names)) imported.set(module, [...known, names]);
}
