// The parts that instruction-layouts.ts makes records of. Each says both how it is written and how it is read.

import type { Detail, Instruction } from "../ir/instruction.ts";
import { ALIGN_MASK, ALIGN_SHIFT, FAILURE_ORDERING_SHIFT, ORDERING_SHIFT } from "../ir/instruction-bits.ts";
import { FLAG_BITS, type OpcodeInfo, ORDERINGS } from "../ir/opcodes.ts";
import type { Type } from "../ir/types.ts";
import type { Value } from "../ir/value.ts";
import { ATOMIC_OPERATORS, decodeFlags, encodeFlags } from "./codes.ts";

/** What the writer offers to a field. */
export interface FieldSink {
  push(number: number): void;
  /** A value as its distance back from the instruction. */
  pushValue(value: Value): void;
  /** The same, with its type if the reader has not met the value yet. */
  pushTyped(value: Value): void;
  /** A constant as its number in the module. */
  pushConstant(value: Value): void;
  pushBlock(block: Value): void;
  pushType(type: Type): void;
  pushSyncScope(scope: string): void;
}

/** What the reader offers to a field: the reverse of each method of `FieldSink`. */
export interface FieldSource {
  /** How many numbers of the record are not taken yet. */
  readonly left: number;
  next(): number;
  nextValue(type: Type): Value;
  nextTyped(): Value;
  nextConstant(type: Type): Value;
  nextBlock(): Value;
  nextType(): Type;
  nextSyncScope(): string;
  /** An alignment, as bits of an instruction. */
  nextAlignment(): number;
  fail(reason: string): never;
}

/** An instruction that is being read. */
export interface Draft {
  readonly info: OpcodeInfo;
  readonly operands: Value[];
  type: Type;
  detail: Detail;
  bits: number;
  syncScope: string;
}

export interface Field {
  write(out: FieldSink, instruction: Instruction): void;
  read(input: FieldSource, draft: Draft): void;
}

function operand(index: number, write: (out: FieldSink, value: Value) => void, read: OperandReader): Field {
  return {
    write: (out, instruction) => write(out, instruction.operand(index)),
    read(input, draft) {
      draft.operands[index] = read(input, draft);
    },
  };
}

type OperandReader = (input: FieldSource, draft: Draft) => Value;

/** An operand of any type. */
export function typed(index: number): Field {
  return operand(
    index,
    (out, each) => out.pushTyped(each),
    (input) => input.nextTyped(),
  );
}

/** An operand whose type follows from what is read before it. */
export function value(index: number, typeOf: (draft: Draft) => Type): Field {
  return operand(
    index,
    (out, each) => out.pushValue(each),
    (input, draft) => input.nextValue(typeOf(draft)),
  );
}

/** An operand that always has its type before it. */
export function typeAndValue(index: number): Field {
  const write = (out: FieldSink, each: Value): void => {
    out.pushType(each.type);
    out.pushValue(each);
  };
  return operand(index, write, (input) => input.nextValue(input.nextType()));
}

export function block(index: number): Field {
  return operand(
    index,
    (out, each) => out.pushBlock(each),
    (input) => input.nextBlock(),
  );
}

/** A field that is held in `Instruction.bits`. */
function inBits(encode: (bits: number) => number, read: (input: FieldSource) => number): Field {
  return {
    write: (out, { bits }) => out.push(encode(bits)),
    read(input, draft) {
      draft.bits |= read(input);
    },
  };
}

/** A flag that has an operand to itself. */
export function flagOperand(flag: keyof typeof FLAG_BITS): Field {
  const bit = FLAG_BITS[flag];
  return inBits(
    (bits) => (bits & bit ? 1 : 0),
    (input) => (input.next() === 0 ? 0 : bit),
  );
}

/** Takes an ordering, as bits of an instruction. */
export function nextOrdering(input: FieldSource, shift: number): number {
  const code = input.next();
  return code >= 1 && code <= ORDERINGS.length ? code << shift : input.fail(`unknown atomic ordering ${code}`);
}

function ordering(shift: number): Field {
  return inBits(
    (bits) => (bits >> shift) & 7,
    (input) => nextOrdering(input, shift),
  );
}

export const ORDERING: Field = ordering(ORDERING_SHIFT);
export const FAILURE_ORDERING: Field = ordering(FAILURE_ORDERING_SHIFT);
export const ALIGNMENT: Field = inBits(
  (bits) => (bits & ALIGN_MASK) >> ALIGN_SHIFT,
  (input) => input.nextAlignment(),
);

