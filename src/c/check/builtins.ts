// Checks the calls of builtins against their signatures, and rewrites those that are other spellings of one.
import { c } from "../constructors.ts";
import { requireInteger } from "../parse/constants.ts";
import { FunctionDeclaration } from "../parse/entities.ts";
import type { Parser } from "../parse/parser.ts";
import { STANDARD_INTEGERS } from "../resolve.ts";
import { evaluate, strideOf } from "../syntax/evaluate.ts";
import { type Expression, localVariable } from "../syntax/tree.ts";
import { type CType, isInteger } from "../types.ts";
import { intrinsicSignature, librarySignature, withoutSize } from "./builtin-signatures.ts";
import { argument, call, checkArgumentCount } from "./calls.ts";
import {
  cast,
  convert,
  folded,
  integer,
  isReal,
  pointerTo,
  quoted,
  rvalue,
  sizeType,
  valueTypeOf,
} from "./conversions.ts";
import { complexPart, dereference } from "./objects.ts";
import { arithmetic, assignment, unary, usualType } from "./operators.ts";

const RELEASE = 3n;
const SEQUENTIALLY_CONSISTENT = 5n;

const NAMED_TYPES: Record<string, CType> = {
  void: c.void,
  never: c.void,
  bool: c.bool,
  char: c.char,
  "unsigned char": c.unsignedChar,
  "unsigned short": c.unsignedShort,
  int: c.int,
  unsigned: c.unsignedInt,
  long: c.long,
  "unsigned long": c.unsignedLong,
  "long long": c.longLong,
  "unsigned long long": c.unsignedLongLong,
  float: c.float,
  double: c.double,
  "long double": c.longDouble,
  va_list: c.va_list,
};

const KINDS: Record<string, ((type: CType) => boolean) | undefined> = {
  integer: isInteger,
  floating: (type) => type.kind === "float",
  real: isReal,
  pointer: (type) => type.kind === "pointer",
  object: (type) => type.kind === "pointer" && type.pointee.kind !== "void",
};

function split(signature: string): { result: string; params: string[] } {
  const [result, list] = signature.slice(0, -1).split("(");
  return { result, params: list === "" ? [] : list.split(", ") };
}

/** The type that a word of a signature names. `value` is that of an atomic builtin's object. */
function typeNamed(p: Parser, word: string, value: CType = c.void): CType {
  const model = p.target.dataModel;
  if (word.endsWith("*")) return pointerTo(p, typeNamed(p, word.slice(0, -1), value));
  if (word.startsWith("_Complex ")) return c.complex(typeNamed(p, word.slice("_Complex ".length)));
  if (word === "size_t") return sizeType(p);
  if (word === "ptrdiff_t" || (word === "operand" && value.kind === "pointer"))
    return STANDARD_INTEGERS[model.ptrdiffType];
  if (word === "uint64_t") return model.int64Type === "long" ? c.unsignedLong : c.unsignedLongLong;
  return word === "value" || word === "operand" ? value : NAMED_TYPES[word];
}

/** A function of the C library, as the compiler knows it without a header. */
export function libraryFunction(p: Parser, name: string, offset: number): FunctionDeclaration | undefined {
  const known = p.scope.libraryFunctions.get(name);
  const signature = known ? undefined : librarySignature(name);
  if (!signature) return known;
  const { result, params } = split(signature);
  const fixed = params.filter((word) => word !== "...").map((word) => typeNamed(p, word));
  const options = { variadic: params.includes("..."), noreturn: result === "never" };
  const declaration = new FunctionDeclaration(name, c.function(typeNamed(p, result), fixed, options), p.source, offset);
  p.scope.libraryFunctions.set(name, declaration);
  return declaration;
}

export function checkBuiltinCall(p: Parser, written: string, given: readonly Expression[], offset: number): Expression {
  const name = withoutSize(written);
  const signature = intrinsicSignature(name);
  if (!signature) return libraryCall(p, name.slice("__builtin_".length), given, offset);

  p.function?.foreignCallees.add(name.slice("__builtin_".length));
  const { result, params } = split(signature);
  const required = params.filter((word) => !word.endsWith("?")).length;
  const wanted = Math.max(required, Math.min(given.length, params.length));
  // The `__sync` builtins take a list of variables to protect, which means nothing.
  checkArgumentCount(p, name, given.length, wanted, name.startsWith("__sync_"), offset);
  const objects = params.includes("object") ? rvalue(p, given[params.indexOf("object")]).type : undefined;
  const value = objects?.kind === "pointer" ? valueTypeOf(objects.pointee) : undefined;
  let args = given.slice(0, wanted).map((e, index) => {
    const word = params[index].replace("?", "");
    const own = rvalue(p, e);
    if (word === "constant") return integer(requireInteger(p, own), c.longLong, e.offset);
    const isOfKind = KINDS[word];
    if (!isOfKind) {
      const type = typeNamed(p, word, value);
      const isLoose = name.startsWith("__sync_") && word === "operand";
      return isLoose ? cast(p, own, type, e.offset) : argument(p, own, type, name, index);
    }
    if (!isOfKind(own.type)) throw p.error(`argument ${index + 1} of '${name}' cannot be ${quoted(own)}`, e.offset);
    return own;
  });
  if (params[0] === "real") {
    const common = usualType(p, args[0], args[1]);
    args = args.map((operand) => convert(p, operand, common.kind === "float" ? common : c.double));
  }
  const type = typeNamed(p, result, value);
  if (name.startsWith("__c11_")) return c11Atomic(p, name, args, type, offset);
  if (name.startsWith("__sync_")) return syncAtomic(p, name, args, type, offset);
  return plainBuiltin(p, name, args, type, offset);
}

function libraryCall(p: Parser, name: string, args: readonly Expression[], offset: number): Expression {
  const declaration = libraryFunction(p, name, offset) as FunctionDeclaration;
  p.function?.foreignCallees.add(name);
  return call(p, { kind: "function", type: declaration.type, offset, declaration }, args, offset);
}

function builtin(name: string, args: readonly Expression[], type: CType, offset: number): Expression {
  return { kind: "builtin", type, offset, name, args };
}

function plainBuiltin(p: Parser, name: string, args: Expression[], type: CType, offset: number): Expression {
  const [first] = args;
  if (/^__builtin_c(?:real|imag)/.test(name)) return complexPart(p, first, name.includes("imag"), offset);
  if (name.startsWith("__builtin_conj")) return unary(p, "~", first, offset);
  if (name === "__builtin_unpredictable" || name === "__builtin_extract_return_addr") return first;
  if (name.startsWith("__builtin_signbit")) return builtin("__builtin_signbit", args, type, offset);
  if (name === "__atomic_always_lock_free" || name === "__atomic_is_lock_free") {
    const size = evaluate(first, p.target);
    // Objects of these sizes are lock-free wherever there are atomics, and headers ask in constant expressions.
    const isSmall = typeof size === "bigint" && [1n, 2n, 4n].includes(size) && evaluate(args[1], p.target) === 0n;
    if (isSmall && !p.function) return integer(1n, c.bool, offset);
  }
  const node = builtin(name, args, type, offset);
  return args.length > 0 && args.every(({ kind }) => kind === "integer") ? folded(p, node) : node;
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
    return plainBuiltin(
      p,
      "__atomic_is_lock_free",
      [object, convert(p, integer(0n, c.int, offset), c.voidPointer)],
      type,
      offset,
    );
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
