import { ConstantInt } from "../ir/constants.ts";
import { Instruction } from "../ir/instruction.ts";
import {
  FLOAT_PREDICATES,
  type FloatPredicate,
  INT_PREDICATES,
  type IntPredicate,
  OPCODES,
  type OpcodeInfo,
} from "../ir/opcodes.ts";
import { type FloatType, type IntegerType, i1, type PointerType, type Type, type VectorType } from "../ir/types.ts";
import { binaryViolation } from "../ir/typing/computing.ts";
import { shapedLike } from "../ir/typing/operands.ts";
import { instructionViolation } from "../ir/typing/rules.ts";
import { Constant, type Value, type ValueOf } from "../ir/value.ts";
import { BuilderBase, type Immediate, type Named } from "./builder-base.ts";
import { CORE, type Core, NEVER } from "./core.ts";
import { foldBinary, foldCompare, keepsFolded } from "./fold.ts";

/** Integers, or vectors of them. */
export type Ints = IntegerType | VectorType;
/** Floating-point types, or vectors of them. */
export type Floats = FloatType | VectorType;
/** Pointers, or vectors of them. */
export type Pointers = PointerType | VectorType;

/** Flags that assert that an operation does not overflow. If it does, the result is poison. */
export interface WrapFlags {
  /** No overflow as signed numbers. */
  nsw?: boolean;
  /** No overflow as unsigned numbers. */
  nuw?: boolean;
}

/** LLVM's fast-math flags. `fast` sets them all. */
export type FastMathFlags = Partial<
  Record<"fast" | "reassoc" | "nnan" | "ninf" | "nsz" | "arcp" | "contract" | "afn", boolean>
>;

/** Whether a plain number became a constant that signed operations read as negative: as an `i8`, 200 is also -56. */
export function turnedNegative(given: Value | Immediate, constant: Value): boolean {
  const isNumber = typeof given === "number" || typeof given === "bigint";
  return isNumber && given >= 0 && constant instanceof ConstantInt && constant.raw < 0;
}

/** The builder's arithmetic and comparisons. A right operand may be a plain number; constant integers are folded. */
export abstract class ArithmeticBuilder extends BuilderBase {
  /** Adds integers. The result wraps, unless `nsw` or `nuw` promises that it does not. */
  add<T extends Type>(left: ValueOf<Ints, T>, right: ValueOf<Ints> | Immediate, options?: Named<WrapFlags>): Value<T> {
    return this.#binary("add", OPCODES.add, left, right, options);
  }

  /** Subtracts integers. */
  sub<T extends Type>(left: ValueOf<Ints, T>, right: ValueOf<Ints> | Immediate, options?: Named<WrapFlags>): Value<T> {
    return this.#binary("sub", OPCODES.sub, left, right, options);
  }

  /** Multiplies integers. */
  mul<T extends Type>(left: ValueOf<Ints, T>, right: ValueOf<Ints> | Immediate, options?: Named<WrapFlags>): Value<T> {
    return this.#binary("mul", OPCODES.mul, left, right, options);
  }

  /** Divides signed integers, rounding towards zero. */
  sdiv<T extends Type>(
    left: ValueOf<Ints, T>,
    right: ValueOf<Ints> | Immediate,
    options?: Named<{ exact?: boolean }>,
  ): Value<T> {
    return this.#binary("sdiv", OPCODES.sdiv, left, right, options);
  }

  /** Divides unsigned integers. */
  udiv<T extends Type>(
    left: ValueOf<Ints, T>,
    right: ValueOf<Ints> | Immediate,
    options?: Named<{ exact?: boolean }>,
  ): Value<T> {
    return this.#binary("udiv", OPCODES.udiv, left, right, options);
  }

  /** The remainder of `sdiv`, which has the sign of `left`. */
  srem<T extends Type>(left: ValueOf<Ints, T>, right: ValueOf<Ints> | Immediate, options?: Named): Value<T> {
    return this.#binary("srem", OPCODES.srem, left, right, options);
  }

  /** The remainder of `udiv`. */
  urem<T extends Type>(left: ValueOf<Ints, T>, right: ValueOf<Ints> | Immediate, options?: Named): Value<T> {
    return this.#binary("urem", OPCODES.urem, left, right, options);
  }

