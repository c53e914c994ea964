import { AttributeList, AttributeSet } from "../ir/attributes.ts";
import type { Block } from "../ir/block.ts";
import type { Argument, IRFunction } from "../ir/function.ts";
import { Instruction } from "../ir/instruction.ts";
import { spellName } from "../ir/spelling.ts";
import { voidType } from "../ir/types.ts";
import { usesOf } from "../ir/uses.ts";
import { UsageError } from "../support/errors.ts";
import type { Target } from "../target/target.ts";
import { Builder } from "./builder.ts";
import { passingAttributes } from "./calls.ts";
import type { FunctionOptions } from "./declarations.ts";
import type { Module } from "./module.ts";

/** Emits a function's code. What it returns is ignored: end the function with `b.ret`. */
export type Body = (b: Builder, ...params: Argument[]) => unknown;

const targetAttributeLists = new WeakMap<Target, AttributeList>();

/** Gives a definition the attributes that make the back end honour the target's CPU, features and float ABI. */
export function addTargetAttributes(fn: IRFunction): void {
  const { target } = fn.module;
  if (target === undefined) return;
  let list = targetAttributeLists.get(target);
  if (list === undefined) {
    list = new AttributeList(AttributeSet.from(target.functionAttributes), AttributeSet.empty, []);
    targetAttributeLists.set(target, list);
  }
  fn.attributes = list.with(fn.attributes);
}

/** Ends the block in which a body left its builder, if that can be done without a guess. */
export function finish(b: Builder, entry: Block): void {
  const { block } = b;
  if (block.terminator !== undefined || block.function !== entry.function) return;
  const { returns } = block.function.functionType;
  b.positionAtEnd(block);
  b.location = undefined;
  if (returns === voidType) b.ret();
  else if (!b.isReachable) b.unreachable();
  else
    throw new UsageError(
      `define: the body ends without returning its ${returns}. End it with b.ret(value). (${block.describePlace()})`,
    );
}

/** Refuses a definition that passes values otherwise than the calls made so far do. LLVM takes that as undefined. */
export function checkEarlierCalls(fn: IRFunction, { callingConvention, attributes }: FunctionOptions): void {
  if (callingConvention === undefined && attributes === undefined) return;
  const passing = (list: AttributeList): string => {
    const { result, params } = passingAttributes(list);
    return [result, ...params].map((set) => set.entries.map(({ name }) => name).join(" ")).join();
  };
  const convention = callingConvention ?? fn.callingConvention;
  const wanted = passing(fn.attributes.with(attributes));
  if (convention === fn.callingConvention && wanted === passing(fn.attributes)) return;
  for (const { user, index } of usesOf(fn)) {
    if (!(user instanceof Instruction) || !user.isCall || index !== 0) continue;
    if (user.callingConvention === convention && passing(user.attributes) === wanted) continue;
    throw new UsageError(
      `define: @${spellName(fn.name)} is called already (${user.block?.describePlace()}), and this would change how it ` +
        "takes or returns values. Give its declaration the same callingConvention and attributes.",
    );
  }
}

/** Gives a declared function the code that `body` emits. */
export function fillFunction(module: Module, fn: IRFunction, body: Body): IRFunction {
  if (!module.owns(fn)) throw new UsageError(`define: @${spellName(fn.name)} is not in this module.`);
  if (!fn.isDeclaration) throw new UsageError(`define: @${spellName(fn.name)} has a body already.`);
  addTargetAttributes(fn);
  const b = new Builder(module);
  const entry = fn.addBlock("entry");
  b.positionAtEnd(entry);
  try {
    b.refuseAsync(body(b, ...fn.params));
    finish(b, entry);
  } catch (error) {
    fn.deleteBody();
    throw error;
  }
  return fn;
}
