// The records of instructions, each declared once for the reader and the writer. The few that make up most of a module
// (arithmetic, loads, stores, branches, calls and the like) are not here: read/ and write/ have faster code for those.

import { structType } from "../ir/compound-types.ts";
import { OPCODES, type Opcode, type OpcodeInfo } from "../ir/opcodes.ts";
import { i1, type Type, tokenType } from "../ir/types.ts";
import { aggregateReach } from "../ir/typing/computing.ts";
import { shapedLike } from "../ir/typing/operands.ts";
import { lazy } from "../support/lazy.ts";
import {
  ALIGNMENT,
  ATOMIC_OPERATION,
  BLOCKS,
  block,
  CASES,
  CLAUSES,
  type Draft,
  FAILURE_ORDERING,
  type Field,
  FLAGS,
  flagOperand,
  HANDLERS,
  INDICES,
  ORDERING,
  PAD_ARGUMENTS,
  RESULT_TYPE,
  SYNC_SCOPE,
  typeAndValue,
  typed,
  UNWIND_TARGET,
  value,
  ZERO,
} from "./instruction-fields.ts";

interface Row {
  readonly code: number;
  readonly fields: readonly Field[];
  /** The type of the result, or why there can be none. Void unless given. */
  readonly result?: (draft: Draft) => Type | string;
}

export interface InstructionLayout extends Row {
  readonly info: OpcodeInfo;
}

const typeOf =
  (index: number) =>
  ({ operands }: Draft): Type =>
    operands[index].type;
const token = (): Type => tokenType;
const stated = ({ type }: Draft): Type => type;
const lane = ({ operands: [{ type }] }: Draft): Type => (type.kind === "vector" ? type.element : type);
const reached = ({ operands, detail }: Draft): Type | string => aggregateReach(operands[0].type, detail as number[]);

/** The result of an instruction whose operands at some indices must be vectors. */
function ofVectors(indices: readonly number[], result: (draft: Draft) => Type): Row["result"] {
  return (draft) => {
    const other = indices.map((index) => draft.operands[index].type).find(({ kind }) => kind !== "vector");
    return other === undefined ? result(draft) : `expected a vector, but found ${other}`;
  };
}

const shuffled = (draft: Draft): Type => shapedLike(draft.operands[2].type, lane(draft));

function ofInsertion(draft: Draft): Type | string {
  const element = reached(draft);
  return typeof element === "string" ? element : draft.operands[0].type;
}

const VOLATILE = flagOperand("volatile");

const rows = (): Partial<Record<Opcode, Row>> => ({
  fneg: { code: 56, fields: [typed(0), ZERO, FLAGS], result: typeOf(0) },
  freeze: { code: 58, fields: [typed(0)], result: typeOf(0) },
  select: { code: 29, fields: [typed(1), value(2, typeOf(1)), typed(0), FLAGS], result: typeOf(1) },
  extractelement: { code: 6, fields: [typed(0), typed(1)], result: ofVectors([0], lane) },
  insertelement: { code: 7, fields: [typed(0), value(1, lane), typed(2)], result: ofVectors([0], typeOf(0)) },
  shufflevector: { code: 8, fields: [typed(0), value(1, typeOf(0)), typed(2)], result: ofVectors([0, 2], shuffled) },
  extractvalue: { code: 26, fields: [typed(0), INDICES], result: reached },
  insertvalue: { code: 27, fields: [typed(0), typed(1), INDICES], result: ofInsertion },
  va_arg: { code: 23, fields: [typeAndValue(0), RESULT_TYPE], result: stated },
  fence: { code: 36, fields: [ORDERING, SYNC_SCOPE] },
  cmpxchg: {
    code: 46,
    // biome-ignore format: a list reads better than a column
    fields: [
      typed(0), typed(1), value(2, typeOf(1)), VOLATILE, ORDERING, SYNC_SCOPE, FAILURE_ORDERING, flagOperand("weak"),
      ALIGNMENT,
    ],
    result: ({ operands }) => structType([operands[1].type, i1]),
  },
  atomicrmw: {
    code: 59,
    fields: [typed(0), typed(1), ATOMIC_OPERATION, VOLATILE, ORDERING, SYNC_SCOPE, ALIGNMENT],
    result: typeOf(1),
  },
  unreachable: { code: 15, fields: [] },
  switch: { code: 12, fields: [typeAndValue(0), block(1), CASES] },
  indirectbr: { code: 31, fields: [typeAndValue(0), BLOCKS] },
  resume: { code: 39, fields: [typed(0)] },
  landingpad: { code: 47, fields: [RESULT_TYPE, flagOperand("cleanup"), CLAUSES], result: stated },
  catchswitch: { code: 52, fields: [value(0, token), HANDLERS, UNWIND_TARGET], result: token },
  catchpad: { code: 50, fields: [value(0, token), PAD_ARGUMENTS], result: token },
  cleanuppad: { code: 51, fields: [value(0, token), PAD_ARGUMENTS], result: token },
  catchret: { code: 49, fields: [value(0, token), block(1)] },
  cleanupret: { code: 48, fields: [value(0, token), UNWIND_TARGET] },
});

/** By opcode, and by the record's code. */
const layouts = lazy(() => {
  const table = new Map<OpcodeInfo | number, InstructionLayout>();
  for (const [name, { code, fields, result }] of Object.entries(rows())) {
    const layout = { info: OPCODES[name as Opcode], code, fields, result };
    table.set(layout.info, layout).set(code, layout);
  }
  return table;
});

export function findLayout(opcodeOrCode: OpcodeInfo | number): InstructionLayout | undefined {
  return layouts().get(opcodeOrCode);
}