  /** Shifts left. Shifting by the width or more gives poison. */
  shl<T extends Type>(left: ValueOf<Ints, T>, right: ValueOf<Ints> | Immediate, options?: Named<WrapFlags>): Value<T> {
    return this.#binary("shl", OPCODES.shl, left, right, options);
  }

  /** Shifts right, filling with zeros. */
  lshr<T extends Type>(
    left: ValueOf<Ints, T>,
    right: ValueOf<Ints> | Immediate,
    options?: Named<{ exact?: boolean }>,
  ): Value<T> {
    return this.#binary("lshr", OPCODES.lshr, left, right, options);
  }

  /** Shifts right, filling with the sign. */
  ashr<T extends Type>(
    left: ValueOf<Ints, T>,
    right: ValueOf<Ints> | Immediate,
    options?: Named<{ exact?: boolean }>,
  ): Value<T> {
    return this.#binary("ashr", OPCODES.ashr, left, right, options);
  }

  /** Bitwise and. For `&&`, see `logicalAnd`. */
  and<T extends Type>(left: ValueOf<Ints, T>, right: ValueOf<Ints> | Immediate, options?: Named): Value<T> {
    return this.#binary("and", OPCODES.and, left, right, options);
  }

  /** Bitwise or. For `||`, see `logicalOr`. */
  or<T extends Type>(
    left: ValueOf<Ints, T>,
    right: ValueOf<Ints> | Immediate,
    options?: Named<{ disjoint?: boolean }>,
  ): Value<T> {
    return this.#binary("or", OPCODES.or, left, right, options);
  }

  /** Bitwise exclusive or. */
  xor<T extends Type>(left: ValueOf<Ints, T>, right: ValueOf<Ints> | Immediate, options?: Named): Value<T> {
    return this.#binary("xor", OPCODES.xor, left, right, options);
  }

  /** Adds floating-point values. */
  fadd<T extends Type>(
    left: ValueOf<Floats, T>,
    right: ValueOf<Floats> | number,
    options?: Named<FastMathFlags>,
  ): Value<T> {
    return this.#binary("fadd", OPCODES.fadd, left, right, options);
  }

  /** Subtracts floating-point values. */
  fsub<T extends Type>(
    left: ValueOf<Floats, T>,
    right: ValueOf<Floats> | number,
    options?: Named<FastMathFlags>,
  ): Value<T> {
    return this.#binary("fsub", OPCODES.fsub, left, right, options);
  }

  /** Multiplies floating-point values. */
  fmul<T extends Type>(
    left: ValueOf<Floats, T>,
    right: ValueOf<Floats> | number,
    options?: Named<FastMathFlags>,
  ): Value<T> {
    return this.#binary("fmul", OPCODES.fmul, left, right, options);
  }

  /** Divides floating-point values. */
  fdiv<T extends Type>(
    left: ValueOf<Floats, T>,
    right: ValueOf<Floats> | number,
    options?: Named<FastMathFlags>,
  ): Value<T> {
    return this.#binary("fdiv", OPCODES.fdiv, left, right, options);
  }

  /** The remainder of a floating-point division, like C's `fmod`. */
  frem<T extends Type>(
    left: ValueOf<Floats, T>,
    right: ValueOf<Floats> | number,
    options?: Named<FastMathFlags>,
  ): Value<T> {
    return this.#binary("frem", OPCODES.frem, left, right, options);
  }

  /** Negates an integer. */
  neg<T extends Type>(value: ValueOf<Ints, T>, options?: Named<WrapFlags>): Value<T> {
    const core: Core = this[CORE];
    if (value === NEVER) return value;
    const zero = core.valueAs("neg", 0, core.value("neg", value).type);
    return this.#binary("neg", OPCODES.sub, zero, value, options);
  }

  /** Flips every bit; for an `i1`, this is `!`. */
  not<T extends Type>(value: ValueOf<Ints, T>, options?: Named): Value<T> {
    return this.#binary("not", OPCODES.xor, value, -1, options);
  }

  /** Flips the sign of a floating-point value. */
  fneg<T extends Type>(value: ValueOf<Floats, T>, options?: Named<FastMathFlags>): Value<T> {
    return this.#unary(OPCODES.fneg, value, options);
  }

  /** Gives `value`, or some fixed value if it is poison or undef. */
  freeze<T extends Type>(value: Value<T>, options?: Named): Value<T> {
    return this.#unary(OPCODES.freeze, value, options);
  }

