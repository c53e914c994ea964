// Most lines are one of a few instructions, spaced just as LLVM prints them. This reads those straight from the bytes,
// which is three times as fast as going token by token. It takes only what is surely right, and leaves all else to the
// grammar in the other files: a part such as a constant or a struct type, or else the whole line, from its start again.

import { AttributeList } from "../../ir/attributes.ts";
import type { Block } from "../../ir/block.ts";
import { plainSite } from "../../ir/call-site.ts";
import { IRFunction } from "../../ir/function.ts";
import { type Detail, Instruction } from "../../ir/instruction.ts";
import { alignBits } from "../../ir/instruction-bits.ts";
import type { DebugRecord, MetadataNode } from "../../ir/metadata.ts";
import { FLOAT_PREDICATES, type Flag, INT_PREDICATES, OPCODES, type OpcodeInfo } from "../../ir/opcodes.ts";
import { type IntegerType, i1, i32, isScalar, labelType, ptr, type Type, voidType } from "../../ir/types.ts";
import { canCast, isPlainOperation } from "../../ir/typing/computing.ts";
import { isPlainArgument, isPlainCondition, isPlainPhi, isPlainReturn } from "../../ir/typing/control.ts";
import { gepViolation, isPlainAccess, isPlainAlloca, isPlainGep } from "../../ir/typing/memory.ts";
import type { Value } from "../../ir/value.ts";
import { finishStatement, parseAttachments, parseDebugRecords } from "./body.ts";
import { FLOAT_PART } from "./characters.ts";
import { Exact } from "./line-scanner.ts";
import { QuickMetadataParser } from "./quick-metadata.ts";
import { type Key, NEXT_NUMBER } from "./scope.ts";
import { parseType } from "./type.ts";
import { integerOf, parseValue } from "./value.ts";
import type { Word } from "./words.ts";

const SPACE = 0x20;
const HASH = 0x23;
const PERCENT = 0x25;
const COLON = 0x3a;
const BANG = 0x21;
const OPEN_PARENTHESIS = 0x28;
const CLOSE_PARENTHESIS = 0x29;
const GLOBAL = new Exact(" @");
const EQUALS = new Exact(" = ");
const COMMA = new Exact(", ");
const LOCATION = new Exact(", !dbg ");
const ALIGN = new Exact(", align ");
const LABEL = new Exact("label ");
const TO = new Exact(" to ");
const OPEN = new Exact("[ ");
const CLOSE = new Exact(" ]");

/** The tokens that are a constant by themselves. */
const SINGLE_CONSTANTS = ["<integer>", "<float>", "@name", "null", "true", "false", "undef", "poison"];

/** The bytes that can start a line, and cannot go on with the instruction before it. */
const STARTS_LINE = new Uint8Array(256).fill(1, 0x30, 0x3a).fill(1, 0x61, 0x7b);
for (const mark of "%#}") STARTS_LINE[mark.charCodeAt(0)] = 1;

const isDigit = (byte: number): boolean => byte >= 0x30 && byte <= 0x39;

export class QuickParser extends QuickMetadataParser {
  /** The flags that `takeFlags` last found. */
  private bits = 0;

  /**
   * Parses as many lines as it can from the current token on, which is inside `first`. Gives the block that it has left
   * unfinished, or null if it has stopped between two.
   */
  parseLines(first: Block): Block | null {
    const { p, bytes } = this;
    let block: Block | null = first;
    this.at = p.start;
    while (block !== null) {
      const lineStart = this.at;
      const records = bytes[lineStart] === HASH ? this.takeDebugRecords() : null;
      const start = this.at;
      const usesBefore = p.scope.forwardUses;
      const key = this.acceptByte(PERCENT) ? this.takeKey() : NEXT_NUMBER;
      const isRight = key === NEXT_NUMBER || (key !== null && this.accept(EQUALS));
      const instruction = isRight ? this.takeInstruction() : null;
      const location = instruction === null ? null : this.takeLocation();
      const hasAttachments = bytes[this.at + 2] === BANG && bytes[this.at + 3] >= 0x61 && this.accept(COMMA);
      if (instruction === null || !(hasAttachments || this.takeLineEnd(instruction, location !== null))) {
        this.at = lineStart;
        break;
      }
      if (p.scope.forwardUses !== usesBefore) p.scope.patchLater(instruction);
      if (location !== null) instruction.location = location;
      if (records !== null) instruction.debugRecords = records;
      if (hasAttachments) {
        p.seek(this.at);
        parseAttachments(p, instruction);
        this.at = p.start;
      }
      finishStatement(p, block, instruction, key as Key, start);
      if (instruction.variant.info.terminator) block = this.takeBlockStart();
    }
    p.seek(this.at);
    return block;
  }

