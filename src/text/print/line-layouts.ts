// How the lines of most instructions are laid out. One loop follows these tables, which leaves V8 far less to optimise
// than a function for each form would.

import type { CallSite } from "../../ir/call-site.ts";
import { FLAG_MASK, ORDERING_MASK } from "../../ir/instruction-bits.ts";
import { type Form, flagsOf, OPCODES, type OpcodeInfo } from "../../ir/opcodes.ts";
import type { Variant } from "../../ir/variant.ts";
import { Literal } from "../../support/byte-writer.ts";
import { lazy } from "../../support/lazy.ts";

/** How one operand is written. The steps end in a ring, for as many operands as there are. */
export interface Step {
  /** The text before it, of under eight bytes. */
  readonly lead: Literal;
  readonly isTyped: boolean;
  next: Step;
}

/** What follows the head of a line that has operands and no ordering. */
interface Layout {
  /** The type before the operands: the instruction's own, or the one that it steps over. */
  readonly opensWith: "result" | "element" | undefined;
  readonly step: Step;
  /** The text after the operands, if that is not the alignment. */
  readonly close: Literal | undefined;
}

/** Each operand is the text before it, and then `T` to write it after its type or `V` to write it alone. */
interface Row {
  readonly opensWith?: Layout["opensWith"];
  readonly once?: readonly string[];
  readonly repeated: readonly string[];
  readonly close?: string;
}

const TYPED_LIST = { once: ["T"], repeated: [", T"] };
const SAME_TYPE = { once: ["T"], repeated: [", V"] };

const ROWS = {
  binary: SAME_TYPE,
  compare: SAME_TYPE,
  cast: { repeated: ["T"], close: " to " },
  load: { opensWith: "result", repeated: [", T"] },
  getelementptr: { opensWith: "element", repeated: [", T"] },
  phi: { opensWith: "result", once: [" [ V"], repeated: [", V", " ], [ V"], close: " ]" },
  store: TYPED_LIST,
  br: TYPED_LIST,
  ret: TYPED_LIST,
  unary: TYPED_LIST,
  select: TYPED_LIST,
  extractelement: TYPED_LIST,
  insertelement: TYPED_LIST,
  shufflevector: TYPED_LIST,
  resume: TYPED_LIST,
} satisfies Partial<Record<Form, Row>>;

export type LaidOutForm = keyof typeof ROWS;

function layOut({ opensWith, once = [], repeated, close }: Row): Layout {
  const steps = [...once, ...repeated].map(
    (text) => ({ lead: new Literal(text.slice(0, -1)), isTyped: text.endsWith("T"), next: {} }) as Step,
  );
  for (const [index, step] of steps.entries()) step.next = steps[index + 1] ?? steps[once.length];
  return { opensWith, step: steps[0], close: close === undefined ? undefined : new Literal(close) };
}

export interface LineTables {
  /** By opcode. */
  readonly layouts: readonly (Layout | undefined)[];
  /** By opcode, for an instruction with no flag, predicate or marker. */
  readonly plainHeads: readonly Literal[];
  /** By the alignment's part of `Instruction.bits`. */
  readonly alignments: readonly Literal[];
  /** Steps for single operands of the other forms. */
  readonly bare: Step;
  readonly nextTyped: Step;
}

export const lineTables = lazy((): LineTables => {
  const formLayouts = new Map(Object.entries<Row>(ROWS).map(([form, row]) => [form, layOut(row)]));
  const opcodes = Object.values(OPCODES);
  return {
    layouts: opcodes.map(({ form }) => formLayouts.get(form)),
    plainHeads: opcodes.map((info) => spellHead(info, [info.name])),
    alignments: Array.from({ length: 34 }, (_, code) => new Literal(code === 0 ? "" : `, align ${2 ** (code - 1)}`)),
    bare: layOut({ repeated: ["V"] }).step,
    nextTyped: layOut({ repeated: [", T"] }).step,
  };
});

const OPCODE_COUNT = Object.keys(OPCODES).length;
/** The heads that are not plain: by the word that goes with the opcode, and then by flags and opcode. */
const heads = new Map<string | undefined, Map<number, Literal>>();

function spellHead({ form }: OpcodeInfo, words: readonly (string | false | undefined)[]): Literal {
  return new Literal(words.filter(Boolean).join(" ") + (form === "fence" || form === "unreachable" ? "" : " "));
}

/** The opcode and the words that stand with it, and a space if an operand follows. */
export function findHead({ plainHeads }: LineTables, { info, bits, detail }: Variant): Literal {
  const tail = info.form === "call" ? (detail as CallSite).tail : undefined;
  const predicate = info.form === "compare" ? (detail as string) : undefined;
  const isPlain = tail === undefined && predicate === undefined && (bits & (FLAG_MASK | ORDERING_MASK)) === 0;
  return isPlain ? plainHeads[info.index] : findOtherHead(info, bits, tail, predicate);
}

function findOtherHead(info: OpcodeInfo, bits: number, tail?: string, predicate?: string): Literal {
  const word = tail ?? predicate;
  const isAtomic = (bits & ORDERING_MASK) !== 0 && (info.form === "load" || info.form === "store");
  const key = ((bits & FLAG_MASK) * OPCODE_COUNT + info.index) * 2 + (isAtomic ? 1 : 0);
  const known = heads.get(word) ?? new Map<number, Literal>();
  let head = known.get(key);
  if (head === undefined) {
    const flags = info.form === "landingpad" ? [] : flagsOf(info, bits);
    head = spellHead(info, [tail, info.name, isAtomic && "atomic", ...flags, predicate]);
    heads.set(word, known.set(key, head));
  }
  return head;
}
