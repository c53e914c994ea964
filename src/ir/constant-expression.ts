import { UsageError } from "../support/errors.ts";
import { refuseArgument } from "./arguments.ts";
import type { IntegerRange } from "./attributes.ts";
import type { Block } from "./block.ts";
import { CompoundConstant } from "./constants.ts";
import type { IRFunction } from "./function.ts";
import type { GlobalValue } from "./globals.ts";
import type { PointerType, Type } from "./types.ts";
import type { AnyType, Constant, Value } from "./value.ts";

/** The opcodes that LLVM 22 has as constant expressions. Their operands are those of the instruction. */
export const EXPRESSION_OPCODES = [
  "add",
  "sub",
  "xor",
  "trunc",
  "ptrtoint",
  "ptrtoaddr",
  "inttoptr",
  "bitcast",
  "addrspacecast",
  "getelementptr",
  "extractelement",
  "insertelement",
  "shufflevector",
] as const;

/** What a constant expression computes: an opcode, or a special address constant such as `blockaddress`. */
export type ExpressionOpcode =
  | (typeof EXPRESSION_OPCODES)[number]
  | "blockaddress" // function, block
  | "dso_local_equivalent" // global
  | "no_cfi" // global
  | "ptrauth"; // pointer, key, then as many as were given of discriminator, address, deactivation symbol

/** A constant that the linker or loader computes. The builder makes these from constant operands. */
export class ConstantExpression<T extends Type = AnyType> extends CompoundConstant<T> {
  /** What it computes. */
  readonly opcode: ExpressionOpcode;
  /** @internal Its flags, as in `Instruction.bits`. */
  readonly bits: number;
  /** The source element type of a `getelementptr`. */
  readonly elementType: Type | undefined;
  /** The offsets from a `getelementptr`'s result that may be accessed. */
  readonly inRange: IntegerRange | undefined;

  /** @internal Checks nothing: see typing/rules.ts. */
  constructor(
    opcode: ExpressionOpcode,
    type: T,
    operands: Value[],
    bits = 0,
    elementType?: Type,
    inRange?: IntegerRange,
  ) {
    super(type, operands);
    this.opcode = opcode;
    this.bits = bits;
    this.elementType = elementType;
    this.inRange = inRange;
    if (opcode === "blockaddress") (operands[0] as IRFunction).hasBlockAddresses = true;
  }

  get kind(): "expression" {
    return "expression";
  }
}

/** The address of a block, for `indirectbr`. */
export function blockAddress(block: Block): Constant<PointerType> {
  if (block?.kind !== "block") refuseArgument("blockAddress", "a block", block);
  if (block === block.function.entry)
    throw new UsageError("The entry block has no address, since nothing may jump to it.");
  return new ConstantExpression("blockaddress", block.function.type, [block.function, block]);
}

/**
 * The `dso_local_equivalent` constant: a function equivalent to `target` that resolves within this executable or shared
 * library.
 */
export function dsoLocalEquivalent(target: GlobalValue): Constant<PointerType> {
  if (target?.valueType?.kind !== "function") refuseArgument("dsoLocalEquivalent", "a function", target);
  return new ConstantExpression("dso_local_equivalent", target.type, [target]);
}

/** The true address of a function, not that of its entry in a control-flow-integrity jump table. */
export function noCfi(target: GlobalValue): Constant<PointerType> {
  if (target?.valueType === undefined) refuseArgument("noCfi", "a function", target);
  return new ConstantExpression("no_cfi", target.type, [target]);
}
