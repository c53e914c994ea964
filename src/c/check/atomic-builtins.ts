// The three families of atomic builtins. GCC's `__atomic` ones have code, and the others are rewritten as those.
import { c } from "../constructors.ts";
import type { Parser } from "../parse/parser.ts";
import { evaluate, strideOf } from "../syntax/evaluate.ts";
import { type Expression, localVariable } from "../syntax/tree.ts";
import type { CType } from "../types.ts";
import { cast, convert, integer, pointerTo, rvalue } from "./conversions.ts";
import { dereference } from "./objects.ts";
import { arithmetic, assignment } from "./operators.ts";

const RELEASE = 3n;
const SEQUENTIALLY_CONSISTENT = 5n;
/** The families in which every CPU accesses a word atomically. For the others it depends on a function's features. */
const WORDS_ARE_LOCK_FREE = ["x86", "aarch64", "powerpc", "systemz", "loongarch", "wasm"];

function builtin(name: string, args: readonly Expression[], type: CType, offset: number): Expression {
  return { kind: "builtin", type, offset, name, args };
}

/** Takes a call whose arguments have been checked. */
export function atomicBuiltin(p: Parser, name: string, args: Expression[], type: CType, offset: number): Expression {
  if (name.startsWith("__c11_")) return c11Atomic(p, name, args, type, offset);
  return name.startsWith("__sync_") ? syncAtomic(p, name, args, type, offset) : gnuAtomic(p, name, args, type, offset);
}

function gnuAtomic(p: Parser, name: string, args: Expression[], type: CType, offset: number): Expression {
  const { target } = p;
  // Programs ask this in constant expressions.
  if (name.endsWith("_lock_free") && WORDS_ARE_LOCK_FREE.includes(target.family ?? "")) {
    const [size, address] = args.map((argument) => evaluate(argument, target));
    const fitsWord = [1n, 2n, 4n, BigInt(target.pointerBits / 8)].some((known) => known === size);
    if (fitsWord && address === 0n) return integer(1n, c.bool, offset);
  }
  return builtin(name, args, type, offset);
}

/** Clang's builtins for `<stdatomic.h>`, as GCC's. */
function c11Atomic(p: Parser, name: string, args: Expression[], type: CType, offset: number): Expression {
  const operation = name.slice("__c11_atomic_".length);
  const [object, operand] = args;
  if (operation === "init") {
    const plain = dereference(p, cast(p, object, pointerTo(p, operand.type), offset), offset);
    return cast(p, { kind: "assign", type: operand.type, offset, target: plain, value: operand }, c.void, offset);
  }
  if (operation === "is_lock_free") {
    const anywhere = convert(p, integer(0n, c.int, offset), c.voidPointer);
    return gnuAtomic(p, "__atomic_is_lock_free", [object, anywhere], type, offset);
  }
  if (operation.startsWith("compare_exchange")) {
    const isWeak = integer(BigInt(operation.endsWith("weak")), c.bool, offset);
    return builtin("__atomic_compare_exchange_n", args.toSpliced(3, 0, isWeak), type, offset);
  }
  if (["load", "store", "exchange"].includes(operation)) return builtin(`__atomic_${operation}_n`, args, type, offset);
  if (type.kind !== "pointer") return builtin(`__atomic_${operation}`, args, type, offset);
  // C counts elements where GCC's builtin counts bytes.
  const stride = integer(BigInt(strideOf(type.pointee, p.target)), operand.type, offset);
  return builtin(`__atomic_${operation}`, args.with(1, arithmetic(p, "*", operand, stride, offset)), type, offset);
}

/** GCC's older atomic builtins, as its newer ones. */
function syncAtomic(p: Parser, name: string, args: Expression[], type: CType, offset: number): Expression {
  const operation = name.slice("__sync_".length);
  const order = integer(SEQUENTIALLY_CONSISTENT, c.int, offset);
  const [object, old, replacement] = args;
  if (operation === "synchronize") return builtin("__atomic_thread_fence", [order], type, offset);
  if (operation === "lock_release") {
    const zero = cast(p, integer(0n, c.int, offset), dereference(p, object, offset).type, offset);
    return builtin("__atomic_store_n", [object, zero, integer(RELEASE, c.int, offset)], type, offset);
  }
  if (!operation.endsWith("compare_and_swap")) {
    const isSwap = operation === "swap" || operation === "lock_test_and_set";
    const newer = isSwap ? "exchange_n" : operation.replace(/^fetch_and_/, "fetch_").replace(/_and_fetch$/, "_fetch");
    return builtin(`__atomic_${newer}`, [...args, order], type, offset);
  }
  const variable = localVariable("expected", old.type, offset);
  const expected: Expression = { kind: "variable", type: old.type, offset, variable };
  const address: Expression = { kind: "address", type: pointerTo(p, old.type), offset, operand: expected };
  const operands = [object, address, replacement, integer(0n, c.bool, offset), order, order];
  const exchange = builtin("__atomic_compare_exchange_n", operands, c.bool, offset);
  const effects = [assignment(p, expected, old, offset)];
  if (operation.startsWith("bool")) return { kind: "comma", type, offset, effects, value: exchange };
  return { kind: "comma", type, offset, effects: [...effects, exchange], value: rvalue(p, expected) };
}
