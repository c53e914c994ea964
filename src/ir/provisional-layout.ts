import { DataLayout } from "./data-layout.ts";
import type { IntegerType, StructType, Type } from "./types.ts";

/** Something that a layout was asked, which can be put to another. */
export interface Question {
  readonly subject: string;
  ask(layout: DataLayout): number | string | Type;
}

type Measure = "sizeOf" | "storeSizeOf" | "sizeInBits" | "alignOf";

const SUBJECTS: Record<Measure, string> = {
  sizeOf: "the size",
  storeSizeOf: "the stored size",
  sizeInBits: "the bits",
  alignOf: "the alignment",
};

/** What x86-64, AArch64, RISC-V and the other little-endian 64-bit machines agree on. */
const COMMON_LAYOUT = "e-i64:64-i128:128";

/**
 * The layout of a module whose triple does not vouch for it. It notes each question, so that the answers can be checked
 * where the module is compiled: see layout-check.ts. With no layout string, it answers as most machines would.
 */
export class ProvisionalLayout extends DataLayout {
  /** Where the answers come from. */
  readonly source: DataLayout;
  /** By the type or address space that they are about, and then by kind. */
  private readonly asked = new Map<Type | number, Map<string, () => Question>>();

  constructor(text: string) {
    super(text);
    this.source = new DataLayout(text || COMMON_LAYOUT);
  }

  *questions(): Iterable<Question> {
    for (const kinds of this.asked.values()) for (const make of kinds.values()) yield make();
  }

  override pointerBits(addressSpace = 0): number {
    return this.answer(
      addressSpace,
      "pointerBits",
      () => "the width of a pointer",
      (layout) => layout.pointerBits(addressSpace),
    );
  }

  override indexType(addressSpace = 0): IntegerType {
    return this.answer(
      addressSpace,
      "indexType",
      () => "the index type",
      (layout) => layout.indexType(addressSpace),
    );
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
    return this.answer(type, `offsetOf ${index}`, subject, (layout) => layout.offsetOf(type, index));
  }

  private measure(kind: Measure, type: Type): number {
    return this.answer(
      type,
      kind,
      () => `${SUBJECTS[kind]} of ${type}`,
      (layout) => layout[kind](type),
    );
  }

  private answer<T extends number | Type>(
    about: Type | number,
    kind: string,
    subject: () => string,
    ask: (layout: DataLayout) => T,
  ): T {
    const answer = ask(this.source);
    const kinds = this.asked.get(about) ?? new Map<string, () => Question>();
    this.asked.set(
      about,
      kinds.set(kind, () => ({ subject: subject(), ask })),
    );
    return answer;
  }
}
