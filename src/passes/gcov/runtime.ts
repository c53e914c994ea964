// What the two runtimes share: calls into C, constructors, and the handling of fork and exec.

import { Builder } from "../../build/builder.ts";
import type { Module } from "../../build/module.ts";
import { arrayType, functionType, structType } from "../../ir/compound-types.ts";
import { constantElement } from "../../ir/constants.ts";
import { IRFunction } from "../../ir/function.ts";
import type { GlobalVariable } from "../../ir/globals.ts";
import type { Instruction } from "../../ir/instruction.ts";
import { i32, ptr, type Type, voidType } from "../../ir/types.ts";
import type { Constant, Value } from "../../ir/value.ts";
import type { Counters } from "./counters.ts";
import type { Notes } from "./format.ts";

/** What a runtime has to write. */
export interface Recording {
  readonly module: Module;
  readonly notes: Notes;
  readonly counters: Counters;
  readonly dataPath: string;
}

const EXEC_NAMES = /^(_?exec(l|le|lp|lpe|v|ve|vp|vpe|vP|veat)|fexecve)$/;

/** Frees a name that a private function or variable of the module happens to have. */
export function claimSymbol(module: Module, name: string): void {
  const holder = module.getGlobal(name);
  if (holder?.isLocal) holder.name = module.uniqueName(name);
}

/** Calls a C function that takes pointers and 32-bit integers, however the module has declared it. */
export function callC(b: Builder, name: string, returns: Type, args: readonly Value[] = []): Instruction {
  const { module } = b;
  const type = functionType(
    returns,
    args.map((argument) => argument.type),
  );
  // These ABIs want an unsigned int widened by its sign. The signed ones that we pass are never negative.
  const widened = module.target?.signExtendsI32 ? { signext: true as const } : { zeroext: true as const };
  const attributes = { params: args.map((argument) => (argument.type === i32 ? widened : {})) };
  claimSymbol(module, name);
  return b.call(module.getGlobal(name) ?? module.declare(name, { type, attributes }), args, { type, attributes });
}

export function defineHelper(module: Module, name: string, body: (b: Builder) => void): IRFunction {
  const attributes = { function: { nounwind: true, noinline: true } } as const;
  return module.define(module.uniqueName(`__irsmith_gcov_${name}`), { linkage: "internal", attributes }, body);
}

export function defineState(module: Module, name: string, type: Type): GlobalVariable {
  return module.variable(module.uniqueName(`__irsmith_gcov_${name}`), type, {
    linkage: "internal",
    initializer: type.zero(),
  });
}

export function defineTable(module: Module, name: string, words: readonly number[]): GlobalVariable {
  const initializer = arrayType(i32, words.length).const(words);
  const options = { linkage: "private", constant: true, initializer } as const;
  return module.variable(module.uniqueName(`__irsmith_gcov_${name}`), initializer.type, options);
}

/** Has a function run at the start or the end of the program. A low priority runs first at the start, and last at the end. */
export function addToList(
  module: Module,
  list: "llvm.global_ctors" | "llvm.global_dtors",
  priority: number,
  fn: IRFunction,
): void {
  const old = module.getVariable(list);
  const entries: Constant[] = [];
  if (old?.initializer !== undefined && old.valueType.kind === "array") {
    for (let index = 0; index < old.valueType.length; index++)
      entries.push(constantElement(old.initializer, index) as Constant);
  }
  const oldType = entries[0]?.type;
  const entryType = oldType?.kind === "struct" ? oldType : structType([i32, fn.type, ptr]);
  entries.push(entryType.const([priority, fn, ptr.null()]));
  if (old !== undefined) module.disown(old);
  const initializer = arrayType(entryType, entries.length).const(entries);
  module.variable(list, initializer.type, { linkage: "appending", initializer });
}

function libraryCallee(instruction: Instruction): string {
  const callee = instruction.isCall ? instruction.callee : undefined;
  return callee instanceof IRFunction && callee.isDeclaration ? callee.name : "";
}

/** Makes a forked child start from zero, and writes the counts before exec loses them. */
export function guardProcessCalls(module: Module): void {
  const b = new Builder(module);
  for (const fn of module.functions) {
    for (const call of fn.instructions) {
      const name = libraryCallee(call);
      if (name === "fork") {
        call.setOperand(0, module.getFunction("__gcov_fork") ?? module.declare("__gcov_fork", { returns: i32 }));
      } else if (EXEC_NAMES.test(name)) {
        b.positionBefore(call);
        b.location = call.location;
        b.funclet = call.bundles.find(({ tag }) => tag === "funclet")?.operands[0] as Instruction | undefined;
        callC(b, "__gcov_dump", voidType);
      }
    }
  }
}
