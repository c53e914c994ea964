import { DataLayout } from "./data-layout.ts";
import type { IntegerType, StructType, Type } from "./types.ts";

/** Something that a layout was asked, which can be put to another. */
export interface Question<T = unknown> {
  /** In words, as in "the size of i64". */
  subject(): string;
  ask(layout: DataLayout): T;
}

export const BYTE_ORDER: Question<string> = {
  subject: () => "the byte order",
  ask: (layout) => (layout.bigEndian ? "big-endian" : "little-endian"),
};

const MEASURES = { sizeOf: "size", storeSizeOf: "stored size", sizeInBits: "width", alignOf: "alignment" };

export function measureOf(measure: keyof typeof MEASURES, type: Type): Question<number> {
  return { subject: () => `the ${MEASURES[measure]} of ${type}`, ask: (layout) => layout[measure](type) };
}

export function pointerWidth(addressSpace: number): Question<number> {
  return { subject: () => "the width of a pointer", ask: (layout) => layout.pointerBits(addressSpace) };
}

/** What x86-64, AArch64, RISC-V and the other little-endian 64-bit machines agree on. */
const COMMON_LAYOUT = "e-i64:64-i128:128";

/**
 * The layout of a module that has no target, or whose layout string is not its target's. It notes each question, so
 * that layout-check.ts can check the answers where the module is compiled.
 */
export class ProvisionalLayout extends DataLayout {
  /** Where the answers come from. */
  readonly source: DataLayout;
  /** By what is asked, and of which type or address space. */
  readonly questions = new Map<string, Question>();

  constructor(text: string) {
    super(text);
    this.source = new DataLayout(text || COMMON_LAYOUT);
  }

  override get bigEndian(): boolean {
    return this.answer("bigEndian", BYTE_ORDER) === "big-endian";
  }

  override pointerBits(addressSpace = 0): number {
    return this.answer(`pointerBits ${addressSpace}`, pointerWidth(addressSpace));
  }

  override indexType(addressSpace = 0): IntegerType {
    const ask = (layout: DataLayout) => layout.indexType(addressSpace);
    return this.answer(`indexType ${addressSpace}`, { subject: () => "the index type", ask });
  }

  override sizeOf(type: Type): number {
    return this.measure("sizeOf", type);
  }

  override storeSizeOf(type: Type): number {
    return this.measure("storeSizeOf", type);
  }

  override sizeInBits(type: Type): number {
    return this.measure("sizeInBits", type);
  }

  override alignOf(type: Type): number {
    return this.measure("alignOf", type);
  }

  /** Only a preference, so it need not hold. */
  override preferredAlignOf(type: Type): number {
    return this.source.preferredAlignOf(type);
  }

  override offsetOf(type: StructType, index: number): number {
    const subject = () => `the offset of field ${index} of ${type}`;
    return this.answer(`offsetOf ${type?.id} ${index}`, { subject, ask: (layout) => layout.offsetOf(type, index) });
  }

  private measure(measure: keyof typeof MEASURES, type: Type): number {
    return this.answer(`${measure} ${type?.id}`, measureOf(measure, type));
  }

  private answer<T>(key: string, question: Question<T>): T {
    const answer = question.ask(this.source);
    this.questions.set(key, question);
    return answer;
  }
}
