// The rules of intrinsics that compute with numbers, vectors and matrices.

import { type PackedValue, unpackPair } from "../../ir/attribute-codecs.ts";
import { FLOAT_PREDICATES, INT_PREDICATES, type Opcode } from "../../ir/opcodes.ts";
import { i1, scalarOf, type Type } from "../../ir/types.ts";
import { castViolation } from "../../ir/typing/computing.ts";
import { shapedLike } from "../../ir/typing/operands.ts";
import type { Value } from "../../ir/value.ts";
import { signedOf, unsignedOf } from "../queries/constants.ts";
import { metadataIn } from "../queries/metadata.ts";
import type { Violation } from "../violation.ts";
import type { CallRule, IntrinsicCall, RuleTable } from "./rules.ts";

const STATIC_ROUNDING = ["tonearest", "tonearestaway", "downward", "upward", "towardzero"].map((it) => `round.${it}`);
const ROUNDING = ["round.dynamic", ...STATIC_ROUNDING];
const EXCEPTIONS = ["fpexcept.ignore", "fpexcept.maytrap", "fpexcept.strict"];
const COMPARISONS = FLOAT_PREDICATES.slice(1, -1);

function widthOf(type: Type): number {
  const scalar = scalarOf(type);
  return scalar.kind === "integer" || scalar.kind === "float" ? scalar.bits : 0;
}

const lanesOf = (type: Type): number => (type.kind === "vector" ? type.length : 1);
const isScalableVector = (type: Type): boolean => type.kind === "vector" && type.scalable;

/** The rule that the argument at `index` lies in a range. */
export function between(index: number, least: number, most: number): CallRule {
  return ({ args }) => {
    const value = signedOf(args[index]);
    return (value < least || value > most) && `argument ${index + 1} must be from ${least} to ${most}`;
  };
}

function choiceViolation(args: readonly Value[], index: number, choices: readonly string[]): Violation {
  return (
    !choices.includes(metadataIn(args[index]) as string) && `argument ${index + 1} must be one of ${choices.join(", ")}`
  );
}

function sameLanes({ call, args }: IntrinsicCall): Violation {
  return (
    shapedLike(call.type, i1) !== shapedLike(args[0].type, i1) &&
    "its operand and result must have the same number of lanes"
  );
}

/** A constrained intrinsic ends in its exception behaviour, and may have a predicate or rounding mode before that. */
function constrained({ call, args }: IntrinsicCall): Violation {
  const last = args.length - 1;
  const before = scalarOf(call.type) === i1 && last === 3 ? COMPARISONS : ROUNDING;
  return (
    (args[last - 1].kind === "metadata" && choiceViolation(args, last - 1, before)) ||
    choiceViolation(args, last, EXCEPTIONS)
  );
}

const CASTS = "trunc zext sext fptrunc fpext fptoui fptosi uitofp sitofp ptrtoint inttoptr".split(" ") as Opcode[];

function reduces(kind: "integer" | "float"): CallRule {
  return ({ call }) => call.type.kind !== kind && `it takes a vector of ${kind}s, not of ${call.type}`;
}

function fixedPointScale(isSigned: boolean): CallRule {
  return ({ call, args }) => {
    const most = widthOf(call.type) - (isSigned ? 1 : 0);
    return unsignedOf(args[2]) > most && `the scale can be at most ${most}`;
  };
}

/** The fewest lanes that a vector can have in this function. */
function leastLanes({ call, caller }: IntrinsicCall): number {
  const range = caller.attributes.function.get("vscale_range") as PackedValue | undefined;
  return lanesOf(call.type) * (range === undefined ? 1 : unpackPair(range)[0]);
}

/** A negative index counts from the end of the first vector. */
export function signedSplice(call: IntrinsicCall): Violation {
  return between(2, -leastLanes(call), leastLanes(call) - 1)(call);
}

function subvectorViolation(whole: Type, part: Type, index: number): Violation {
  if (scalarOf(whole) !== scalarOf(part)) return "both vectors must have the same element type";
  if (index % lanesOf(part) !== 0) return `the index must be a multiple of ${lanesOf(part)}`;
  const overruns = isScalableVector(whole) === isScalableVector(part) && index + lanesOf(part) > lanesOf(whole);
  return overruns && `the subvector reaches past the end of ${whole}`;
}

function matrixViolation(type: Type, rowCount: Value, columnCount: Value): Violation {
  const [rows, columns] = [unsignedOf(rowCount), unsignedOf(columnCount)];
  if (widthOf(type) === 0) return "a matrix holds integers or floats";
  return lanesOf(type) !== rows * columns && `${type} does not hold a matrix of ${rows} by ${columns}`;
}

