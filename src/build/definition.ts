import type { AttributeList } from "../ir/attributes.ts";
import type { Block } from "../ir/block.ts";
import type { Argument, IRFunction } from "../ir/function.ts";
import { Instruction } from "../ir/instruction.ts";
import { spellName } from "../ir/spelling.ts";
import { voidType } from "../ir/types.ts";
import { usesOf } from "../ir/uses.ts";
import { UsageError } from "../support/errors.ts";
import { Builder } from "./builder.ts";
import { passingAttributes } from "./calls.ts";
import { coreOf } from "./core.ts";
import { applyFunctionOptions, type FunctionOptions } from "./declarations.ts";
import { asBodyOf } from "./home.ts";
import type { Module } from "./module.ts";
import type { ScopeStack } from "./scopes/stack.ts";

/** Emits a function's code. The callback's return value is ignored: end the function with `b.ret`. */
export type Body = (b: Builder, ...params: Argument[]) => unknown;

/** Ends the block in which a body left its builder, if that can be done without a guess. */
function finish(b: Builder, entry: Block, scopes: ScopeStack): void {
  const [unplaced] = scopes.awaitedLabels ?? [];
  if (unplaced !== undefined) {
    throw new UsageError(
      `define: @${spellName(entry.function.name)} jumps to the label "${unplaced.block.name}", which was never placed. Call b.place.`,
    );
  }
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
function checkEarlierCalls(fn: IRFunction, { callingConvention, attributes }: FunctionOptions): void {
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

/** Returns a function that puts a declaration back as it is now. */
export function snapshot(fn: IRFunction): () => void {
  const { linkage, visibility, dllStorage, unnamedAddr, dsoLocal, section, comdat, align } = fn;
  const { callingConvention, attributes, personality, gc, attachments } = fn;
  const names = fn.params.map((param) => param.name);
  return () => {
    Object.assign(fn, { linkage, visibility, dllStorage, unnamedAddr, dsoLocal, section, comdat, align });
    Object.assign(fn, { callingConvention, attributes, personality, gc, attachments });
    for (const param of fn.params) param.name = names[param.index];
  };
}

/** Gives a declared function some options, and the code that `body` emits. If that fails, it is left as it was. */
export function fillFunction(module: Module, fn: IRFunction, body: Body, options?: FunctionOptions): IRFunction {
  if (!module.owns(fn)) throw new UsageError(`define: @${spellName(fn.name)} is not in this module.`);
  if (!fn.isDeclaration) throw new UsageError(`define: @${spellName(fn.name)} has a body already.`);
  const restore = snapshot(fn);
  try {
    if (options !== undefined) {
      checkEarlierCalls(fn, options);
      applyFunctionOptions(fn, options);
    }
    const b = new Builder(module);
    const entry = fn.addBlock("entry");
    b.positionAtEnd(entry);
    const { scopes } = coreOf(b);
    asBodyOf(fn, () => {
      scopes.region(() => body(b, ...fn.params));
      finish(b, entry, scopes);
    });
  } catch (error) {
    fn.deleteBody();
    restore();
    throw error;
  }
  return fn;
}
