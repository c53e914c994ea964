import type { IntegerRange } from "../../ir/attributes.ts";
import { Block } from "../../ir/block.ts";
import { ConstantExpression, EXPRESSION_OPCODES, type ExpressionOpcode } from "../../ir/constant-expression.ts";
import { IRFunction } from "../../ir/function.ts";
import { GlobalValue } from "../../ir/globals.ts";
import { Instruction } from "../../ir/instruction.ts";
import { OPCODES, type OpcodeInfo } from "../../ir/opcodes.ts";
import { i32, i64, ptr, scalarOf, type Type } from "../../ir/types.ts";
import { castViolation } from "../../ir/typing/computing.ts";
import { gepType, gepViolation } from "../../ir/typing/memory.ts";
import { instructionViolation } from "../../ir/typing/rules.ts";
import type { Value } from "../../ir/value.ts";
import { parseBounds } from "./attributes.ts";
import { findOpcode, parseFlags, vectorResultType } from "./instruction.ts";
import type { Parser } from "./parser.ts";
import { Forward, type Key, nameOfKey, spellKey } from "./scope.ts";
import { parseType } from "./type.ts";
import { parseTypedConstant } from "./value.ts";

/** Parses a constant that starts with a keyword. */
export function parseExpression(p: Parser, type: Type): Value {
  const start = p.start;
  if (p.token === "blockaddress") return parseBlockAddress(p, type);
  const expression = parseAnyExpression(p, type);
  if (expression.type !== type) p.fail(`this has type ${expression.type}, but ${type} is expected here`, start);
  return finish(p, expression);
}

/** Typed pointers leave casts from `ptr` to `ptr`, which LLVM drops, and which would hide a callee or a global. */
function finish(p: Parser, expression: ConstantExpression): Value {
  const [operand] = expression.operands;
  return expression.opcode === "bitcast" && operand.type === expression.type ? operand : p.scope.track(expression);
}

/** Parses a cast or a getelementptr, which show their own type. */
export function parseUntypedExpression(p: Parser): Value {
  return finish(p, parseAnyExpression(p, ptr));
}

// Expressions nest, so the functions that recurse leave their checks to others. That keeps their stack frames small.

function parseAnyExpression(p: Parser, type: Type): ConstantExpression {
  const { start, token } = p;
  if (token === "dso_local_equivalent" || token === "no_cfi") return parseWrappedGlobal(p, token, type);
  if (p.accept("ptrauth")) return pointerAuthenticationOf(p, parseOperands(p), start);
  const info = takeOpcode(p, type);
  if (info.form === "cast") return parseCast(p, info, start);
  if (info === OPCODES.getelementptr) return parseGep(p, start);
  return operationOf(p, info, parseFlags(p, info), parseOperands(p), start);
}

function parseWrappedGlobal(p: Parser, opcode: "dso_local_equivalent" | "no_cfi", type: Type): ConstantExpression {
  const { start } = p;
  p.next();
  if (p.token !== "@name" && p.token !== "@0") p.expected("a global name");
  const target = p.scope.useGlobal(type);
  if (opcode === "dso_local_equivalent" && target instanceof GlobalValue && target.valueType.kind !== "function") {
    p.fail("dso_local_equivalent takes a function, an alias of one, or an ifunc", start);
  }
  return new ConstantExpression(opcode, type, [target]);
}

function takeOpcode(p: Parser, type: Type): OpcodeInfo {
  const { token } = p;
  if (token === "asm") p.fail("inline assembly can only be called");
  const info = findOpcode(token) ?? p.expected(`a value of type ${type}`);
  if (p.acceptOneOf(EXPRESSION_OPCODES) !== undefined) return info;
  return p.fail(`LLVM no longer has the ${token} constant expression. Use the instruction`);
}

function operationOf(p: Parser, info: OpcodeInfo, bits: number, operands: Value[], start: number): ConstantExpression {
  const opcode = info.name as ExpressionOpcode;
  const count = info.form === "binary" || info.form === "extractelement" ? 2 : 3;
  if (operands.length !== count) p.fail(`${opcode} takes ${count} operands`, start);
  const result = info.form === "binary" ? operands[0].type : vectorResultType(info, operands);
  const problem = instructionViolation(Instruction.of(info, result, operands));
  if (problem !== undefined) p.fail(`${opcode}: ${problem}`, start);
  return new ConstantExpression(opcode, result, operands, bits);
}

function parseOperands(p: Parser): Value[] {
  p.expect("(");
  return p.listUntil(")", parseTypedConstant);
}

function parseCast(p: Parser, info: OpcodeInfo, start: number): ConstantExpression {
  p.expect("(");
  const operand = parseTypedConstant(p);
  p.expect("to");
  const type = parseType(p);
  p.expect(")");
  const problem = castViolation(info.name, operand.type, type);
  if (problem !== undefined) p.fail(`${info.name}: ${problem}`, start);
  return new ConstantExpression(info.name as ExpressionOpcode, type, [operand]);
}

