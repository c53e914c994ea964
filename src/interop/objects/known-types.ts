// An IR value says less than a C value does: it has no sign, and a pointer has no pointee. So we remember the C type of
// each value that the library hands out, and can convert it as C would when it comes back.

import { signatures } from "../../abi/emit/recorded.ts";
import { areSameSignature, isSameType } from "../../abi/emit/same-type.ts";
import type { Builder } from "../../build/builder.ts";
import { whenDefined } from "../../build/home.ts";
import type { CType } from "../../c/types.ts";
import { ConstantExpression } from "../../ir/constant-expression.ts";
import { ConstantFloat, ConstantInt } from "../../ir/constants.ts";
import { Argument, IRFunction } from "../../ir/function.ts";
import type { GlobalVariable } from "../../ir/globals.ts";
import { Instruction } from "../../ir/instruction.ts";
import { i8, i32 } from "../../ir/types.ts";
import { Constant, type Value } from "../../ir/value.ts";
import type { Target } from "../../target/target.ts";

/** The types of one function's values. Most are never asked for, so they are only listed until one is. */
class Journal {
  private readonly unread: (Value | CType)[] = [];
  private types: Map<Value, CType | null> | undefined;

  add(value: Value, type: CType): void {
    this.unread.push(value, type);
  }

  typeOf(value: Value, target: Target): CType | undefined {
    this.types ??= new Map();
    const { unread, types } = this;
    for (let at = 0; at < unread.length; at += 2) note(types, unread[at] as Value, unread[at + 1] as CType, target);
    unread.length = 0;
    return types.get(value) ?? undefined;
  }
}

/** Null stands for a value with two types, such as the address of a record and of its first member. */
type Types = Map<Value, CType | null> | WeakMap<Value, CType | null>;

const constantTypes: Types = new WeakMap();
const journals = new WeakMap<IRFunction, Journal>();

function note(types: Types, value: Value, type: CType, target: Target): void {
  const earlier = types.get(value);
  if (earlier === undefined || (earlier !== null && isVoidPointer(earlier))) types.set(value, type);
  else if (earlier !== null && !isVoidPointer(type) && !isSameType(earlier, type, target)) types.set(value, null);
}

function functionOf(value: Value): IRFunction | undefined {
  if (value instanceof Instruction) return value.block?.function;
  return value instanceof Argument ? value.function : undefined;
}

function journalOf(fn: IRFunction): Journal {
  let journal = journals.get(fn);
  if (!journal) {
    journal = new Journal();
    journals.set(fn, journal);
    // A stream frees a function's instructions once it has written them.
    whenDefined(fn, () => journals.delete(fn));
  }
  return journal;
}

/** The C type of a value that came from C. */
export function knownTypeOf(value: Value): CType | undefined {
  const fn = functionOf(value);
  if (fn) return journals.get(fn)?.typeOf(value, fn.module.target as Target);
  if (!(value instanceof IRFunction)) return constantTypes.get(value) ?? undefined;
  const signature = signatures.get(value);
  return signature && { kind: "pointer", pointee: signature.type };
}

/** Gives a value its C type. A constant may come back as a copy, since equal constants are often one object. */
export function withKnownType<V extends Value>(value: V, type: CType, target: Target): V {
  const fn = functionOf(value);
  if (fn) {
    journalOf(fn).add(value, type);
    return value;
  }
  if (value.kind === "zero" || value.kind === "undef" || value.kind === "poison") return value;
  const own = ownCopy(value, type, target) as V;
  note(constantTypes, own, type, target);
  return own;
}

/** Notes the type of a variable's address. */
export function noteGlobalType(global: GlobalVariable, type: CType): void {
  constantTypes.set(global, { kind: "pointer", pointee: type.kind === "array" ? type.element : type });
}

/** Gives its C type to a value that was computed from `inputs`, and that is one of them if a cast took no code. */
export function withDerivedType(b: Builder, value: Value, type: CType, inputs: readonly unknown[]): Value {
  const target = b.module.target as Target;
  if (value instanceof Constant || !inputs.includes(value)) return withKnownType(value, type, target);
  const earlier = knownTypeOf(value);
  const isSame = earlier && (type.kind === "pointer" ? isSamePointer : isSameType)(earlier, type, target);
  return isSame ? value : withKnownType(b.freeze(value), type, target);
}

/** A constant that can have `type` without changing what others mean. */
function ownCopy(value: Value, type: CType, target: Target): Value {
  if (value instanceof ConstantInt) return new ConstantInt(value.type, value.raw);
  if (value instanceof ConstantFloat) return new ConstantFloat(value.type, value.bits);
  const earlier = knownTypeOf(value);
  const isCast = earlier ? !isSamePointer(earlier, type, target) : value instanceof IRFunction;
  if (!isCast || !(value instanceof Constant) || value.type.kind !== "pointer") return value;
  // The same address as another value, as `G_CALLBACK(f)` needs. LLVM folds it away.
  return new ConstantExpression("getelementptr", value.type, [value, i32.const(0)], 0, i8);
}

function isSamePointer(first: CType, second: CType, target: Target): boolean {
  if (first.kind !== "pointer" || second.kind !== "pointer") return false;
  const [a, b] = [first.pointee, second.pointee];
  return a.kind === "function" && b.kind === "function" ? areSameSignature(a, b, target) : isSameType(a, b, target);
}

function isVoidPointer(type: CType): boolean {
  return type.kind === "pointer" && type.pointee.kind === "void";
}
