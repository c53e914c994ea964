import type { AttributeInfo } from "../../ir/attribute-table.ts";
import type { OpcodeInfo } from "../../ir/opcodes.ts";
import type { Type } from "../../ir/types.ts";
import type { Value } from "../../ir/value.ts";
import { mixHash } from "../../support/checksum.ts";
import { decodeText } from "../../support/text.ts";
import type { NodePlan } from "./node.ts";

/**
 * One spelling in a file: a keyword, a name or a string. Each is decoded once, and carries what it stands for, so that
 * the parser looks nothing up by string.
 */
export class Word {
  readonly text: string;
  /** The same text as a string that the engine has interned, which compares with a literal by address. */
  key: string | null = null;
  /** The type that it means as a keyword, or null for none; undefined until asked. */
  type: Type | null | undefined = undefined;
  /** The instruction that it has been met as. */
  opcode: OpcodeInfo | null = null;
  /** The attribute that it names, or null for none; undefined until asked. */
  attribute: AttributeInfo | null | undefined = undefined;
  /** The kind of node that it has been met as. */
  plan: NodePlan | null = null;
  /** What `%word` means in the current function. */
  local: Value | null = null;
  /** What `@word` means. */
  global: Value | null = null;
  /** The constant that it last stood for, as a floating-point literal. */
  float: Value | null = null;
  /** Where its bytes are. */
  readonly start: number;
  readonly length: number;

  constructor(text: string, start: number, length: number) {
    this.text = text;
    this.start = start;
    this.length = length;
  }

  get keyword(): string {
    this.key ??= Object.keys({ [this.text]: true })[0];
    return this.key;
  }
}

const INITIAL_SLOTS = 1 << 10;

/** Interns stretches of a file's bytes in an open-addressed hash table. */
export class WordTable {
  /** Where each hash starts. It is random, so that no file can be made to collide. */
  readonly seed = (Math.random() * 2 ** 30) | 0;
  private readonly bytes: Uint8Array;
  private readonly view: DataView;
  private readonly words: Word[] = [];
  /** Pairs of a hash and one more than an index in `words`. */
  private slots = new Int32Array(INITIAL_SLOTS / 2);
  private readonly respelled = new Map<string, Word>();

  constructor(bytes: Uint8Array) {
    this.bytes = bytes;
    this.view = new DataView(bytes.buffer, bytes.byteOffset, bytes.length);
    // Growing once now keeps V8 from taking `slots` for a constant, and undoing the lexer's code at the next time.
    this.grow();
  }

  hash(start: number, end: number): number {
    let hash = this.seed;
    for (let at = start; at < end; at++) hash = mixHash(hash, this.bytes[at]);
    return hash;
  }

  find(start: number, end: number, hash: number): Word {
    const { bytes, view, slots } = this;
    const length = end - start;
    const mask = slots.length - 2;
    for (let slot = (hash ^ (hash >> 15)) & mask; ; slot = (slot + 2) & mask) {
      const entry = slots[slot + 1];
      if (entry === 0) return this.add(start, end, hash, slot);
      if (slots[slot] !== hash) continue;
      const word = this.words[entry - 1];
      if (word.length !== length) continue;
      const known = word.start;
      let same = 0;
      // Mangled names run to hundreds of bytes, so they are compared four at a time.
      while (same + 4 <= length && view.getInt32(known + same, true) === view.getInt32(start + same, true)) same += 4;
      while (same < length && bytes[known + same] === bytes[start + same]) same++;
      if (same === length) return word;
    }
  }

  /** The word for bytes that were written with escapes, and so do not stand in the file as they are. */
  findUnescaped(plain: Uint8Array): Word {
    const text = decodeText(plain);
    let word = this.respelled.get(text);
    if (word !== undefined) return word;
    const hash = plain.reduce(mixHash, this.seed);
    const mask = this.slots.length - 2;
    for (let slot = (hash ^ (hash >> 15)) & mask; this.slots[slot + 1] !== 0; slot = (slot + 2) & mask) {
      const candidate = this.words[this.slots[slot + 1] - 1];
      if (this.slots[slot] === hash && candidate.text === text) return candidate;
    }
    word = new Word(text, 0, -1);
    this.respelled.set(text, word);
    return word;
  }

  private add(start: number, end: number, hash: number, slot: number): Word {
    const text = decodeText(this.bytes, start, end);
    const respelled = this.respelled.size > 0 ? this.respelled.get(text) : undefined;
    if (respelled !== undefined) return respelled;
    const word = new Word(text, start, end - start);
    this.slots[slot] = hash;
    this.slots[slot + 1] = this.words.push(word);
    if (this.words.length * 4 > this.slots.length) this.grow();
    return word;
  }

  private grow(): void {
    const old = this.slots;
    const slots = new Int32Array(old.length * 4);
    const mask = slots.length - 2;
    for (let from = 0; from < old.length; from += 2) {
      if (old[from + 1] === 0) continue;
      const hash = old[from];
      let slot = (hash ^ (hash >> 15)) & mask;
      while (slots[slot + 1] !== 0) slot = (slot + 2) & mask;
      slots[slot] = hash;
      slots[slot + 1] = old[from + 1];
    }
    this.slots = slots;
  }
}
