import { Instruction } from "../ir/instruction.ts";
import { OPCODES, type Opcode, type OpcodeInfo } from "../ir/opcodes.ts";
import { scalarOf, type Type } from "../ir/types.ts";
import { castViolation } from "../ir/typing/computing.ts";
import { Constant, type Value, type ValueOf } from "../ir/value.ts";
import {
  ArithmeticBuilder,
  type FastMathFlags,
  type Floats,
  type Ints,
  type Pointers,
  type WrapFlags,
} from "./arithmetic.ts";
import type { Named } from "./builder-base.ts";
import { CORE, type Core, NEVER } from "./core.ts";
import { foldCast, keepsFolded } from "./fold.ts";

/** The casts that do nothing to a value that has the wanted type, with the kind of type that they work on. */
const RESIZING: Partial<Record<Opcode, Type["kind"]>> = {
  trunc: "integer",
  zext: "integer",
  sext: "integer",
  fptrunc: "float",
  fpext: "float",
  addrspacecast: "pointer",
};

function isNarrower(to: Type, from: Type): boolean {
  const [a, b] = [scalarOf(to), scalarOf(from)];
  return "bits" in a && "bits" in b && a.bits < b.bits;
}

/**
 * The builder's casts. Constants are folded, and a value that already has the destination type is returned unchanged.
 */
export abstract class CastBuilder extends ArithmeticBuilder {
  /** Truncates an integer to its low bits. */
  trunc<T extends Type>(value: ValueOf<Ints>, to: T, options?: Named<WrapFlags>): Value<T> {
    return this.#cast("trunc", OPCODES.trunc, value, to, options);
  }

  /** Zero-extends an integer. */
  zext<T extends Type>(value: ValueOf<Ints>, to: T, options?: Named<{ nneg?: boolean }>): Value<T> {
    return this.#cast("zext", OPCODES.zext, value, to, options);
  }

  /** Sign-extends an integer. */
  sext<T extends Type>(value: ValueOf<Ints>, to: T, options?: Named): Value<T> {
    return this.#cast("sext", OPCODES.sext, value, to, options);
  }

  /** Rounds to a narrower floating-point type. */
  fptrunc<T extends Type>(value: ValueOf<Floats>, to: T, options?: Named<FastMathFlags>): Value<T> {
    return this.#cast("fptrunc", OPCODES.fptrunc, value, to, options);
  }

  /** Widens a floating-point value. */
  fpext<T extends Type>(value: ValueOf<Floats>, to: T, options?: Named<FastMathFlags>): Value<T> {
    return this.#cast("fpext", OPCODES.fpext, value, to, options);
  }

  /** Rounds towards zero to a signed integer. A value out of range gives poison. */
  fptosi<T extends Type>(value: ValueOf<Floats>, to: T, options?: Named): Value<T> {
    return this.#cast("fptosi", OPCODES.fptosi, value, to, options);
  }

  /** Rounds towards zero to an unsigned integer. A value out of range gives poison. */
  fptoui<T extends Type>(value: ValueOf<Floats>, to: T, options?: Named): Value<T> {
    return this.#cast("fptoui", OPCODES.fptoui, value, to, options);
  }

  /** Converts a signed integer to floating point. */
  sitofp<T extends Type>(value: ValueOf<Ints>, to: T, options?: Named): Value<T> {
    return this.#cast("sitofp", OPCODES.sitofp, value, to, options);
  }

  /** Converts an unsigned integer to floating point. */
  uitofp<T extends Type>(value: ValueOf<Ints>, to: T, options?: Named<{ nneg?: boolean }>): Value<T> {
    return this.#cast("uitofp", OPCODES.uitofp, value, to, options);
  }

  /** Converts a pointer to an integer. */
  ptrtoint<T extends Type>(value: ValueOf<Pointers>, to: T, options?: Named): Value<T> {
    return this.#cast("ptrtoint", OPCODES.ptrtoint, value, to, options);
  }

  /** Gives the address of a pointer, without capturing its provenance. */
  ptrtoaddr<T extends Type>(value: ValueOf<Pointers>, to: T, options?: Named): Value<T> {
    return this.#cast("ptrtoaddr", OPCODES.ptrtoaddr, value, to, options);
  }

  /** Makes a pointer from an integer. */
  inttoptr<T extends Type>(value: ValueOf<Ints>, to: T, options?: Named): Value<T> {
    return this.#cast("inttoptr", OPCODES.inttoptr, value, to, options);
  }

  /** Reads the same bits as another type. */
  bitcast<T extends Type>(value: Value, to: T, options?: Named): Value<T> {
    return this.#cast("bitcast", OPCODES.bitcast, value, to, options);
  }

  /** Moves a pointer to another address space. */
  addrspacecast<T extends Type>(value: ValueOf<Pointers>, to: T, options?: Named): Value<T> {
    return this.#cast("addrspacecast", OPCODES.addrspacecast, value, to, options);
  }

  /**
   * Converts an integer to any width, with `trunc`, `sext`, `zext` or no instruction. `signed` says whether `value` is
   * signed.
   */
  intCast<T extends Type>(value: ValueOf<Ints>, to: T, options: { signed: boolean; name?: string }): Value<T> {
    const core: Core = this[CORE];
    if (typeof options?.signed !== "boolean")
      core.fail("intCast", "specify whether the value is signed: { signed: true } or false");
    core.flags("intCast", OPCODES.sext, options, ["signed"]);
    const narrows = isNarrower(core.type("intCast", to), core.value("intCast", value).type);
    const info = narrows ? OPCODES.trunc : options.signed ? OPCODES.sext : OPCODES.zext;
    return this.#cast("intCast", info, value, to, options.name);
  }

  /** Converts a floating-point value to any width, with `fptrunc`, `fpext` or no instruction. */
  floatCast<T extends Type>(value: ValueOf<Floats>, to: T, options?: Named<FastMathFlags>): Value<T> {
    const core: Core = this[CORE];
    const narrows = isNarrower(core.type("floatCast", to), core.value("floatCast", value).type);
    return this.#cast("floatCast", narrows ? OPCODES.fptrunc : OPCODES.fpext, value, to, options);
  }

  #cast(operation: string, info: OpcodeInfo, value: Value, to: Type, options: Named | undefined): Value {
    const core: Core = this[CORE];
    if (value === NEVER) return core.valueAs(operation, value, core.type(operation, to));
    const from = core.typeOf(operation, value);
    const bits = core.flags(operation, info, options);
    if (from === to && (info === OPCODES.bitcast || RESIZING[info.name] === scalarOf(to).kind)) return value;
    core.check(operation, castViolation(info.name, from, core.type(operation, to)));
    const folded = value instanceof Constant && foldCast(info.name, value, to, bits);
    if (folded && keepsFolded(core, operation, folded)) return folded;
    return core.insert(operation, new Instruction(info, to, value, null, null, null, bits), options);
  }
}
