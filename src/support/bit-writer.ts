import { listOf } from "./lists.ts";

/** Chunks start small for a small output, and double up to this many words. */
const MAX_CHUNK = 1 << 16;

/** Writes fields of any number of bits, lowest bit first, into chunks of 32-bit words. No chunk is ever copied. */
export class BitWriter {
  /** The chunks before `words`, cut to what is in use, and how many words they hold. */
  private readonly earlier: Int32Array[] = listOf();
  private earlierCount = 0;
  private words: Int32Array = new Int32Array(1 << 6);
  private count = 0;
  private pending = 0;
  private pendingBits = 0;

  /** How many whole words are written. */
  get wordCount(): number {
    return this.earlierCount + this.count;
  }

  /** Writes `value`, which must fit in `width` bits, up to 32. */
  fixed(value: number, width: number): void {
    const used = this.pendingBits;
    const word = this.pending | (value << used);
    if (used + width < 32) {
      this.pending = word;
      this.pendingBits = used + width;
      return;
    }
    if (this.count === this.words.length) this.startChunk(1);
    this.words[this.count++] = word;
    this.pending = used === 0 ? 0 : (value >>> (32 - used)) | 0;
    this.pendingBits = used + width - 32;
  }

  /** Writes the 32 bits of `value` in chunks of `width` bits, the top bit of each saying that another follows. */
  vbr(value: number, width: number): void {
    const more = 1 << (width - 1);
    let rest = value;
    do {
      const chunk = rest & (more - 1);
      rest = (rest >>> (width - 1)) | 0;
      this.fixed(rest === 0 ? chunk : chunk | more, width);
    } while (rest !== 0);
  }

  /** As `vbr`, for a 64-bit value in two halves. */
  wideVbr(lowHalf: number, highHalf: number, width: number): void {
    const more = 1 << (width - 1);
    let low = lowHalf;
    for (let high = highHalf; high !== 0; high >>>= width - 1) {
      this.fixed((low & (more - 1)) | more, width);
      low = (low >>> (width - 1)) | (high << (33 - width));
    }
    this.vbr(low, width);
  }

  /** Pads with zeros to a whole word. */
  align(): void {
    if (this.pendingBits > 0) this.fixed(0, 32 - this.pendingBits);
  }

  /** Writes bytes from the next whole word on, and pads them to a whole word. */
  alignedBytes(bytes: Uint8Array): void {
    this.align();
    const count = Math.ceil(bytes.length / 4);
    if (this.count + count > this.words.length) this.startChunk(count);
    new Uint8Array(this.words.buffer).set(bytes, this.count * 4);
    this.count += count;
  }

  /** Overwrites a word that is already written. */
  patchWord(index: number, value: number): void {
    let chunk = this.words;
    let start = this.earlierCount;
    for (let at = this.earlier.length - 1; index < start; at--) {
      chunk = this.earlier[at];
      start -= chunk.length;
    }
    chunk[index - start] = value;
  }

  /** Views of all that is written, in order, padded to a whole word. */
  finish(): Uint8Array[] {
    this.align();
    const chunks = [...this.earlier, this.words.subarray(0, this.count)];
    return chunks.map(({ buffer, byteLength }) => new Uint8Array(buffer, 0, byteLength));
  }

  private startChunk(leastWords: number): void {
    const { words, count } = this;
    this.earlier.push(words.subarray(0, count));
    this.earlierCount += count;
    this.words = new Int32Array(Math.max(leastWords, Math.min(2 * words.length, MAX_CHUNK)));
    this.count = 0;
  }
}
