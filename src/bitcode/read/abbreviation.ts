// The abbreviations that a file defines, in the form that is quickest to follow.

import { ENCODING, type OperandShape } from "../abbreviations.ts";

/** Literal operands take no room in a record, so without a limit a small file could hold endless work. */
export const MAX_ABBREVIATION_LENGTH = 256;

/** How one operand is stored. Literals, fixed fields and short VBRs are read by the same steps, with no branch. */
export class Field {
  /** The number of bits, which is 0 for a literal, and their mask. */
  readonly size: number;
  readonly mask: number;
  /** The bit that says that another chunk follows, or 0. */
  readonly moreBit: number;
  /** A literal's value, or 0. */
  readonly literal: number;
  readonly isChar6: boolean;
  /** The field after it. That of an array's element is itself. */
  readonly next: Field;

  constructor({ encoding, size }: OperandShape, next?: Field) {
    const isLiteral = encoding === ENCODING.literal;
    this.size = isLiteral ? 0 : size;
    this.mask = isLiteral ? 0 : (-1 >>> (32 - size)) | 0;
    this.moreBit = encoding === ENCODING.vbr ? 1 << (size - 1) : 0;
    this.literal = isLiteral ? size : 0;
    this.isChar6 = encoding === ENCODING.char6;
    this.next = next ?? this;
  }
}

/** The operands of a record that has no abbreviation. */
export const IN_FULL = new Field({ encoding: ENCODING.vbr, size: 6 });

export interface Abbreviation {
  /** Undefined if the first operand is the code. */
  readonly code: number | undefined;
  /** The single operands, which an array or a blob may follow. */
  readonly first: Field;
  readonly count: number;
  readonly element: Field | undefined;
  readonly hasBlob: boolean;
}

/** Gives undefined if the shapes make no abbreviation. */
export function abbreviationOf(shapes: readonly OperandShape[]): Abbreviation | undefined {
  const isScalar = ({ encoding }: OperandShape): boolean => encoding !== ENCODING.array && encoding !== ENCODING.blob;
  const element = shapes.at(-2)?.encoding === ENCODING.array ? shapes.at(-1) : undefined;
  const hasBlob = shapes.at(-1)?.encoding === ENCODING.blob;
  const scalars = shapes.slice(0, shapes.length - (element !== undefined ? 2 : hasBlob ? 1 : 0));
  if (scalars.length === 0 || !scalars.every(isScalar)) return undefined;
  if (element !== undefined && (!isScalar(element) || element.encoding === ENCODING.literal)) return undefined;
  const code = scalars[0].encoding === ENCODING.literal ? scalars.shift()?.size : undefined;
  const first = scalars.reduceRight((next, shape) => new Field(shape, next), IN_FULL);
  return { code, first, count: scalars.length, element: element && new Field(element), hasBlob };
}