  private takeDebugRecords(): DebugRecord[] {
    const { p } = this;
    p.seek(this.at);
    const records = parseDebugRecords(p);
    this.at = p.start;
    return records;
  }

  private takeLocation(): MetadataNode | null {
    const start = this.at;
    const location = this.accept(LOCATION) ? this.takeNode() : null;
    if (location === null) this.at = start;
    return location;
  }

  /** Goes to the start of the next line, unless that could belong to the instruction. */
  private takeLineEnd({ info }: Instruction, hasLocation: boolean): boolean {
    this.skipBlanks();
    const { bytes, at } = this;
    if (bytes[at - 1] > SPACE || STARTS_LINE[bytes[at]] !== 1) return false;
    if (hasLocation || (info.form !== "cast" && info.form !== "call") || bytes[at] === PERCENT) return true;
    // A type may go on with `addrspace`, and a call with attributes.
    const isInstruction = (this.takeKeyword()?.opcode ?? null) !== null;
    this.at = at;
    return isInstruction;
  }

  /** Takes a label, and the comment that LLVM prints after it. */
  private takeBlockStart(): Block | null {
    const { p, at: start } = this;
    const key = this.takeKey();
    if (key === null || !this.acceptByte(COLON)) {
      this.at = start;
      return null;
    }
    const block = p.scope.defineBlock(key, start);
    p.positions?.record(block, start);
    this.skipComment();
    this.skipBlanks();
    return block;
  }

  /** Takes the name or number of a local value. */
  private takeKey(): Key | null {
    if (!isDigit(this.bytes[this.at])) return this.takeName();
    const number = this.takeNumber();
    return number < 0 ? null : number;
  }

  private takeInstruction(): Instruction | null {
    const info = this.takeKeyword()?.opcode ?? null;
    if (info === null || !this.acceptByte(SPACE)) return null;
    switch (info.form) {
      case "load":
      case "store":
        return this.takeAccess(info);
      case "binary":
      case "compare":
        return this.takeOperation(info);
      case "br":
        return this.takeBranch();
      case "getelementptr":
        return this.takeGep();
      case "cast":
        return this.takeCast(info);
      case "phi":
        return this.takePhi();
      case "call":
        return info === OPCODES.call ? this.takeCall() : null;
      case "alloca":
        return this.takeAlloca();
      case "ret":
        return this.takeReturn();
      default:
        return null;
    }
  }

  /** Takes `, align` and a power of two, and gives its bits; or 0. */
  private takeAlignment(): number {
    const align = this.accept(ALIGN) ? this.takeNumber() : 0;
    return align > 0 && (align & (align - 1)) === 0 ? alignBits(align) : 0;
  }

  private takeAlloca(): Instruction | null {
    const type = this.takeCompoundType() ?? this.takeScalarType();
    const bits = type !== null && isPlainAlloca(type, i32) ? this.takeAlignment() : 0;
    return bits === 0 ? null : new Instruction(OPCODES.alloca, ptr, i32.const(1), null, null, type, bits);
  }

  private takeReturn(): Instruction | null {
    const type = this.takeScalarType();
    const isRight = type !== null && isPlainReturn(type, (this.p.scope.function as IRFunction).valueType.returns);
    const value = isRight && this.acceptByte(SPACE) ? this.takeValue(type) : null;
    return value === null ? null : new Instruction(OPCODES.ret, voidType, value, null, null, null, 0);
  }

