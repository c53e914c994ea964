import { type Label, LocalNames } from "../../analysis/local-names.ts";
import { StructFinder, StructNames } from "../../analysis/named-structs.ts";
import { NONE } from "../../analysis/numbering.ts";
import { type AttributeSet, spellAttribute } from "../../ir/attributes.ts";
import { Block } from "../../ir/block.ts";
import { type ConstantFloat, ConstantInt } from "../../ir/constants.ts";
import { Argument } from "../../ir/function.ts";
import { GlobalValue } from "../../ir/globals.ts";
import { Instruction } from "../../ir/instruction.ts";
import { type Attachment, FIXED_ATTACHMENT_KINDS, type Metadata, MetadataNode } from "../../ir/metadata.ts";
import type { IRModule } from "../../ir/module.ts";
import { spellName } from "../../ir/spelling.ts";
import { spellType } from "../../ir/type-spelling.ts";
import { i1, i32, ptr, type StructType, type Type } from "../../ir/types.ts";
import type { Value } from "../../ir/value.ts";
import { DEFAULT_LLVM } from "../../ir/versions.ts";
import { type ByteSink, ByteWriter, Literal, putDigits } from "../../support/byte-writer.ts";
import { encodeText } from "../../support/text.ts";
import { BlockAddresses } from "./block-addresses.ts";
import { printConstant } from "./constant.ts";
import { lineTables } from "./line-layouts.ts";
import { printNodeBody } from "./node.ts";
import { isInlineNode, NodeNumbers } from "./node-numbers.ts";
import { PERCENT } from "./operand.ts";

export const COMMA = new Literal(", ");
export const SPACE = 0x20;
export const NEWLINE = 0x0a;
const AT = 0x40;
const BANG = 0x21;
const NULL = new Literal("null");
const BAD_REFERENCE = new Literal("<badref>");
const PTR = new Literal("ptr");
const I32 = new Literal("i32");
const DISTINCT = new Literal("distinct ");

/** The names of a function's values, as text spells them after the `%`. */
export type TextNames = LocalNames<Literal>;

export function newTextNames(): TextNames {
  return new LocalNames((name) => new Literal(spellName(name)));
}

/** Writes types, operands and references, and keeps the numbers and spellings that one piece of text shares. */
export class Printer {
  readonly out: ByteWriter;
  /** That of `out`, for the `put` functions. */
  readonly view: DataView;
  /** Undefined for a fragment, in which a global of any module can be named. */
  readonly module: IRModule | undefined;
  /** The version of LLVM whose spellings are used. The module must hold nothing that it lacks: see `moduleFor`. */
  llvm = DEFAULT_LLVM;
  readonly tables = lineTables();
  readonly nodes = new NodeNumbers();
  /** Those of the function that is being printed. */
  readonly locals: TextNames;
  /** The text of each attribute group, with its number. */
  readonly attributeGroups = new Map<string, number>();
  /** The unnamed globals that have numbers. */
  readonly globalNumbers = new Map<GlobalValue, number>();
  /** Gathers the named structs that are to be defined: those that the text has mentioned, and any that are added. */
  readonly structs = new StructFinder();
  readonly blockAddresses = new BlockAddresses();
  /** Finding a float's digits is slow, and code uses the same few constants again and again. */
  readonly floatSpellings = new WeakMap<ConstantFloat, string>();
  /** Hears of each use of a global. */
  onGlobalUse: ((global: GlobalValue) => void) | undefined = undefined;

  private readonly structNames = new Map<StructType, string>();
  private readonly takenStructNames = new StructNames();
  private unnamedStructs = 0;
  private readonly typeLiterals = new Map<Type, Literal>();
  private readonly groupNumbers = new WeakMap<AttributeSet, number>();
  private readonly attributeLiterals = new WeakMap<AttributeSet, Literal>();
  private readonly kindLiterals = new Map<string, Literal>();

  /** The sink gets the writer's own buffer, and must not keep it. */
  constructor(sink: ByteSink, module: IRModule | undefined, locals = newTextNames()) {
    this.out = new ByteWriter(sink);
    this.view = this.out.view;
    this.module = module;
    this.locals = locals;
  }

  /** The spelling of a named struct, unique in this text. Unnamed ones are numbered in the order of asking. */
  structName(type: StructType): string {
    let spelling = this.structNames.get(type);
    if (spelling === undefined) {
      spelling = `%${this.claimStructName(type.name ?? "")}`;
      this.structNames.set(type, spelling);
      this.structs.addType(type);
    }
    return spelling;
  }

  private claimStructName(name: string): string {
    return name === "" ? String(this.unnamedStructs++) : spellName(this.takenStructNames.claim(name));
  }

  spell(type: Type): string {
    return spellType(type, (struct) => this.structName(struct));
  }

  type(type: Type): void {
    this.out.literal(this.typeLiteral(type));
  }

  typeLiteral(type: Type): Literal {
    if (type === ptr) return PTR;
    if (type === i32) return I32;
    let literal = this.typeLiterals.get(type);
    if (literal === undefined) {
      literal = new Literal(this.spell(type));
      this.typeLiterals.set(type, literal);
    }
    return literal;
  }

  /** Writes an operand after its type. */
  typed(value: Value): void {
    this.type(value.type);
    this.out.byte(SPACE);
    this.operand(value);
  }

  /** Writes `, ` and an operand after its type. */
  nextTyped(value: Value): void {
    this.out.literal(COMMA);
    this.typed(value);
  }

  /** Writes operands after their types, with commas between. */
  typedList(values: readonly Value[]): void {
    for (let index = 0; index < values.length; index++) {
      if (index > 0) this.out.literal(COMMA);
      this.typed(values[index]);
    }
  }

