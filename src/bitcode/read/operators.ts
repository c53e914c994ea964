// What instructions and constant expressions decode alike.

import { vectorType } from "../../ir/compound-types.ts";
import type { FloatPredicate, IntPredicate, OpcodeInfo } from "../../ir/opcodes.ts";
import { FLOAT_PREDICATES, INT_PREDICATES, OPCODES } from "../../ir/opcodes.ts";
import { scalarOf, type Type } from "../../ir/types.ts";
import type { Value } from "../../ir/value.ts";
import { CASTS, FIRST_INT_PREDICATE, FLOAT_OPERATORS, INTEGER_OPERATORS } from "../codes.ts";
import type { ReadContext } from "./context.ts";

const CAST_INFOS = CASTS.map((name) => OPCODES[name]);
const INTEGER_INFOS = INTEGER_OPERATORS.map((name) => OPCODES[name]);
const FLOAT_INFOS = FLOAT_OPERATORS.map((name) => name && OPCODES[name]);

export function castOf(context: ReadContext, code: number): OpcodeInfo {
  return context.pick(CAST_INFOS, code, "cast");
}

export function binaryOf(context: ReadContext, code: number, type: Type): OpcodeInfo {
  return context.pick(scalarOf(type).kind === "float" ? FLOAT_INFOS : INTEGER_INFOS, code, "binary operator");
}

export function comparisonOf(code: number): OpcodeInfo {
  return code < FIRST_INT_PREDICATE ? OPCODES.fcmp : OPCODES.icmp;
}

export function predicateOf(context: ReadContext, code: number): IntPredicate | FloatPredicate {
  const predicate = code < FIRST_INT_PREDICATE ? FLOAT_PREDICATES[code] : INT_PREDICATES[code - FIRST_INT_PREDICATE];
  return predicate ?? context.input.fail(`unknown comparison predicate ${code}`);
}

export function laneType(context: ReadContext, vector: Value): Type {
  const type: Type = vector.type;
  return type.kind === "vector" ? type.element : context.input.fail(`expected a vector, but found ${type}`);
}

export function shuffleType(context: ReadContext, vector: Value, mask: Value): Type {
  laneType(context, mask);
  return vectorType(laneType(context, vector), mask.type.length, { scalable: mask.type.scalable });
}
