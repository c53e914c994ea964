// The typing rules of arithmetic, casts, vectors and aggregates.

import { ConstantInt, ConstantSplat, constantElement } from "../constants.ts";
import { isScalable } from "../data-layout.ts";
import type { Instruction } from "../instruction.ts";
import type { Opcode, OpcodeInfo } from "../opcodes.ts";
import { sameNameHint } from "../type-spelling.ts";
import { i1, i32, scalarOf, type Type, tokenType, voidType } from "../types.ts";
import type { Value } from "../value.ts";
import {
  castsBetween,
  fastMathViolation,
  pairViolation,
  sameShape,
  shapedLike,
  typeViolation,
  type Violation,
  widthOf,
} from "./operands.ts";

const INTEGER_TWINS: Partial<Record<Opcode, string>> = {
  fadd: "add",
  fsub: "sub",
  fmul: "mul",
  fdiv: "sdiv or udiv",
  frem: "srem or urem",
  fneg: "neg",
  fcmp: "icmp",
};
const FLOAT_TWINS: Partial<Record<Opcode, string>> = {
  add: "fadd",
  sub: "fsub",
  mul: "fmul",
  sdiv: "fdiv",
  udiv: "fdiv",
  srem: "frem",
  urem: "frem",
  icmp: "fcmp",
};

function suitsDomain({ domain, name }: OpcodeInfo, kind: Type["kind"]): boolean {
  return kind === domain || (kind === "pointer" && name === "icmp");
}

export function domainViolation(instruction: Instruction, type: Type): Violation {
  const { domain, name } = instruction.info;
  const { kind } = scalarOf(type);
  if (suitsDomain(instruction.info, kind)) return undefined;
  const twin = kind === "float" ? FLOAT_TWINS[name] : kind === "integer" ? INTEGER_TWINS[name] : undefined;
  const hint = twin
    ? `. Use ${twin}`
    : kind === "pointer"
      ? ". Load the value first, or use gep to move a pointer"
      : "";
  return `it takes ${domain === "float" ? "floating-point values" : "integers"}, not ${type}${hint}`;
}

/** Whether arithmetic or a comparison on these types is sure to pass {@link binaryViolation}. It takes no vectors. */
export function isPlainOperation(info: OpcodeInfo, left: Type, right: Type): boolean {
  return left === right && suitsDomain(info, left.kind);
}

/** The rule of arithmetic and comparisons. */
export function binaryViolation(instruction: Instruction): Violation {
  const left = instruction.first as Value;
  const right = instruction.second as Value;
  return pairViolation(left, right) ?? domainViolation(instruction, left.type);
}

type CastRule = readonly [from: Type["kind"], to: Type["kind"], widthChange?: 1 | -1];

const CAST_RULES = new Map<Opcode, CastRule>([
  ["trunc", ["integer", "integer", -1]],
  ["zext", ["integer", "integer", 1]],
  ["sext", ["integer", "integer", 1]],
  ["fptrunc", ["float", "float", -1]],
  ["fpext", ["float", "float", 1]],
  ["fptoui", ["float", "integer"]],
  ["fptosi", ["float", "integer"]],
  ["uitofp", ["integer", "float"]],
  ["sitofp", ["integer", "float"]],
  ["ptrtoint", ["pointer", "integer"]],
  ["ptrtoaddr", ["pointer", "integer"]],
  ["inttoptr", ["integer", "pointer"]],
  ["addrspacecast", ["pointer", "pointer"]],
]);

function canBitcast(from: Type, to: Type): boolean {
  const lanes = (type: Type): number => (type.kind === "vector" ? type.length : 1);
  if (isScalable(from) !== isScalable(to)) return false;
  if (scalarOf(from).kind === "pointer" || scalarOf(to).kind === "pointer") {
    return scalarOf(from) === scalarOf(to) && lanes(from) === lanes(to);
  }
  if (from.kind === "target" || from.kind === "token" || from.kind === "label") return to.kind === from.kind;
  const bits = (type: Type): number => (type.kind === "x86_amx" ? 8192 : lanes(type) * widthOf(scalarOf(type)));
  return bits(from) > 0 && bits(from) === bits(to);
}

