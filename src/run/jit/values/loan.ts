import type { Machine } from "../machine.ts";
import { type Codec, Mismatch, updated } from "./codecs.ts";
import { bytesOf, isTypedArray } from "./kinds.ts";
import { Survey } from "./survey.ts";

/** The most that a type may be aligned to. A buffer of JavaScript's is aligned to 16 bytes. */
const WIDEST_ALIGNMENT = 64;

/** A piece of JavaScript's memory that the code can reach. */
export interface Lent {
  readonly address: bigint;
  readonly bytes: Uint8Array;
  /** The typed array or object that the caller passed, if the code may hand it back. */
  readonly owner: object | undefined;
  /** On an engine that copies buffers: what the bytes were when JavaScript first ran during the call. */
  original?: Uint8Array;
}

/** The memory that stands for an object. It is kept between calls, so that pointers into it stay good. */
interface Home {
  codec: Codec;
  readonly view: DataView;
  /** The bytes as JavaScript last wrote or read them. */
  known: DataView;
  /** Room for the next `known`. A buffer is slow to make. */
  spare: DataView;
  /** The calls that are using it. A callback or an asynchronous call can make that more than one. */
  borrowers: number;
}

const homes = new WeakMap<object, Home>();
/** The loans whose buffers have been copied in, and not yet out. */
const copiedIn = new Set<Loan>();

/** Copies only the bytes of `source` that differ from `base`, and leaves the others as someone else has made them. */
function copyChanges(source: Uint8Array, base: Uint8Array, destination: Uint8Array): void {
  for (let at = 0; at < source.length; at++) if (source[at] !== base[at]) destination[at] = source[at];
}

/** The JavaScript memory and functions that generated code may use for the length of one call. */
export class Loan {
  readonly #machine: Machine;
  /** A whole buffer is pinned once, so that views which overlap in JavaScript overlap for the code too. */
  readonly #bases = new Map<ArrayBufferLike, bigint>();
  readonly #lent: Lent[] = [];
  /** `#lent` by address, without the pieces that lie inside others. It is made when it is first needed. */
  #sorted: Lent[] | undefined;
  readonly #byAddress = new Map<bigint, Lent>();
  readonly #copies = new Map<object, { readonly home: Home; readonly address: bigint }>();
  #functions: Map<bigint, object> | undefined;
  #innerObjects: Map<bigint, object[]> | undefined;
  #survey: Survey | undefined;
  readonly #unfilled: [object, Home][] = [];
  readonly #releases: (() => void)[] = [];

  constructor(machine: Machine) {
    this.#machine = machine;
  }