  private takeAccess(info: OpcodeInfo): Instruction | null {
    const type = this.takeScalarType();
    if (type === null) return null;
    const value = info === OPCODES.store && this.acceptByte(SPACE) ? this.takeValue(type) : null;
    if ((value === null) === (info === OPCODES.store) || !this.accept(COMMA)) return null;
    const pointer = this.takeScalarType() === ptr && this.acceptByte(SPACE) ? this.takeValue(ptr) : null;
    const bits = pointer !== null && isPlainAccess(type, ptr) ? this.takeAlignment() : 0;
    if (bits === 0) return null;
    const second = value === null ? null : pointer;
    return new Instruction(info, value === null ? type : voidType, value ?? pointer, second, null, null, bits);
  }

  private takeOperation(info: OpcodeInfo): Instruction | null {
    let word = this.takeFlags(info);
    let predicate: Detail = null;
    if (info.form === "compare") {
      const choices: readonly unknown[] = info === OPCODES.icmp ? INT_PREDICATES : FLOAT_PREDICATES;
      if (word === null || !choices.includes(word.key) || !this.acceptByte(SPACE)) return null;
      predicate = word.key as Detail;
      word = this.takeKeyword();
    }
    const type = word?.type ?? null;
    if (type === null || !isPlainOperation(info, type, type)) return null;
    const left = this.acceptByte(SPACE) ? this.takeValue(type) : null;
    const right = left !== null && this.accept(COMMA) ? this.takeValue(type) : null;
    if (right === null) return null;
    return new Instruction(info, predicate === null ? type : i1, left, right, null, predicate, this.bits);
  }

  private takeBranch(): Instruction | null {
    let first = this.takeLabel();
    let ifTrue: Value | null = null;
    let ifFalse: Value | null = null;
    if (first === null) {
      const type = this.takeScalarType();
      first = type !== null && isPlainCondition(type) && this.acceptByte(SPACE) ? this.takeValue(type) : null;
      ifTrue = first !== null && this.accept(COMMA) ? this.takeLabel() : null;
      ifFalse = ifTrue !== null && this.accept(COMMA) ? this.takeLabel() : null;
      if (ifFalse === null) return null;
    }
    return new Instruction(OPCODES.br, voidType, first, ifTrue, ifFalse, null, 0);
  }

  private takeGep(): Instruction | null {
    const word = this.takeFlags(OPCODES.getelementptr);
    const elementType = word === null ? this.takeCompoundType() : (word.type ?? null);
    if (elementType === null || !this.accept(COMMA) || this.takeScalarType() !== ptr) return null;
    const pointer = this.acceptByte(SPACE) ? this.takeValue(ptr) : null;
    const index = pointer === null ? null : this.takeIndex();
    if (pointer === null || index === null) return null;
    if (!this.hasMoreOperands() && isPlainGep(elementType, pointer, index)) {
      return new Instruction(OPCODES.getelementptr, ptr, pointer, index, null, elementType, this.bits);
    }
    const indices = [index];
    while (this.hasMoreOperands()) {
      const next = this.takeIndex();
      if (next === null) return null;
      indices.push(next);
    }
    if (gepViolation(elementType, pointer, indices) !== undefined) return null;
    return Instruction.of(OPCODES.getelementptr, ptr, [pointer, ...indices], elementType, this.bits);
  }

  private hasMoreOperands(): boolean {
    return this.bytes[this.at] === 0x2c && this.bytes[this.at + 2] !== BANG;
  }

  private takeIndex(): Value | null {
    const type = this.accept(COMMA) ? this.takeScalarType() : null;
    return type !== null && this.acceptByte(SPACE) ? this.takeValue(type) : null;
  }

  private takeCast(info: OpcodeInfo): Instruction | null {
    const from = this.takeFlags(info)?.type ?? null;
    const value = from !== null && isScalar(from) && this.acceptByte(SPACE) ? this.takeValue(from) : null;
    const to = value !== null && this.accept(TO) ? this.takeScalarType() : null;
    if (to === null || !canCast(info.name, from as Type, to)) return null;
    return new Instruction(info, to, value, null, null, null, this.bits);
  }