/** What a getelementptr has before its operands. */
interface GepHead {
  readonly start: number;
  readonly bits: number;
  readonly range: IntegerRange | undefined;
  readonly elementType: Type;
}

function parseGep(p: Parser, start: number): ConstantExpression {
  const head = parseGepHead(p, start);
  const operands = [parseTypedConstant(p)];
  while (p.accept(",")) {
    if (p.token === "inrange")
      p.fail("LLVM no longer has inrange on an index. Write inrange(start, end) before the parenthesis");
    operands.push(parseTypedConstant(p));
  }
  p.close(")");
  return gepOf(p, head, operands);
}

function parseGepHead(p: Parser, start: number): GepHead {
  const bits = parseFlags(p, OPCODES.getelementptr);
  let range: IntegerRange | undefined;
  if (p.accept("inrange")) {
    p.expect("(");
    range = parseBounds(p, i64);
    p.expect(")");
  }
  p.expect("(");
  const elementType = parseType(p);
  p.expect(",");
  return { start, bits, range, elementType };
}

function gepOf(p: Parser, { start, bits, range, elementType }: GepHead, operands: Value[]): ConstantExpression {
  const [pointer, ...indices] = operands;
  const problem = gepViolation(elementType, pointer, indices);
  if (problem !== undefined) p.fail(`getelementptr: ${problem}`, start);
  const inRange = range && rangeOfOffsets(p, range, scalarOf(pointer.type), start);
  return new ConstantExpression("getelementptr", gepType(pointer, indices), operands, bits, elementType, inRange);
}

function rangeOfOffsets(p: Parser, written: IntegerRange, pointer: Type, start: number): IntegerRange {
  const type = p.layout.indexType(pointer.kind === "pointer" ? pointer.addressSpace : 0);
  const [lower, upper] = [written.lower, written.upper].map((bound) => BigInt.asIntN(type.bits, bound));
  if (lower >= upper) p.fail("the end of inrange must be above its start", start);
  return { type, lower, upper };
}

function pointerAuthenticationOf(p: Parser, operands: Value[], start: number): ConstantExpression {
  const fits = (operand: Value, index: number): boolean =>
    index === 1 || index === 2
      ? operand.kind === "int" && operand.type === (index === 1 ? i32 : i64)
      : operand.type.kind === "pointer";
  if (operands.length < 2 || operands.length > 5 || !operands.every(fits)) {
    p.fail("ptrauth takes a pointer and an i32 key, and then can take an i64 and two more pointers", start);
  }
  return new ConstantExpression("ptrauth", operands[0].type, operands);
}

/** Takes a name or a number. */
export function takeKey(p: Parser, named: string, numbered: string): Key {
  const key = p.token === numbered ? p.number : p.word;
  if (!p.accept(numbered)) p.expect(named);
  return key;
}

/** A block's address is a forward reference to its label, kept under its function until that has been read. */
function parseBlockAddress(p: Parser, type: Type): Value {
  const start = p.start;
  p.next();
  p.expect("(");
  const owner = takeKey(p, "@name", "@0");
  p.expect(",");
  const address = new Forward(type, takeKey(p, "%name", "%0"), start);
  p.expect(")");
  const waiting = p.blockAddresses.get(owner) ?? [];
  p.blockAddresses.set(owner, waiting);
  waiting.push(address);
  p.scope.forwardUses++;
  return address;
}

/** Resolves the addresses of a function's blocks that have been asked for so far. */
export function resolveBlockAddresses(p: Parser, ownerKey: Key, findBlock: (key: Key) => Value | undefined): void {
  for (const address of p.blockAddresses.get(ownerKey) ?? []) {
    const block = findBlock(address.key);
    if (!(block instanceof Block)) {
      const note = typeof address.key === "number" ? ". After its function, a block can be reached only by name" : "";
      p.fail(`${spellKey("@", ownerKey)} has no block ${spellKey("%", address.key)}${note}`, address.offset);
    }
    const type = block.function.type;
    if (address.type !== type) p.fail(`this has type ${type}, but ${address.type} is expected here`, address.offset);
    address.target = new ConstantExpression("blockaddress", type, [p.scope.findGlobal(ownerKey) as Value, block]);
  }
  p.blockAddresses.delete(ownerKey);
}

/** Resolves the addresses that were asked for after their functions. */
export function finishBlockAddresses(p: Parser): void {
  for (const [ownerKey, [first]] of p.blockAddresses) {
    const owner = p.module.getGlobal(nameOfKey(ownerKey)) ?? p.scope.findGlobal(ownerKey);
    if (!(owner instanceof IRFunction) || owner.isDeclaration) {
      p.fail(`blockaddress needs a function with a body, which ${spellKey("@", ownerKey)} is not`, first.offset);
    }
    const blocks = new Map(owner.blocks.map((block) => [block.name, block]));
    resolveBlockAddresses(p, ownerKey, (key) => (typeof key === "number" ? undefined : blocks.get(key.text)));
  }
}