  /** Called before JavaScript runs in the middle of a call, and may edit the buffers that the call has copied. */
  static beforeCallback(): void {
    for (const loan of copiedIn) for (const lent of loan.#lent) lent.original ??= lent.bytes.slice();
  }

  /** It must take in all the arguments before any is lent. */
  get survey(): Survey {
    this.#survey ??= new Survey();
    return this.#survey;
  }

  /** The address at which the code will find `view`. Its bytes may be filled in until `enter`. */
  lend(view: ArrayBufferView, owner?: object): bigint {
    const address = this.#baseOf(view.buffer) + BigInt(view.byteOffset);
    const lent = { address, bytes: bytesOf(view), owner };
    this.#lent.push(lent);
    this.#sorted = undefined;
    if (this.#byAddress.get(address)?.owner === undefined) this.#byAddress.set(address, lent);
    return address;
  }

  #baseOf(buffer: ArrayBufferLike): bigint {
    const base = this.#bases.get(buffer) ?? this.#machine.pin(buffer);
    this.#bases.set(buffer, base);
    return base;
  }

  /** Notes a pointer to a JavaScript function, and what ends it. */
  lendFunction(address: bigint, body: object, release?: () => void): void {
    this.#functions ??= new Map();
    this.#functions.set(address, body);
    if (release) this.#releases.push(release);
  }

  /** Whether an object has a place in C's memory for this call, by itself or inside another. */
  isPlaced(object: object): boolean {
    return this.#survey !== undefined && (this.#survey.pointees.has(object) || this.#survey.nestings.has(object));
  }

  /** The address of an object's copy. `wanted` is the type that the pointer leads to, if it has one. */
  addressOf(object: object, wanted: Codec | undefined): bigint {
    const { survey } = this;
    const nesting = survey.nestings.get(object);
    const codec = nesting?.codec ?? survey.pointees.get(object) ?? (wanted as Codec);
    if (survey.isRepeated(object))
      throw new Mismatch("is a member in more than one place, and so has no single address");
    // C often takes a pointer to a struct for one to its first member.
    const isPrefix = wanted !== undefined && wanted.size <= codec.size && !Array.isArray(object);
    if (wanted && wanted.shape !== codec.shape && !isPrefix)
      throw new Mismatch("is also passed as another type in this call");
    if (nesting) return this.addressOf(nesting.outer, undefined) + BigInt(nesting.offset);

    const known = this.#copies.get(object);
    if (known) return known.address;
    const home = this.#homeOf(object, codec);
    const address = this.lend(home.view, object);
    home.borrowers++;
    this.#copies.set(object, { home, address });
    this.#unfilled.push([object, home]);
    return address;
  }

  #homeOf(object: object, codec: Codec): Home {
    const earlier = homes.get(object);
    if (earlier?.codec.shape === codec.shape) {
      // Its function pointers have to come from the module that is called now.
      earlier.codec = codec;
      return earlier;
    }
    const mayBeOverAligned = codec.size % 32 === 0;
    const buffer = new ArrayBuffer(Math.max(codec.size, 1) + (mayBeOverAligned ? WIDEST_ALIGNMENT : 0));
    const copies = new ArrayBuffer(2 * codec.size);
    const gap = mayBeOverAligned ? Number(-this.#baseOf(buffer) & BigInt(WIDEST_ALIGNMENT - 1)) : 0;
    const view = new DataView(buffer, gap, codec.size);
    const [known, spare] = [new DataView(copies, 0, codec.size), new DataView(copies, codec.size)];
    const home = { codec, view, known, spare, borrowers: 0 };
    homes.set(object, home);
    return home;
  }

  /** Writes the objects that have been given addresses, and those that they lead to. */
  fill(): void {
    for (let next = this.#unfilled.pop(); next; next = this.#unfilled.pop()) {
      const [object, home] = next;
      const { known, spare: written, view } = home;
      bytesOf(written).set(bytesOf(known));
      home.codec.write(written, 0, object, this);
      if (home.borrowers === 1) bytesOf(view).set(bytesOf(written));
      else copyChanges(bytesOf(written), bytesOf(known), bytesOf(view));
      [home.known, home.spare] = [written, known];
    }
  }

  /** The lent memory that an address is in, or is just past the end of. */
  lentAt(address: bigint): Lent | undefined {
    const exact = this.#byAddress.get(address);
    if (exact) return exact;
    const sorted = this.#sortedPieces();
    let [low, high] = [0, sorted.length];
    while (low < high) {
      const middle = (low + high) >> 1;
      if (sorted[middle].address <= address) low = middle + 1;
      else high = middle;
    }
    return low > 0 && address <= endOf(sorted[low - 1]) ? sorted[low - 1] : undefined;
  }

  #sortedPieces(): Lent[] {
    if (this.#sorted) return this.#sorted;
    const sorted: Lent[] = [];
    for (const lent of this.#lent.toSorted((a, b) => Number(a.address - b.address))) {
      if (sorted.length === 0 || endOf(lent) > endOf(sorted[sorted.length - 1])) sorted.push(lent);
    }
    this.#sorted = sorted;
    return sorted;
  }

  /** What the caller passed at this address, or else the rest of the memory from there. */
  ownerOf(address: bigint, pointee: Codec | undefined): object | undefined {
    const lent = this.lentAt(address);
    if (lent === undefined) return this.#functions?.get(address);
    const { owner, bytes } = lent;
    const offset = Number(address - lent.address);
    const inner =
      pointee && this.#innerAt(address).find((each) => this.survey.nestings.get(each)?.codec.shape === pointee.shape);
    if (owner && offset === 0 && (Array.isArray(owner) || !inner)) return owner;
    if (inner) return inner;
    const isWhole = isTypedArray(owner) && offset % owner.BYTES_PER_ELEMENT === 0;
    return isWhole ? owner.subarray(offset / owner.BYTES_PER_ELEMENT) : bytes.subarray(offset);
  }

  #innerAt(address: bigint): object[] {
    if (this.#innerObjects === undefined) {
      this.#innerObjects = new Map();
      for (const object of this.#survey?.nestings.keys() ?? []) {
        if (this.survey.isRepeated(object)) continue;
        const at = this.addressOf(object, undefined);
        this.#innerObjects.set(at, [...(this.#innerObjects.get(at) ?? []), object]);
      }
    }
    return this.#innerObjects.get(address) ?? [];
  }

  /** Just before the code runs. */
  enter(): void {
    if (!this.#machine.copiesBuffers) return;
    for (const { address, bytes } of this.#lent) this.#machine.bytes(address, bytes.length).set(bytes);
    copiedIn.add(this);
  }

  /** Just after the code has run: carries its changes back. */
  leave(): void {
    if (copiedIn.delete(this)) {
      for (const { address, bytes, original } of this.#lent) {
        const now = this.#machine.bytes(address, bytes.length);
        if (original) copyChanges(now, original, bytes);
        else bytes.set(now);
      }
    }
    for (const [object, { home }] of this.#copies) {
      const { known: before, spare: after } = home;
      bytesOf(after).set(bytesOf(home.view));
      [home.known, home.spare] = [after, before];
      updated(home.codec, { before, after, loan: this }, 0, object);
    }
  }

  close(): void {
    copiedIn.delete(this);
    for (const { home } of this.#copies.values()) home.borrowers--;
    for (const release of this.#releases.reverse()) release();
    for (const base of this.#bases.values()) this.#machine.unpin(base);
  }
}

const endOf = ({ address, bytes }: Lent) => address + BigInt(bytes.length);