/** The number of the only unary operator. */
export const ZERO: Field = inBits(
  () => 0,
  (input) => (input.next() === 0 ? 0 : input.fail("this unary operator is unknown")),
);

/** The flags, left out if there are none. */
export const FLAGS: Field = {
  write(out, { info, bits }) {
    const code = encodeFlags(info, bits);
    if (code !== 0) out.push(code);
  },
  read(input, draft) {
    if (input.left > 0) draft.bits |= decodeFlags(draft.info, input.next());
  },
};

export const RESULT_TYPE: Field = {
  write: (out, { type }) => out.pushType(type),
  read(input, draft) {
    draft.type = input.nextType();
  },
};

export const SYNC_SCOPE: Field = {
  write: (out, { syncScope }) => out.pushSyncScope(syncScope ?? ""),
  read(input, draft) {
    draft.syncScope = input.nextSyncScope();
  },
};

/** The operation of an atomicrmw, with its flags above it. */
export const ATOMIC_OPERATION: Field = {
  write: (out, { info, bits, operation }) => out.push(ATOMIC_OPERATORS.indexOf(operation) | encodeFlags(info, bits)),
  read(input, draft) {
    const code = input.next();
    const flags = decodeFlags(draft.info, code);
    const operation = code ^ encodeFlags(draft.info, flags);
    draft.bits |= flags;
    draft.detail = ATOMIC_OPERATORS[operation] ?? input.fail(`unknown atomicrmw operation ${operation}`);
  },
};

export const INDICES: Field = {
  write(out, { indices }) {
    for (const index of indices) out.push(index);
  },
  read(input, draft) {
    const indices: number[] = [];
    while (input.left > 0) indices.push(input.next() >>> 0);
    draft.detail = indices;
  },
};

/** The cases of a switch. */
export const CASES: Field = {
  write(out, instruction) {
    for (let index = 2, count = instruction.operandCount; index < count; index += 2) {
      out.pushConstant(instruction.operand(index));
      out.pushBlock(instruction.operand(index + 1));
    }
  },
  read(input, { operands }) {
    while (input.left > 0) {
      const constant = input.nextConstant(operands[0].type);
      if (constant.kind !== "int") input.fail("a switch's case is not an integer constant");
      operands.push(constant, input.nextBlock());
    }
  },
};

/** The operands after the first, which are blocks. */
export const BLOCKS: Field = {
  write(out, { operands }) {
    for (const target of operands.slice(1)) out.pushBlock(target);
  },
  read(input, { operands }) {
    while (input.left > 0) operands.push(input.nextBlock());
  },
};

/** The operands from `first` on, after their count. */
function counted(
  first: (instruction: Instruction) => number,
  write: (out: FieldSink, value: Value) => void,
  read: OperandReader,
): Field {
  return {
    write(out, instruction) {
      const items = instruction.operands.slice(first(instruction));
      out.push(items.length);
      for (const item of items) write(out, item);
    },
    read(input, draft) {
      for (let count = input.next() >>> 0; count > 0; count--) draft.operands.push(read(input, draft));
    },
  };
}

export const PAD_ARGUMENTS: Field = counted(
  () => 1,
  (out, each) => out.pushTyped(each),
  (input) => input.nextTyped(),
);

export const HANDLERS: Field = counted(
  ({ bits }) => (bits & FLAG_BITS.unwinds ? 2 : 1),
  (out, handler) => out.pushBlock(handler),
  (input) => input.nextBlock(),
);

/** The clauses of a landingpad, each after a number that says whether it is a filter. */
export const CLAUSES: Field = counted(
  () => 0,
  (out, clause) => {
    out.push(clause.type.kind === "array" ? 1 : 0);
    out.pushTyped(clause);
  },
  (input) => {
    const isFilter = input.next() !== 0;
    const clause = input.nextTyped();
    return isFilter === (clause.type.kind === "array") ? clause : input.fail("only a filter clause has an array type");
  },
);

/** The block that a catchswitch or cleanupret unwinds to, left out for the caller. The model has it as operand 1. */
export const UNWIND_TARGET: Field = {
  write(out, instruction) {
    if (instruction.bits & FLAG_BITS.unwinds) out.pushBlock(instruction.operand(1));
  },
  read(input, draft) {
    if (input.left === 0) return;
    draft.operands.splice(1, 0, input.nextBlock());
    draft.bits |= FLAG_BITS.unwinds;
  },
};