  /**
   * Compares integers or pointers. Vectors give a vector of `i1`.
   * @example b.icmp("slt", index, 10)
   */
  icmp(
    predicate: IntPredicate,
    left: ValueOf<Ints | PointerType>,
    right: ValueOf<Ints | PointerType> | Immediate,
    options?: Named<{ samesign?: boolean }>,
  ): Value<IntegerType> {
    return this.#compare(OPCODES.icmp, INT_PREDICATES, predicate, left, right, options);
  }

  /** Compares floating-point values. C's operators are `oeq`, `une`, `olt`, `ole`, `ogt` and `oge`. */
  fcmp(
    predicate: FloatPredicate,
    left: ValueOf<Floats>,
    right: ValueOf<Floats> | number,
    options?: Named<FastMathFlags>,
  ): Value<IntegerType> {
    return this.#compare(OPCODES.fcmp, FLOAT_PREDICATES, predicate, left, right, options);
  }

  /** Chooses between two values that are both computed already. To compute only one, see `ifValue`. */
  select<T extends Type>(
    condition: ValueOf<Ints>,
    ifTrue: Value<T>,
    ifFalse: Value | Immediate,
    options?: Named<FastMathFlags>,
  ): Value<T> {
    const core: Core = this[CORE];
    if (ifTrue === NEVER) return ifTrue;
    const { type } = core.value("select", ifTrue);
    const other = core.valueAs("select", ifFalse, type);
    const bits = core.flags("select", OPCODES.select, options);
    const instruction = new Instruction(
      OPCODES.select,
      type,
      core.valueOr("select", condition, i1),
      ifTrue,
      other,
      null,
      bits,
    );
    core.check("select", instructionViolation(instruction));
    if (condition instanceof ConstantInt) return condition.raw === 0 ? other : ifTrue;
    return core.insert("select", instruction, options);
  }

  #checkSigned(operation: string, given: Value | Immediate, constant: Value): void {
    const core: Core = this[CORE];
    if (!turnedNegative(given, constant)) return;
    core.fail(
      operation,
      `${given} does not fit a signed ${constant.type}. Use a wider type, or the unsigned operation`,
    );
  }

  #unary(info: OpcodeInfo, value: Value, options: Named | undefined): Value {
    const core: Core = this[CORE];
    if (value === NEVER) return NEVER;
    const { type } = core.value(info.name, value);
    const bits = core.flags(info.name, info, options);
    return core.emit(info.name, new Instruction(info, type, value, null, null, null, bits), options);
  }

  #binary(
    operation: string,
    info: OpcodeInfo,
    left: Value,
    right: Value | Immediate,
    options: Named | undefined,
  ): Value {
    const core: Core = this[CORE];
    if (left === NEVER) return NEVER;
    const type = core.typeOf(operation, left);
    const second = core.valueAs(operation, right, type);
    if (info === OPCODES.sdiv || info === OPCODES.srem) this.#checkSigned(operation, right, second);
    const bits = core.flags(operation, info, options);
    const instruction = new Instruction(info, type, left, second, null, null, bits);
    core.check(operation, binaryViolation(instruction));
    const folded = left instanceof Constant && second instanceof Constant && foldBinary(info.name, left, second, bits);
    return folded && keepsFolded(core, operation, folded) ? folded : core.insert(operation, instruction, options);
  }

  #compare(
    info: OpcodeInfo,
    predicates: readonly string[],
    predicate: IntPredicate | FloatPredicate,
    left: Value,
    right: Value | Immediate,
    options: Named | undefined,
  ): Value {
    const core: Core = this[CORE];
    const operation = info.name;
    if (!predicates.includes(predicate))
      core.fail(operation, `its first argument must be one of ${predicates.join(", ")}`);
    if (left === NEVER) return i1.poison();
    const type = core.typeOf(operation, left);
    const second = core.valueAs(operation, right, type);
    if (second !== right && predicate[0] === "s") this.#checkSigned(operation, right, second);
    const bits = core.flags(operation, info, options);
    const instruction = new Instruction(info, shapedLike(type, i1), left, second, null, predicate, bits);
    core.check(operation, binaryViolation(instruction));
    const folded =
      left instanceof ConstantInt &&
      second instanceof ConstantInt &&
      foldCompare(predicate as IntPredicate, left, second, bits);
    return folded || core.insert(operation, instruction, options);
  }
}
