// RISC-V ABIs Specification, 2.1 "Integer Calling Convention" and 2.2 "Hardware Floating-point Calling Convention". The
// "Procedure Call Standard for the LoongArch Architecture" has the same rules, except for the few noted here.
import { recordLayout, sizeOf } from "../../c/layout.ts";
import { integerBits, resolveType, STANDARD_INTEGERS } from "../../c/resolve.ts";
import { type CType, isInteger, isRecord } from "../../c/types.ts";
import { arrayType, structType } from "../../ir/compound-types.ts";
import { intType } from "../../ir/types.ts";
import type { FloatAbi, Target } from "../../target/target.ts";
import { dataLayoutOf, valueType } from "../ir-types.ts";
import type { Passing, PassingPart } from "../passing.ts";
import { type Call, type Classified, classifyResult, Subject } from "../rules.ts";
import { isAggregate, isBitIntOver, isEmptyRecord } from "../shapes.ts";

/** The size of the widest float that is passed in a floating-point register: ABI_FLEN, in bytes. */
export const RISCV_FLOAT_SIZES: Record<FloatAbi, number> = { hard: 8, single: 4, softfp: 0, soft: 0 };

/** The argument registers that are left. The integer count may go below zero. */
interface Registers {
  integer: number;
  float: number;
}

export function classifyRiscv(call: Call): Classified {
  const { target } = call;
  const result = classifyResult(call, ({ type }) =>
    classifyValue(new Subject(type, target, "transparent result"), { integer: 2, float: 2 }),
  );
  const left = { integer: returnsInMemory(result, target) ? 7 : 8, float: 8 };
  const args = call.args.map((type, index) => {
    const value = new Subject(type, target, "argument");
    if (!call.isNonCopyable(type)) return index < call.fixedCount ? classifyValue(value, left) : asIntegers(value);
    left.integer--;
    return value.nonCopyable();
  });
  return { result, args };
}

/** The back end returns a scalar of more than two words in memory, though the IR does not show it. */
function returnsInMemory({ kind, type }: Passing, target: Target): boolean {
  if (kind === "indirect") return true;
  return kind === "direct" && !isAggregate(type) && sizeOf(type, target) > 2 * target.dataModel.pointerSize;
}

function classifyValue(value: Subject, left: Registers): Passing {
  const inFloats = asFloats(value, left);
  if (inFloats) return inFloats;
  const passing = asIntegers(value);
  const words = Math.ceil(sizeOf(value.type, value.target) / value.target.dataModel.pointerSize);
  if (passing.kind !== "ignore") left.integer -= words === 2 ? 2 : 1;
  return passing;
}

function asFloats(value: Subject, left: Registers): Passing | undefined {
  const { type, target } = value;
  const fits = (part: CType) => part.kind === "float" && sizeOf(part, target) <= RISCV_FLOAT_SIZES[target.floatAbi];
  if (fits(type) && left.float >= 1) {
    left.float--;
    return value.direct("scalar");
  }
  if (type.kind === "complex" && fits(type.element) && left.float >= 2) {
    left.float -= 2;
    return value.direct("complex, as its two parts");
  }

  const parts: PassingPart[] = [];
  if (type.kind !== "struct" || target.floatAbi === "soft" || !flatten(type, 0, parts, target)) return undefined;
  const floats = parts.filter((part) => part.irType.kind === "float").length;
  const integers = parts.length - floats;
  if (parts.length === 0 || (parts.length === 1 && floats === 0)) return undefined;
  if (floats > left.float || integers > Math.max(left.integer, 0)) return undefined;
  left.float -= floats;
  left.integer -= integers;

  const [first, second] = parts;
  const packed = second !== undefined && second.offset % dataLayoutOf(target).alignOf(second.irType) !== 0;
  const irType = second ? structType([first.irType, second.irType], { packed }) : first.irType;
  const reason = integers === 0 ? "struct of one or two floats" : "struct of two scalars, at most one an integer";
  return { kind: "coerce-and-expand", type: value.declared, parts, irType, reason };
}

/** Collects the scalars of a struct, and gives false as soon as they cannot be one float, two, or one and an integer. */
function flatten(written: CType, offset: number, parts: PassingPart[], target: Target): boolean {
  const type = resolveType(written, target);
  const { pointerSize, sizeType } = target.dataModel;
  const floatSize = RISCV_FLOAT_SIZES[target.floatAbi];
  const add = (scalar: CType, at: number) => parts.push({ irType: valueType(scalar, target), offset: at }) <= 2;

  if (type.kind === "float") return sizeOf(type, target) <= floatSize && add(type, offset);
  if (isInteger(type)) {
    return sizeOf(type, target) <= pointerSize && parts[0]?.irType.kind !== "integer" && add(type, offset);
  }
  if (type.kind === "complex") {
    const size = sizeOf(type.element, target);
    return size <= floatSize && add(type.element, offset) && add(type.element, offset + size);
  }
  if (type.kind === "array" && type.length !== undefined) {
    const size = sizeOf(type.element, target);
    // Three elements are enough to fail, or to show that the elements are empty.
    for (let index = 0; index < Math.min(type.length, 3); index++) {
      if (!flatten(type.element, offset + index * size, parts, target)) return false;
    }
    return true;
  }
  if (isEmptyRecord(type)) return true;
  if (!isRecord(type) || type.kind === "union") return false;

  let afterZeroWidth = false;
  for (const field of recordLayout(type, target).fields) {
    // LoongArch takes no notice of a zero-width bit-field.
    afterZeroWidth ||= field.bits === 0 && target.abi.variant === "riscv";
    if (field.bits === 0) continue;
    const isNarrowed = field.bits && field.bits <= pointerSize * 8 && sizeOf(field.type, target) > pointerSize;
    if (!flatten(isNarrowed ? STANDARD_INTEGERS[sizeType] : field.type, offset + field.offset, parts, target)) {
      return false;
    }
    if (afterZeroWidth && parts.length === 2) return false;
  }
  return parts.length > 0;
}

function asIntegers(value: Subject): Passing {
  const { type, target } = value;
  const bits = target.pointerBits;
  const sizeBits = sizeOf(type, target) * 8;
  if (sizeBits === 0 && isEmptyRecord(type)) return value.ignore("empty record");
  if (!isAggregate(type) && type.kind !== "vector") {
    if (isBitIntOver(type, 2 * bits)) return value.indirect("larger than two words");
    const isLoongArch = target.abi.variant === "loongarch";
    if (target.signExtendsI32 && isInteger(type) && (isLoongArch ? sizeBits : integerBits(type, target)) === 32) {
      return value.extend("32-bit integers are sign-extended, even unsigned ones", { signed: true });
    }
    return type.kind === "bitint" && !isLoongArch ? value.extend("_BitInt is extended") : value.scalar(bits);
  }
  if (sizeBits > 2 * bits) return value.indirect("larger than two words");
  if (sizeBits <= bits) return value.coerce(intType(bits), "fits one word");
  if (value.align * 8 === 2 * bits) return value.coerce(intType(2 * bits), "aligned pair of words");
  return value.coerce(arrayType(intType(bits), 2), "fits two words");
}
