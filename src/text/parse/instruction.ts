// Instructions that compute values, and the choice among all families.

import { Instruction } from "../../ir/instruction.ts";
import {
  bitsOfFlag,
  FLOAT_PREDICATES,
  type Flag,
  INT_PREDICATES,
  OPCODES,
  type OpcodeInfo,
  TAIL_KINDS,
} from "../../ir/opcodes.ts";
import { i1, labelType, scalarOf, type Type } from "../../ir/types.ts";
import { aggregateReach, binaryViolation, castViolation, isPlainOperation } from "../../ir/typing/computing.ts";
import { isPlainPhi } from "../../ir/typing/control.ts";
import { shapedLike, type Violation } from "../../ir/typing/operands.ts";
import { instructionViolation } from "../../ir/typing/rules.ts";
import type { Value } from "../../ir/value.ts";
import { didYouMean } from "../../support/suggest.ts";
import { parseCall } from "./call.ts";
import { parseBranch, parseControl, parseReturn } from "./control.ts";
import { parseAlloca, parseAtomic, parseGep, parseLoad, parseStore } from "./memory.ts";
import type { Parser } from "./parser.ts";
import { mayGetSize, parseType } from "./type.ts";
import { parseTypedValue, parseValue } from "./value.ts";

const OPCODES_BY_NAME: ReadonlyMap<string, OpcodeInfo> = new Map(Object.entries(OPCODES));

export function findOpcode(name: string): OpcodeInfo | undefined {
  return OPCODES_BY_NAME.get(name);
}

/** Parses any of the flags that an instruction can have, in any order. */
export function parseFlags(p: Parser, info: OpcodeInfo): number {
  let bits = 0;
  while (!p.word.type && info.flags.includes(p.token as Flag)) {
    bits |= bitsOfFlag(p.token as Flag);
    p.next();
  }
  return bits;
}

/** Refuses the instruction that is being read, if it breaks a rule. */
export function refuse(p: Parser, info: OpcodeInfo, problem: Violation): void {
  if (problem !== undefined) p.fail(`${info.name}: ${problem}`, p.instructionStart);
}

/** Applies an instruction's typing rule. */
export function checked(p: Parser, instruction: Instruction): Instruction {
  refuse(p, instruction.info, instructionViolation(instruction));
  return instruction;
}

/** Takes a comma, unless it is the one before the instruction's attachments, which `p.tookComma` then records. */
export function acceptOperandComma(p: Parser): boolean {
  if (!p.accept(",")) return false;
  p.tookComma = p.token === "!name";
  return !p.tookComma;
}

/** Parses from an instruction's opcode up to its attachments. */
export function parseInstruction(p: Parser): Instruction {
  p.instructionStart = p.start;
  const info = OPCODES_BY_NAME.get(p.token);
  if (info === undefined) {
    const tail = p.acceptOneOf(TAIL_KINDS);
    if (tail === undefined) p.expected("an instruction", hintForOpcode(p));
    p.expect("call");
    return parseCall(p, OPCODES.call, tail);
  }
  p.word.opcode = info;
  p.next();
  // By how common they are, since a switch on strings tries its cases in turn.
  switch (info.form) {
    case "load":
      return parseLoad(p);
    case "binary":
      return parseBinary(p, info);
    case "store":
      return parseStore(p);
    case "br":
      return parseBranch(p);
    case "call":
      return parseCall(p, info, undefined);
    case "getelementptr":
      return parseGep(p);
    case "alloca":
      return parseAlloca(p);
    case "compare":
      return parseCompare(p, info);
    case "cast":
      return parseCast(p, info);
    case "phi":
      return parsePhi(p);
    case "ret":
      return parseReturn(p);
    case "unary":
    case "select":
    case "extractelement":
    case "insertelement":
    case "shufflevector":
      return parseListed(p, info);
    case "extractvalue":
    case "insertvalue":
      return parseAggregateAccess(p, info);
    case "va_arg":
      return parseVaArg(p);
    case "fence":
    case "cmpxchg":
    case "atomicrmw":
      return parseAtomic(p, info);
    default:
      return parseControl(p, info);
  }
}

