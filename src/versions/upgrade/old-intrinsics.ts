// The target-independent intrinsics whose names or parameters have changed.

import { AttributeList, AttributeSet } from "../../ir/attributes.ts";
import { functionType, structType } from "../../ir/compound-types.ts";
import { ConstantInt } from "../../ir/constants.ts";
import type { DataLayout } from "../../ir/data-layout.ts";
import { Instruction } from "../../ir/instruction.ts";
import { findIntrinsic, matchIntrinsic, type ResolvedIntrinsic } from "../../ir/intrinsics/index.ts";
import { type FunctionType, i1, ptr, scalarOf, type Type, tokenType } from "../../ir/types.ts";
import type { Value } from "../../ir/value.ts";
import { lazy } from "../../support/lazy.ts";
import { isDebugIntrinsic } from "./debug-records.ts";
import { findReplacement } from "./replaced-intrinsics.ts";

const RENAMES: readonly (readonly [old: RegExp, current: string])[] = [
  [/^llvm\.experimental\.vector\.reduce\.v2\.(fadd|fmul)\..*/, "llvm.vector.reduce.$1"],
  [/^llvm\.experimental\.vector\.reduce\.(add|mul|and|or|xor|[suf]max|[suf]min)\..*/, "llvm.vector.reduce.$1"],
  [
    /^llvm\.experimental\.vector\.(extract|insert|reverse|interleave2|deinterleave2|partial\.reduce\.add)\..*/,
    "llvm.vector.$1",
  ],
  [/^llvm\.experimental\.stepvector\..*/, "llvm.stepvector"],
  [/^llvm\.flt\.rounds.*/, "llvm.get.rounding"],
  [/^llvm\.invariant\.group\.barrier.*/, "llvm.launder.invariant.group"],
  [/^llvm\.(aarch64|arm)\.thread\.pointer$/, "llvm.thread.pointer"],
  [/^llvm\.(returnaddress|clear_cache)\.p0$/, "llvm.$1"],
];

/** The name that an intrinsic has now, without regard to its suffixes. */
export function currentName(name: string): string {
  const rename = RENAMES.find(([old]) => old.test(name));
  return rename === undefined ? name : name.replace(...rename);
}

/** How the parameters of an intrinsic changed. */
export interface SignatureChange {
  readonly name: RegExp;
  /** The numbers of parameters that it used to have. */
  readonly counts: readonly number[];
  /** The parameter that has gone. */
  readonly removed?: number;
  /** What to pass for the parameters that it has gained. */
  readonly added?: (count: number) => Value[];
  /** The new parameters that take the removed argument as their `align` attribute. */
  readonly aligned?: readonly number[];
  /** What an alignment of 0 stood for, given the old signature. */
  readonly naturalFor?: (type: FunctionType) => Type;
  /** What an upgraded call keeps beside its name and location. The tail marker goes with the metadata. */
  readonly keeps?: "attributes" | "metadata";
}

const LIFETIME: SignatureChange = { name: /^llvm\.lifetime\.(start|end)/, counts: [2], removed: 0 };
const MASKED = { counts: [4], keeps: "metadata" } as const;

const signatureChanges = lazy((): readonly SignatureChange[] => [
  LIFETIME,
  { name: /^llvm\.ct[lt]z\./, counts: [1], added: () => [i1.const(0)] },
  { name: /^llvm\.coro\.end$/, counts: [2], added: () => [tokenType.zero()] },
  { name: /^llvm\.objectsize\./, counts: [2, 3], added: (count) => Array(4 - count).fill(i1.const(0)) },
  { name: /^llvm\.(ptr\.annotation\.|var\.annotation$)/, counts: [4], added: () => [ptr.null()] },
  { name: /^llvm\.mem(cpy|move)\./, counts: [5], removed: 3, aligned: [0, 1], keeps: "attributes" },
  { name: /^llvm\.memset\./, counts: [5], removed: 3, aligned: [0], keeps: "attributes" },
  { ...MASKED, name: /^llvm\.masked\.load/, removed: 1, aligned: [0] },
  { ...MASKED, name: /^llvm\.masked\.store/, removed: 2, aligned: [1] },
  {
    ...MASKED,
    name: /^llvm\.masked\.gather/,
    removed: 1,
    aligned: [0],
    naturalFor: (type) => scalarOf(type.returns),
  },
  {
    ...MASKED,
    name: /^llvm\.masked\.scatter/,
    removed: 2,
    aligned: [1],
    naturalFor: (type) => scalarOf(type.params[0]),
  },
]);

