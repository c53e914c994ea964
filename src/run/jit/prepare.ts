// Turns a module into what an engine compiles. It is read once, here, so later edits do not reach the code.
import { withDefaultsOf } from "../../build/defaults.ts";
import type { Module } from "../../build/module.ts";
import type { AttributeList } from "../../ir/attributes.ts";
import { GlobalObject } from "../../ir/globals.ts";
import { cloneModule } from "../../link/clone.ts";
import { UnsupportedError } from "../../support/errors.ts";
import type { Target } from "../../target/target.ts";
import type { Level } from "../compiler.ts";
import { toolInput } from "../tool-input.ts";
import { contentBytes } from "../wasm/bundled-compiler.ts";
import { GIVEN_PREFIX, type Machine } from "./machine.ts";
import { declaredGlobals, declaredSymbols, definedGlobals } from "./symbols.ts";
import { lowerThreadLocals } from "./thread-locals.ts";

/** Sections that mean something to a system's loader. The JIT gives them that meaning only in 64-bit ELF. */
const LOADER_SECTION =
  /^(\.(preinit_array|init_array|fini_array|ctors|dtors|init|fini)\b|\.CRT\$|.*__mod_(init|term)_func|.*__objc_)/;

/** A module as a `LoadRequest` describes it. */
export interface Prepared {
  readonly input: Uint8Array;
  readonly defined: readonly string[];
  readonly declared: readonly string[];
}

function refuseLoaderFeatures(module: Module, target: Target): void {
  if (target.objectFormat === "elf" && target.pointerBits === 64) return;
  for (const global of module.globals) {
    const section = global instanceof GlobalObject ? (global.section ?? "") : "";
    if (LOADER_SECTION.test(section)) {
      throw new UnsupportedError(
        `"${global.name}" is in the section ${section}, which the JIT cannot run on ${target.name}. ` +
          "For constructors and destructors, use llvm.global_ctors and llvm.global_dtors.",
      );
    }
    // For Mach-O, LLVM writes the code that chooses.
    if (global.kind === "ifunc" && target.objectFormat !== "macho") {
      throw new UnsupportedError(`"${global.name}" is an ifunc, which the JIT cannot run on ${target.name}.`);
    }
  }
}

/** A linker brings what is `dso_local` or hidden near to the code. In the JIT it may be anywhere in the process. */
function keepDeclarationsFar(module: Module): void {
  for (const global of module.globals) {
    if (global.isDeclaration || global.linkage === "available_externally") {
      Object.assign(global, { dsoLocal: false, visibility: "default", dllStorage: undefined });
    }
  }
}

/** LLVM would replace a call of the module's own `log` by what the C library's gives. */
function markNotBuiltin(module: Module, isProvided: (name: string) => boolean): void {
  const marked = new Map<AttributeList, AttributeList>();
  for (const func of module.functions) {
    const isOwn = !func.isDeclaration && func.linkage !== "available_externally";
    if (func.name.startsWith("llvm.") || !(isOwn || isProvided(func.name))) continue;
    const attributes = marked.get(func.attributes) ?? func.attributes.with({ function: { nobuiltin: true } });
    marked.set(func.attributes, attributes);
    func.attributes = attributes;
  }
}

/** The input for a module that may be edited. `isProvided` tells the declarations that may not be the C library's. */
export function engineInput(
  module: Module,
  { target, llvm }: Machine,
  level: Level,
  isProvided: (name: string) => boolean,
): Uint8Array {
  markNotBuiltin(module, isProvided);
  keepDeclarationsFar(module);
  return contentBytes(toolInput(module, { llvm, triple: target.triple }, { level, makesCode: true }));
}

/** Where a module's declarations lead, apart from the C library. */
export interface Providers {
  /** Whether `imports` or `uses` has a name. */
  isGiven(name: string): boolean;
  /** Whether the engine's linker gets libraries whose symbols are not known in advance. */
  readonly hasUnknownLibraries: boolean;
}

const NO_PROVIDERS: Providers = { isGiven: () => false, hasUnknownLibraries: false };

/** The module is left as it is. */
export function prepare(module: Module, machine: Machine, level: Level, providers = NO_PROVIDERS): Prepared {
  const { target } = machine;
  const { isGiven, hasUnknownLibraries } = providers;
  const copy = withDefaultsOf(module.target ?? target, module.functions, () => cloneModule(module));
  if (machine.engine === "jit") {
    refuseLoaderFeatures(copy, target);
    lowerThreadLocals(copy, target);
  }
  const declared = declaredSymbols(copy);
  if (hasUnknownLibraries) {
    for (const global of declaredGlobals(copy)) if (isGiven(global.name)) global.name = GIVEN_PREFIX + global.name;
  }
  const input = engineInput(copy, machine, level, (name) => hasUnknownLibraries || isGiven(name));
  return { input, defined: definedGlobals(copy).map(({ name }) => name), declared };
}
