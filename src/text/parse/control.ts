// Terminators other than calls, and exception pads.

import { Instruction } from "../../ir/instruction.ts";
import { FLAG_BITS, OPCODES, type OpcodeInfo } from "../../ir/opcodes.ts";
import { labelType, tokenType, voidType } from "../../ir/types.ts";
import { branchViolation, isPlainCondition, returnViolation } from "../../ir/typing/control.ts";
import type { Value } from "../../ir/value.ts";
import { checked, parseFlags, refuse } from "./instruction.ts";
import type { Parser } from "./parser.ts";
import { parseResultType, parseType } from "./type.ts";
import { parseLabel, parseTypedArgument, parseTypedConstant, parseTypedValue, parseValue } from "./value.ts";

export function parseReturn(p: Parser): Instruction {
  const type = parseResultType(p);
  const value = type === voidType ? null : parseValue(p, type);
  const returns = p.scope.function?.functionType.returns;
  // The rule lets the builder return the result of a call that has none, which text cannot do.
  if (returns === voidType && value !== null) refuse(p, OPCODES.ret, `the function returns void, not ${type}`);
  refuse(p, OPCODES.ret, returnViolation(value, returns));
  return new Instruction(OPCODES.ret, voidType, value, null, null, null, 0);
}

export function parseBranch(p: Parser): Instruction {
  const first = parseTypedValue(p);
  if (first.type === labelType) return new Instruction(OPCODES.br, voidType, first, null, null, null, 0);
  p.expect(",");
  const ifTrue = parseLabel(p);
  p.expect(",");
  const branch = new Instruction(OPCODES.br, voidType, first, ifTrue, parseLabel(p), null, 0);
  if (!isPlainCondition(first.type)) refuse(p, OPCODES.br, branchViolation(branch));
  return branch;
}

/** Parses the terminators and pads that have no function of their own. */
export function parseControl(p: Parser, info: OpcodeInfo): Instruction {
  switch (info.form) {
    case "switch":
      return parseSwitch(p);
    case "indirectbr": {
      const address = parseTypedValue(p);
      p.expect(",");
      return checked(p, Instruction.of(info, voidType, [address].concat(parseLabels(p))));
    }
    case "resume":
      return Instruction.of(info, voidType, [parseTypedValue(p)]);
    case "landingpad":
      return parseLandingPad(p);
    case "catchswitch": {
      const parent = parsePad(p, "within");
      const handlers = parseLabels(p);
      const unwind = parseUnwindTarget(p);
      return checked(p, Instruction.of(info, tokenType, [parent].concat(unwind, handlers), null, unwindBits(unwind)));
    }
    case "pad": {
      const parent = parsePad(p, "within");
      p.expect("[");
      return Instruction.of(info, tokenType, [parent].concat(p.listUntil("]", parseTypedArgument)));
    }
    case "catchret": {
      const pad = parsePad(p, "from");
      p.expect("to");
      return Instruction.of(info, voidType, [pad, parseLabel(p)]);
    }
    case "cleanupret": {
      const pad = parsePad(p, "from");
      const unwind = parseUnwindTarget(p);
      return Instruction.of(info, voidType, [pad, ...unwind], null, unwindBits(unwind));
    }
    default:
      return Instruction.of(OPCODES.unreachable, voidType, []);
  }
}

export function parseLabels(p: Parser): Value[] {
  p.expect("[");
  return p.listUntil("]", parseLabel);
}

function parseSwitch(p: Parser): Instruction {
  const operands = [parseTypedValue(p)];
  p.expect(",");
  operands.push(parseLabel(p));
  p.expect("[");
  while (!p.accept("]")) {
    operands.push(parseTypedConstant(p));
    p.expect(",");
    operands.push(parseLabel(p));
  }
  return checked(p, Instruction.of(OPCODES.switch, voidType, operands));
}

function parseLandingPad(p: Parser): Instruction {
  const info = OPCODES.landingpad;
  const type = parseType(p);
  const bits = parseFlags(p, info);
  const clauses: Value[] = [];
  while (p.token === "catch" || p.token === "filter") {
    const { start, token } = p;
    p.next();
    const clause = parseTypedConstant(p);
    if ((clause.type.kind === "array") !== (token === "filter"))
      p.fail("a filter takes an array, and a catch does not", start);
    clauses.push(clause);
  }
  return Instruction.of(info, type, clauses, null, bits);
}

function parsePad(p: Parser, preposition: string): Value {
  p.expect(preposition);
  return parseValue(p, tokenType);
}

/** Parses `unwind label %name`, or `unwind to caller`, which gives no block. */
function parseUnwindTarget(p: Parser): Value[] {
  p.expect("unwind");
  if (!p.accept("to")) return [parseLabel(p)];
  p.expect("caller");
  return [];
}

function unwindBits(unwind: readonly Value[]): number {
  return unwind.length > 0 ? FLAG_BITS.unwinds : 0;
}