export function findChange(name: string, type: FunctionType): SignatureChange | undefined {
  return signatureChanges().find((change) => change.counts.includes(type.params.length) && change.name.test(name));
}

export function isLifetimeChange(change: SignatureChange): boolean {
  return change === LIFETIME;
}

/** The overload for an intrinsic that is declared with a named or packed struct as its result, which was once allowed. */
export function withLiteralResult(
  name: string,
  { returns, params, variadic }: FunctionType,
): ResolvedIntrinsic | undefined {
  if (returns.kind !== "struct" || (returns.name === undefined && !returns.packed)) return undefined;
  if (findIntrinsic(name)?.returns.form !== "struct") return undefined;
  return matchIntrinsic(name, functionType(structType(returns.fields), params, { variadic }));
}

/** Whether upgrading an intrinsic changes more in its calls than the callee. */
export function needsNewCalls(name: string, type: FunctionType): boolean {
  const change = findReplacement(name, type) ?? findChange(name, type) ?? withLiteralResult(name, type);
  return isDebugIntrinsic(name) || change !== undefined;
}

/** Whether LLVM knows this as an old form of an intrinsic. */
export function isOldIntrinsic(name: string, type: FunctionType): boolean {
  return currentName(name) !== name || needsNewCalls(name, type);
}

/** The parameters, or the arguments, that remain of the old ones. */
export function withoutRemoved<T>(change: SignatureChange, items: readonly T[]): T[] {
  return items.filter((_, index) => index !== change.removed);
}

/** The alignment that an old call passes: 0 for none, and undefined if it is not a valid one. */
export function alignmentOf(change: SignatureChange, call: Instruction, layout: DataLayout): number | undefined {
  if (change.aligned === undefined) return 0;
  const argument = call.operand(1 + (change.removed as number));
  if (!(argument instanceof ConstantInt)) return undefined;
  const align = Number(argument.unsigned);
  if (align === 0 && change.naturalFor !== undefined) return layout.alignOf(change.naturalFor(call.functionType));
  return align <= 2 ** 32 && (align & (align - 1)) === 0 ? align : undefined;
}

/** The attributes of an upgraded call. */
export function upgradedAttributes(change: SignatureChange, old: AttributeList, align: number): AttributeList {
  const kept = change.keeps === "attributes" ? old : AttributeList.empty;
  const params = withoutRemoved(change, kept.params);
  for (const index of change.aligned ?? []) {
    params[index] = (params[index] ?? AttributeSet.empty).without("align").with(align === 0 ? {} : { align });
  }
  return new AttributeList(
    kept.function,
    kept.result,
    Array.from(params, (set) => set ?? AttributeSet.empty),
  );
}

/** The alloca that a pointer is, behind casts and offsets of zero. A lifetime marker can now be on nothing else. */
export function allocaBehind(pointer: Value): Instruction | undefined {
  const seen = new Set<Value>();
  for (let value = pointer; value instanceof Instruction && !seen.has(value); ) {
    seen.add(value);
    if (value.opcode === "alloca") return value;
    const [base, ...indices] = value.operands;
    const isCast = value.opcode === "bitcast" || value.opcode === "addrspacecast";
    const isZero = (index: Value): boolean => index instanceof ConstantInt && index.raw === 0;
    if (!isCast && !(value.opcode === "getelementptr" && indices.every(isZero))) return undefined;
    value = base;
  }
  return undefined;
}