  /**
   * Writes any operand. A value that was erased, or that belongs elsewhere, is written as `<badref>`. LLVM refuses that,
   * where its name or number could be taken for another value's.
   */
  operand(value: Value): void {
    const { out } = this;
    if (value instanceof Instruction || value instanceof Argument || value instanceof Block) {
      const label = this.locals.of(value);
      if (label === undefined) out.literal(BAD_REFERENCE);
      else {
        out.byte(PERCENT);
        this.label(label);
      }
    } else if (value instanceof GlobalValue) {
      if (this.module?.owns(value) === false) out.literal(BAD_REFERENCE);
      this.onGlobalUse?.(value);
      this.globalName(value);
    } else if (!(value instanceof ConstantInt)) printConstant(this, value);
    else if (value.type === i1) out.ascii(value.raw === 0 ? "false" : "true");
    else out.integer(value.raw);
  }

  label(label: Label<Literal>): void {
    if (typeof label === "number") this.out.digits(label);
    else this.out.literal(label);
  }

  globalName(global: GlobalValue): void {
    this.out.byte(AT);
    if (global.symbol !== "") this.out.name(global.symbol);
    else this.out.digits(this.numberGlobal(global));
  }

  /** Unnamed globals are numbered in the order of asking. */
  numberGlobal(value: GlobalValue): number {
    const number = this.globalNumbers.get(value) ?? this.globalNumbers.size;
    this.globalNumbers.set(value, number);
    return number;
  }

  spellAttributes(set: AttributeSet, inGroup = false): string {
    return set.entries.map((entry) => spellAttribute(entry, (type) => this.spell(type), inGroup)).join(" ");
  }

  /** Writes the attributes of a parameter or result, if there are any, and a space after them. */
  attributes(set: AttributeSet): void {
    if (set.isEmpty) return;
    this.out.literal(this.attributeLiteral(set));
    this.out.byte(SPACE);
  }

  attributeLiteral(set: AttributeSet): Literal {
    let literal = this.attributeLiterals.get(set);
    if (literal === undefined) {
      literal = new Literal(this.spellAttributes(set));
      this.attributeLiterals.set(set, literal);
    }
    return literal;
  }

  /** Writes ` #N` for the attributes of a function, call or variable, if there are any. */
  attributeGroup(set: AttributeSet): void {
    if (set.isEmpty) return;
    this.out.ascii(" #");
    this.out.digits(this.numberGroup(set));
  }

  numberGroup(set: AttributeSet): number {
    let number = this.groupNumbers.get(set);
    if (number === undefined) {
      const text = this.spellAttributes(set, true);
      number = this.attributeGroups.get(text) ?? this.attributeGroups.size;
      this.attributeGroups.set(text, number);
      this.groupNumbers.set(set, number);
    }
    return number;
  }

  /** Writes a reference to a node, a string as `!"…"`, a typed value, or `null`. */
  metadata(metadata: Metadata | null): void {
    const out = this.out;
    if (metadata instanceof MetadataNode) {
      const number = this.nodes.numberOf(metadata);
      if (number === NONE) this.node(metadata);
      else {
        const at = out.reserve();
        this.view.setUint8(at, BANG);
        out.position = putDigits(this.view, at + 1, number);
      }
    } else if (metadata === null) out.literal(NULL);
    else if (typeof metadata === "string") {
      out.byte(BANG);
      out.quoted(metadata);
    } else this.typed(metadata.value);
  }

  /** Writes a node in full. */
  node(node: MetadataNode): void {
    const out = this.out;
    if (node.distinct && !isInlineNode(node)) out.literal(DISTINCT);
    if (node.schema !== null) {
      printNodeBody(this, node);
      return;
    }
    out.ascii("!{");
    for (let index = 0; index < node.fields.length; index++) {
      if (index > 0) out.literal(COMMA);
      this.metadata(node.fields[index] as Metadata | null);
    }
    out.ascii("}");
  }

  /** Writes attachments in LLVM's order, each after `separator`. */
  attachments(attachments: readonly Attachment[], separator: string): void {
    const ordered = inKindOrder(attachments);
    for (let index = 0; index < ordered.length; index++) {
      const { kind, node } = ordered[index];
      let literal = this.kindLiterals.get(kind);
      if (literal === undefined) {
        literal = new Literal(`${spellMetadataName(kind)} `);
        this.kindLiterals.set(kind, literal);
      }
      this.out.ascii(separator);
      this.out.literal(literal);
      this.metadata(node);
    }
  }
}

/** Attachments in the order in which LLVM prints them. */
export function inKindOrder(attachments: readonly Attachment[]): readonly Attachment[] {
  if (attachments.length < 2) return attachments;
  const rank = ({ kind }: Attachment): number => {
    const index = FIXED_ATTACHMENT_KINDS.indexOf(kind);
    return index < 0 ? FIXED_ATTACHMENT_KINDS.length : index;
  };
  return attachments.toSorted((a, b) => rank(a) - rank(b));
}

/** The name of an attachment or of named metadata, which takes escapes but no quotes. */
export function spellMetadataName(name: string): string {
  const spellByte = (byte: number, index: number): string => {
    const character = String.fromCharCode(byte);
    const isBare = /[-A-Za-z$._]/.test(character) || (index > 0 && /\d/.test(character));
    return isBare ? character : `\\${byte.toString(16).toUpperCase().padStart(2, "0")}`;
  };
  return `!${Array.from(encodeText(name), spellByte).join("")}`;
}