  private takePhi(): Instruction | null {
    const type = this.takeScalarType();
    if (type === null || !isPlainPhi(type) || !this.acceptByte(SPACE)) return null;
    const phi = new Instruction(OPCODES.phi, type, null, null, null, null, 0);
    do {
      const value = this.accept(OPEN) ? this.takeValue(type) : null;
      const block = value !== null && this.accept(COMMA) ? this.takeValue(labelType) : null;
      if (value === null || block === null || !this.accept(CLOSE)) return null;
      phi.pushPair(value, block);
    } while (this.hasMoreOperands() && this.accept(COMMA));
    return phi;
  }

  /** Takes a call, with no attributes, of a function that is known already. */
  private takeCall(): Instruction | null {
    const returns = this.takeKeyword()?.type;
    const callee = returns && this.accept(GLOBAL) && !isDigit(this.bytes[this.at]) ? this.takeName()?.global : null;
    if (!(callee instanceof IRFunction) || callee.type !== ptr || this.p.layout.programAddressSpace !== 0) return null;
    const { functionType } = callee;
    if (functionType.returns !== returns || functionType.variadic || !this.acceptByte(OPEN_PARENTHESIS)) return null;
    const operands = new Array<Value>(1 + functionType.params.length);
    operands[0] = callee;
    for (let index = 1; index < operands.length; index++) {
      const type = index === 1 || this.accept(COMMA) ? this.takeScalarType() : null;
      const fits = type !== null && isPlainArgument(functionType, index - 1, type);
      const argument = fits && this.acceptByte(SPACE) ? this.takeValue(type) : null;
      if (argument === null) return null;
      operands[index] = argument;
    }
    if (!this.acceptByte(CLOSE_PARENTHESIS)) return null;
    return Instruction.of(
      OPCODES.call,
      functionType.returns,
      operands,
      plainSite(functionType, "ccc", AttributeList.empty),
    );
  }

  /** Takes any flags, and gives the keyword after them. */
  private takeFlags(info: OpcodeInfo): Word | null {
    this.bits = 0;
    for (;;) {
      const word = this.takeKeyword();
      const index = word === null || word.type ? -1 : info.flags.indexOf(word.key as Flag);
      if (index < 0) return word;
      if (!this.acceptByte(SPACE)) return null;
      this.bits |= info.flagBits[index];
    }
  }

  private takeScalarType(): Type | null {
    const type = this.takeKeyword()?.type ?? null;
    return type !== null && isScalar(type) ? type : null;
  }

  /** Takes a named type or an array. */
  private takeCompoundType(): Type | null {
    const { p, bytes, at } = this;
    if ((bytes[at] !== PERCENT && bytes[at] !== 0x5b) || bytes[at - 1] !== SPACE) return null;
    p.seek(at);
    const type = parseType(p);
    this.at = p.start;
    return type;
  }

  private takeLabel(): Value | null {
    const start = this.at;
    const block = this.accept(LABEL) && this.bytes[this.at] === PERCENT ? this.takeValue(labelType) : null;
    if (block === null) this.at = start;
    return block;
  }

  private takeValue(type: Type): Value | null {
    const start = this.at;
    if (this.acceptByte(PERCENT)) {
      const key = this.takeKey();
      return key === null ? null : this.p.scope.findUse(key, type, start);
    }
    if (type.kind === "float") {
      const known = this.takeWord(FLOAT_PART)?.float;
      if (known?.type === type) return known;
    }
    const number = type.kind === "integer" ? this.takeNumber() : -1;
    return number < 0 ? this.takeConstant(type, start) : integerOf(type as IntegerType, number);
  }

  private takeConstant(type: Type, start: number): Value | null {
    const { p } = this;
    p.seek(start);
    if (!SINGLE_CONSTANTS.includes(p.token)) return null;
    const end = p.end;
    const constant = parseValue(p, type);
    this.at = end;
    return constant;
  }
}
