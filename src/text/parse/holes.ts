// What a template interpolates. Strings and whole numbers become text. Any other value stays the object that it is, and
// the text has a hole such as `${2}` in its place.

import { describeArgument } from "../../ir/arguments.ts";
import { toConstant } from "../../ir/constants.ts";
import { MetadataNode } from "../../ir/metadata.ts";
import { type Type, TypeBase } from "../../ir/types.ts";
import { Constant, Value } from "../../ir/value.ts";
import { encodeText } from "../../support/text.ts";
import type { Parser } from "./parser.ts";

export type Interpolated = Value | Type | MetadataNode | string | number | bigint | boolean;

export class Holes {
  readonly bytes: Uint8Array;
  readonly values: readonly Interpolated[];
  /** Where each hole that the lexer has not met yet starts. */
  private readonly unmet = new Map<number, number>();
  /** Where the numbers that became text start. Unlike a literal, such a number can be a float. */
  private readonly numberOffsets = new Set<number>();

  /** `texts` has one item more than `values`, which stand between them. */
  constructor(texts: readonly string[], values: readonly Interpolated[]) {
    this.values = values;
    let text = texts[0];
    let offset = byteLength(text);
    for (const [index, value] of values.entries()) {
      const isWhole = typeof value === "bigint" || (Number.isSafeInteger(value) && !Object.is(value, -0));
      const isText = isWhole || typeof value === "string" || typeof value === "boolean";
      if (isWhole) this.numberOffsets.add(offset);
      if (!isText) this.unmet.set(index, offset);
      const added = (isText ? String(value) : `\${${index}}`) + texts[index + 1];
      text += added;
      offset += byteLength(added);
    }
    this.bytes = encodeText(text);
  }

  /** Notes that the lexer has met a hole, and gives whether there is such a one. */
  meet(index: number): boolean {
    this.unmet.delete(index);
    return index < this.values.length;
  }

  isNumberAt(offset: number): boolean {
    return this.numberOffsets.has(offset);
  }

  /** Refuses a hole between quotes, which would otherwise be taken for its own spelling. */
  checkAllMet(p: Parser): void {
    for (const offset of this.unmet.values()) {
      const line = new TextDecoder().decode(this.bytes.subarray(this.bytes.lastIndexOf(0x0a, offset) + 1, offset));
      const isComment = /^([^";]|"[^"]*")*(;|\/\*)/.test(line);
      if (!isComment) p.fail("only a string or a whole number can be interpolated into a name or a string", offset);
    }
  }
}

function byteLength(text: string): number {
  return /[^\0-\x7f]/.test(text) ? encodeText(text).length : text.length;
}

/** What the current token, a hole, holds. */
export function holeAt(p: Parser): Interpolated {
  return (p.holes as Holes).values[p.number];
}

function failHole(p: Parser, wanted: string): never {
  return p.fail(`expected ${wanted}, but ${p.tokenText()} is ${describeArgument(holeAt(p))}`);
}

/** Takes a hole that holds a type. One that holds a value gives its type and stays, so a value needs no type before it. */
export function parseTypeHole(p: Parser): Type {
  const held = holeAt(p);
  if (held instanceof Value) return held.type;
  if (!(held instanceof TypeBase)) failHole(p, "a type");
  p.next();
  return held;
}

/** Takes a hole that holds a value of a type, or a number to make one of. */
export function parseValueHole(p: Parser, type: Type, mustBeConstant: boolean): Value {
  const held = holeAt(p);
  const value = typeof held === "number" ? p.checked(p.start, () => toConstant(type, held, "the operand")) : held;
  if (!(value instanceof (mustBeConstant ? Constant : Value))) failHole(p, mustBeConstant ? "a constant" : "a value");
  if (value.type !== type) p.fail(`${p.tokenText()} has type ${value.type}, but ${type} is expected here`);
  p.next();
  return value;
}

export function parseNodeHole(p: Parser): MetadataNode {
  const held = holeAt(p);
  if (!(held instanceof MetadataNode)) failHole(p, "a metadata node");
  p.next();
  return held;
}

export function isNodeHole(p: Parser): boolean {
  return p.token === "<hole>" && holeAt(p) instanceof MetadataNode;
}
