import { markClass } from "../support/package-copy.ts";
import type { Type } from "./types.ts";

/** A type that is known only at run time. A value of this type may be given to any operation, which then checks it. */
// biome-ignore lint/suspicious/noExplicitAny: `any` is what lets such values pass without a cast
export type AnyType = any;

/** Identifies the class of a value. */
export type ValueKind =
  | "argument"
  | "block"
  | "instruction"
  | "function"
  | "variable"
  | "alias"
  | "ifunc"
  | "int"
  | "float"
  | "zero"
  | "undef"
  | "poison"
  | "data"
  | "aggregate"
  | "splat"
  | "expression"
  | "asm"
  | "metadata"
  | "placeholder";

/**
 * Anything that can be an operand. `T` tracks the kind of its type (integer, float, pointer, …) for TypeScript;
 * exact types are checked at run time.
 */
export abstract class Value<T extends Type = AnyType> {
  static {
    markClass(Value, "a value");
  }

  // Subclasses set the fields, so that making an instruction runs a single constructor.
  /** The value's type. */
  declare readonly type: T;

  /** Which class of value this is. */
  abstract get kind(): ValueKind;

  /** Never present at run time; see {@link ValueOf}. */
  typeWitness?(type: T): void;
}

/**
 * A value whose type is statically of kind `K`, or is known only at run time. The check relies on TypeScript comparing
 * method parameters bivariantly.
 */
export type ValueOf<K extends Type, T extends Type = AnyType> = Value<T> & { typeWitness?(type: K): void };

/** A value known before the program runs, which may initialise a global. Functions and globals are constants. */
export abstract class Constant<T extends Type = AnyType> extends Value<T> {
  /** Lets TypeScript distinguish constants from other values. */
  get isConstant(): true {
    return true;
  }
}

/** Something with operands: an instruction, a constant made of others, or a global. */
export interface User {
  /** How many operands it has. */
  readonly operandCount: number;
  /** The operand at `index`. A global's operand may be undefined, such as the initialiser of a declaration. */
  operand(index: number): Value | undefined;
  /** @internal Replaces the operand at `index`. */
  setOperand(index: number, value: Value): void;
}

/** Stands for a value that a reader has seen used but not yet defined. None is left in a finished module. */
export class Placeholder extends Value {
  declare type: Type;

  constructor(type: Type) {
    super();
    this.type = type;
  }

  get kind(): "placeholder" {
    return "placeholder";
  }
}