function strideViolation(stride: Value, rows: Value): Violation {
  if (widthOf(stride.type) > 64) return "the stride can have at most 64 bits";
  return unsignedOf(stride) < unsignedOf(rows) && "the stride must be at least the number of rows";
}

function matrixProduct({ call, args: [left, right, rows, inner, columns] }: IntrinsicCall): Violation {
  const isUniform = [left, right].every(({ type }) => scalarOf(type) === scalarOf(call.type));
  const shapeViolation = matrixViolation(left.type, rows, inner) || matrixViolation(right.type, inner, columns);
  return (
    shapeViolation ||
    matrixViolation(call.type, rows, columns) ||
    (!isUniform && "the matrices must have one element type")
  );
}

export const numericRules = (): RuleTable => [
  [/^bswap$/, ({ call }) => widthOf(call.type) % 16 !== 0 && "it needs an even number of bytes"],
  [/^[su]cmp$/, ({ call }) => widthOf(call.type) < 2 && "the result needs at least 2 bits"],
  [/^([su]cmp|ll?round|ll?rint)$/, sameLanes],
  [/^s(mul|div)\.fix(\.sat)?$/, fixedPointScale(true)],
  [/^u(mul|div)\.fix(\.sat)?$/, fixedPointScale(false)],
  [/^(vp\.)?is\.fpclass$/, between(1, 0, 1023)],
  [/^fptrunc\.round$/, ({ args }) => choiceViolation(args, 1, STATIC_ROUNDING)],
  [/^experimental\.constrained\.\w+$/, constrained],
  [
    /^experimental\.constrained\.ll?(round|rint)$/,
    ({ call, args }) => [call, args[0]].some(({ type }) => type.kind === "vector") && "it does not take vectors",
  ],
  ...CASTS.map((cast): RuleTable[number] => [
    // The constrained trunc is the float's, which rounds, and not the cast.
    new RegExp(`^(vp${cast === "trunc" ? "" : "|experimental\\.constrained"})\\.${cast}$`),
    ({ call, args }) => castViolation(cast, args[0].type, call.type),
  ]),
  [/^vector\.reduce\.f/, reduces("float")],
  [/^vector\.reduce\.[^f]/, reduces("integer")],
  [/^vp\.fcmp$/, ({ args }) => choiceViolation(args, 2, COMPARISONS)],
  [/^vp\.icmp$/, ({ args }) => choiceViolation(args, 2, INT_PREDICATES)],
  [/^experimental\.vp\.splice$/, signedSplice],
  [/^vector\.splice\.left$/, (it) => between(2, 0, leastLanes(it) - 1)(it)],
  [/^vector\.splice\.right$/, (it) => between(2, 0, leastLanes(it))(it)],
  [/^vector\.insert$/, ({ args }) => subvectorViolation(args[0].type, args[1].type, unsignedOf(args[2]))],
  [/^vector\.extract$/, ({ call, args }) => subvectorViolation(args[0].type, call.type, unsignedOf(args[1]))],
  [
    /^vector\.partial\.reduce\.f?add$/,
    ({ args }) =>
      (args[0].type.kind !== "vector" || lanesOf(args[1].type) % lanesOf(args[0].type) !== 0) &&
      "the input's lanes must be a multiple of the result's",
  ],
  [
    /^stepvector$/,
    ({ call }) =>
      (scalarOf(call.type).kind !== "integer" || widthOf(call.type) < 8) && "it needs integers of at least 8 bits",
  ],
  [/^get\.active\.lane\.mask$/, ({ call }) => scalarOf(call.type) !== i1 && "the result must be a vector of i1"],
  [/^experimental\.get\.vector\.length$/, between(1, 1, 2 ** 31 - 1)],
  [
    /^experimental\.vector\.match$/,
    ({ args: [{ type }, { type: needles }] }) =>
      (scalarOf(type).kind !== "integer" || scalarOf(type) !== scalarOf(needles) || isScalableVector(needles)) &&
      "it takes two vectors of one integer type, the second of fixed length",
  ],
  [/^matrix\.multiply$/, matrixProduct],
  [/^matrix\.transpose$/, ({ call, args }) => matrixViolation(call.type, args[1], args[2])],
  [
    /^matrix\.column\.major\.load$/,
    ({ call, args }) => matrixViolation(call.type, args[3], args[4]) || strideViolation(args[1], args[3]),
  ],
  [
    /^matrix\.column\.major\.store$/,
    ({ args }) => matrixViolation(args[0].type, args[4], args[5]) || strideViolation(args[2], args[4]),
  ],
];
