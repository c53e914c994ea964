/** Reads fields of any number of bits, lowest bit first. Past the end it reads zeros, so callers check `word`. */
export class BitReader {
  /** The index of the 32-bit word that is read next. */
  protected word = 0;
  /** How many bits of that word are already read. */
  protected bit = 0;
  /** The upper half of the last value that `vbr` read, if it had one. Callers clear it. */
  protected overflow = 0;
  protected readonly words: Int32Array;

  constructor(bytes: Uint8Array) {
    const count = Math.ceil(bytes.length / 4);
    const isAligned = bytes.byteOffset % 4 === 0 && bytes.length % 4 === 0;
    this.words = isAligned ? new Int32Array(bytes.buffer, bytes.byteOffset, count) : new Int32Array(count);
    if (!isAligned) new Uint8Array(this.words.buffer).set(bytes);
  }

  /** How many bits are read. */
  get position(): number {
    return this.word * 32 + this.bit;
  }

  /** Reads from 1 to 32 bits. The result is negative if the 32nd is set. */
  fixed(width: number): number {
    const { words, word, bit } = this;
    let value = words[word] >> bit;
    const end = bit + width;
    if (end > 32) value = (value & (-1 >>> bit)) | (words[word + 1] << (32 - bit));
    this.word = word + (end >> 5);
    this.bit = end & 31;
    return value & (-1 >>> (32 - width));
  }

  /** Reads chunks of `width` bits, the top bit of each saying that another follows. Gives the low 32 bits. */
  vbr(width: number): number {
    const chunk = this.fixed(width);
    return chunk >>> (width - 1) === 0 ? chunk : this.longVbr(chunk, width);
  }

  /** The rest of `vbr`, after a first chunk that is not the last. */
  protected longVbr(first: number, width: number): number {
    const step = width - 1;
    const mask = ~(-1 << step);
    let value = first & mask;
    for (let shift = step; shift < 64; shift += step) {
      const chunk = this.fixed(width);
      const part = chunk & mask;
      if (shift >= 32) this.overflow |= part << (shift - 32);
      else {
        value |= part << shift;
        if (shift + step > 32) this.overflow |= part >>> (32 - shift);
      }
      if (chunk === part) break;
    }
    return value;
  }

  /** Skips to a whole word. */
  align(): void {
    if (this.bit > 0) this.word++;
    this.bit = 0;
  }

  /** A view of `length` bytes from the current word on, which are skipped with their padding. */
  protected alignedBytes(length: number): Uint8Array {
    const bytes = new Uint8Array(this.words.buffer, this.words.byteOffset + this.word * 4, length);
    this.word += Math.ceil(length / 4);
    return bytes;
  }
}
