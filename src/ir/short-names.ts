import { isNameCharacter } from "../support/byte-writer.ts";

/** The room that each name has, which is two doubles: see `Literal`. */
export const SHORT_NAME_BYTES = 16;
const FIRST_CAPACITY = 128;
/** The tables shrink again after a function with more names than this. */
const KEPT_CAPACITY = 4096;

/** What becomes of a name that is given to `ShortNames.claim`. */
export const CLAIMED = 0;
export const TAKEN = 1;
export const NOT_SHORT = 2;

/**
 * A set of the names that are short and need no quotes, as nearly all are. It allocates nothing, which a Set for each
 * function would, and it keeps their bytes, which writers copy far sooner than they read a string.
 */
export class ShortNames {
  /** How many entries are in use. */
  count = 0;
  /** By entry: the length, which is 0 until a name is claimed for it, and the bytes, padded with zeros. */
  lengths = new Uint8Array(FIRST_CAPACITY);
  bytes = new Uint8Array(FIRST_CAPACITY * SHORT_NAME_BYTES);
  words = new Float64Array(this.bytes.buffer);
  private hashes = new Int32Array(FIRST_CAPACITY);
  /** An open-addressed table of `base` + entry. Raising `base` empties it. */
  private places = new Int32Array(FIRST_CAPACITY * 4);
  private base = 1;

  clear(): void {
    this.base += this.count;
    this.count = 0;
    if (this.lengths.length > KEPT_CAPACITY || this.base > 2 ** 29) this.resize(FIRST_CAPACITY);
  }

  /** Makes an entry with no name yet, and gives its number. */
  addEntry(): number {
    if (this.count === this.lengths.length) this.resize(this.count * 4);
    this.lengths[this.count] = 0;
    return this.count++;
  }

  /** Gives an entry a name, unless another has it. */
  claim(entry: number, name: string): number {
    const { length } = name;
    if (length > SHORT_NAME_BYTES) return NOT_SHORT;
    const { bytes, words } = this;
    words[2 * entry] = words[2 * entry + 1] = 0;
    let hash = 0;
    for (let index = 0; index < length; index++) {
      const code = name.charCodeAt(index);
      if (!isNameCharacter(code, index)) return NOT_SHORT;
      bytes[entry * SHORT_NAME_BYTES + index] = code;
      hash = Math.imul(hash ^ code, 0x9e3779b1);
    }
    this.hashes[entry] = hash;
    if (!this.place(entry, hash)) return TAKEN;
    this.lengths[entry] = length;
    return CLAIMED;
  }

  private place(entry: number, hash: number): boolean {
    const { places, base } = this;
    const mask = places.length - 1;
    let at = hash >>> Math.clz32(mask);
    for (; places[at] >= base; at = (at + 1) & mask) {
      const other = places[at] - base;
      if (this.hashes[other] === hash && this.areSame(entry, other)) return false;
    }
    places[at] = base + entry;
    return true;
  }

  private areSame(entry: number, other: number): boolean {
    const { words } = this;
    return words[2 * entry] === words[2 * other] && words[2 * entry + 1] === words[2 * other + 1];
  }

  private resize(capacity: number): void {
    const { count, lengths, bytes, hashes } = this;
    this.lengths = new Uint8Array(capacity);
    this.bytes = new Uint8Array(capacity * SHORT_NAME_BYTES);
    this.words = new Float64Array(this.bytes.buffer);
    this.hashes = new Int32Array(capacity);
    this.places = new Int32Array(capacity * 4);
    this.base = 1;
    this.lengths.set(lengths.subarray(0, count));
    this.bytes.set(bytes.subarray(0, count * SHORT_NAME_BYTES));
    this.hashes.set(hashes.subarray(0, count));
    for (let entry = 0; entry < count; entry++) if (lengths[entry] > 0) this.place(entry, hashes[entry]);
  }
}