/** Whether a cast passes {@link castViolation}. */
export function canCast(opcode: Opcode, from: Type, to: Type): boolean {
  const rule = CAST_RULES.get(opcode);
  if (rule === undefined) return canBitcast(from, to);
  if (from.kind === "vector" && to.kind === "vector") {
    return sameShape(from, to) && canCast(opcode, from.element, to.element);
  }
  if (from.kind !== rule[0] || to.kind !== rule[1] || from === to) return false;
  return rule.length === 2 || Math.sign(widthOf(to) - widthOf(from)) === rule[2];
}

/** The rule of casts, for instructions and constant expressions alike. */
export function castViolation(opcode: Opcode, from: Type, to: Type): Violation {
  if (canCast(opcode, from, to)) return undefined;
  const casts = castsBetween(from, to);
  const hint =
    from === to ? ". It has that type already" : casts === undefined ? sameNameHint(from, to) : `. Use ${casts}`;
  return `it cannot turn ${from} into ${to}${hint}`;
}

/** The type that an `extractvalue` or `insertvalue` reaches, or the error as a string. */
export function aggregateReach(aggregate: Type, indices: readonly number[]): Type | string {
  if (indices.length === 0) return "it needs at least one index";
  let reached = aggregate;
  for (const index of indices) {
    if (reached.kind !== "struct" && reached.kind !== "array") {
      const hint = reached.kind === "vector" ? ". Use extractElement or insertElement" : "";
      return `${reached} is not a struct or an array${reached.kind === "pointer" ? ". For memory, use gep" : hint}`;
    }
    const length = reached.kind === "struct" ? reached.fields.length : reached.length;
    if (!Number.isInteger(index) || index < 0 || index >= length) return `${reached} has no element ${index}`;
    reached = reached.kind === "struct" ? reached.fields[index] : reached.element;
  }
  return reached;
}

export function selectViolation(instruction: Instruction): Violation {
  const [condition, ifTrue, ifFalse] = instruction.operands;
  if (ifTrue.type === tokenType || ifTrue.type === voidType)
    return `it cannot choose between values of type ${ifTrue.type}`;
  const wanted = condition.type.kind === "vector" ? shapedLike(ifTrue.type, i1) : i1;
  return (
    pairViolation(ifTrue, ifFalse) ??
    typeViolation("the condition", condition, wanted) ??
    fastMathViolation(instruction)
  );
}

export function laneViolation(vector: Value, index: Value): Violation {
  if (vector.type.kind !== "vector") return `it takes a vector, not ${vector.type}`;
  return index.type.kind === "integer" ? undefined : `the index must be an integer, but is ${index.type}`;
}

/** The rule of `shufflevector`, for instructions and constant expressions alike. */
export function shuffleViolation(left: Value, right: Value, mask: Value): Violation {
  const type: Type = left.type;
  const maskType: Type = mask.type;
  if (type.kind !== "vector") return `it takes vectors, not ${type}`;
  if (maskType.kind !== "vector" || maskType.element !== i32 || maskType.scalable !== type.scalable) {
    return `the mask must be a vector of i32 that is scalable if and only if the operands are, but is ${maskType}`;
  }
  if (mask.kind === "zero" || mask.kind === "undef" || mask.kind === "poison") return pairViolation(left, right);
  if (type.scalable) return "the mask for scalable vectors must be zero or poison";
  const lanes = mask instanceof ConstantSplat ? 1 : maskType.length;
  for (let lane = 0; lane < lanes; lane++) {
    const element = constantElement(mask, lane);
    if (element === undefined || element.kind === "expression") return "the mask must be a plain constant";
    if (element instanceof ConstantInt && element.unsigned >= 2 * type.length) {
      return `the mask picks lane ${element.unsigned}, but the operands have ${2 * type.length} between them`;
    }
  }
  return pairViolation(left, right);
}

export function aggregateViolation(instruction: Instruction): Violation {
  const reach = aggregateReach(instruction.operand(0).type, instruction.indices);
  if (typeof reach === "string") return reach;
  return instruction.second === null ? undefined : typeViolation("the element", instruction.second, reach);
}