function hintForOpcode(p: Parser): string {
  if (p.atKeyword) return didYouMean(p.token, OPCODES_BY_NAME.keys());
  return ["}", "name:", "0:"].includes(p.token) ? " A block must end in a terminator, such as ret or br" : "";
}

function parseBinary(p: Parser, info: OpcodeInfo): Instruction {
  const bits = parseFlags(p, info);
  const type = parseType(p);
  const left = parseValue(p, type);
  p.expect(",");
  const instruction = new Instruction(info, type, left, parseValue(p, type), null, null, bits);
  if (!isPlainOperation(info, type, type)) refuse(p, info, binaryViolation(instruction));
  return instruction;
}

function parseCompare(p: Parser, info: OpcodeInfo): Instruction {
  const bits = parseFlags(p, info);
  const predicate =
    info === OPCODES.icmp
      ? p.expectOneOf("a predicate", INT_PREDICATES)
      : p.expectOneOf("a predicate", FLOAT_PREDICATES);
  const type = parseType(p);
  const left = parseValue(p, type);
  p.expect(",");
  const instruction = new Instruction(info, shapedLike(type, i1), left, parseValue(p, type), null, predicate, bits);
  if (!isPlainOperation(info, type, type)) refuse(p, info, binaryViolation(instruction));
  return instruction;
}

function parseCast(p: Parser, info: OpcodeInfo): Instruction {
  const bits = parseFlags(p, info);
  const value = parseTypedValue(p);
  p.expect("to");
  const type = parseType(p);
  refuse(p, info, castViolation(info.name, value.type, type));
  return new Instruction(info, type, value, null, null, null, bits);
}

function parsePhi(p: Parser): Instruction {
  const bits = parseFlags(p, OPCODES.phi);
  const type = parseType(p);
  const operands: Value[] = [];
  if (p.token === "[") {
    do {
      p.expect("[");
      operands.push(parseValue(p, type));
      p.expect(",");
      operands.push(parseValue(p, labelType));
      p.expect("]");
    } while (acceptOperandComma(p));
  }
  const phi = Instruction.of(OPCODES.phi, type, operands, null, bits);
  return isPlainPhi(type, bits) || (bits === 0 && mayGetSize(p, type)) ? phi : checked(p, phi);
}

/** The result type of a vector operation. It means nothing unless the operands pass the typing rule. */
export function vectorResultType(info: OpcodeInfo, operands: readonly Value[]): Type {
  const type: Type = operands[0].type;
  if (info.form === "extractelement") return scalarOf(type);
  return info.form === "shufflevector" && type.kind === "vector" ? shapedLike(operands[2].type, type.element) : type;
}

/** Parses an instruction whose operands are a fixed number of typed values. */
function parseListed(p: Parser, info: OpcodeInfo): Instruction {
  const bits = parseFlags(p, info);
  const count = info.form === "unary" ? 1 : info.form === "extractelement" ? 2 : 3;
  const operands = [parseTypedValue(p)];
  while (operands.length < count) {
    p.expect(",");
    operands.push(parseTypedValue(p));
  }
  const type = info.form === "select" ? operands[1].type : vectorResultType(info, operands);
  return checked(p, Instruction.of(info, type, operands, null, bits));
}

function parseAggregateAccess(p: Parser, info: OpcodeInfo): Instruction {
  const aggregate = parseTypedValue(p);
  let element: Value | null = null;
  if (info === OPCODES.insertvalue) {
    p.expect(",");
    element = parseTypedValue(p);
  }
  const indices: number[] = [];
  while (acceptOperandComma(p)) indices.push(p.takeCount());
  const reach = aggregateReach(aggregate.type, indices);
  const type = element !== null || typeof reach === "string" ? aggregate.type : reach;
  return checked(p, new Instruction(info, type, aggregate, element, null, indices, 0));
}

function parseVaArg(p: Parser): Instruction {
  const list = parseTypedValue(p);
  p.expect(",");
  return checked(p, new Instruction(OPCODES.va_arg, parseType(p), list, null, null, null, 0));
}
