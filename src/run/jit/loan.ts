import type { Machine } from "./machine.ts";

interface Lent {
  readonly address: bigint;
  readonly bytes: Uint8Array;
  /** The typed array or object that the caller passed, if the code may hand it back. */
  readonly owner: object | undefined;
}

/** The JavaScript memory and functions that generated code may use for the length of one call. */
export class Loan {
  readonly #machine: Machine;
  /** A whole buffer is pinned once, so that views which overlap in JavaScript overlap for the code too. */
  readonly #bases = new Map<ArrayBufferLike, bigint>();
  readonly #lent: Lent[] = [];
  readonly #byOwner = new Map<object, bigint>();
  readonly #byAddress = new Map<bigint, object>();
  readonly #fills: (() => void)[] = [];
  readonly #updates: (() => void)[] = [];
  readonly #releases: (() => void)[] = [];

  constructor(machine: Machine) {
    this.#machine = machine;
  }

  /** The address at which the code will find `view`. Its bytes may be filled in until `enter`. */
  lend(view: ArrayBufferView, owner?: object): bigint {
    let base = this.#bases.get(view.buffer);
    if (base === undefined) {
      base = this.#machine.pin(view.buffer);
      this.#bases.set(view.buffer, base);
    }
    const address = base + BigInt(view.byteOffset);
    this.#lent.push({ address, bytes: new Uint8Array(view.buffer, view.byteOffset, view.byteLength), owner });
    if (owner) {
      this.#byOwner.set(owner, address);
      this.#byAddress.set(address, owner);
    }
    return address;
  }

  addressOf(owner: object): bigint | undefined {
    return this.#byOwner.get(owner);
  }

  /** What the caller passed at this address, or the rest of a typed array from there. */
  ownerOf(address: bigint): object | undefined {
    const exact = this.#byAddress.get(address);
    if (exact) return exact;
    for (const { address: start, bytes, owner } of this.#lent) {
      if (address < start || address > start + BigInt(bytes.length) || !owner) continue;
      const offset = Number(address - start);
      if (isTypedArray(owner) && offset % owner.BYTES_PER_ELEMENT === 0) {
        return owner.subarray(offset / owner.BYTES_PER_ELEMENT);
      }
      return bytes.subarray(offset);
    }
    return undefined;
  }

  /** Queues the copying of an object into lent memory. A queue, not recursion, since a linked list may be long. */
  beforeCall(fill: () => void): void {
    this.#fills.push(fill);
  }

  /** Does the queued copies, and those that they queue. */
  fill(): void {
    for (let next = this.#fills.pop(); next; next = this.#fills.pop()) next();
  }

  /** Has `update` run after the call, to carry the code's changes to a JavaScript object. */
  afterCall(update: () => void): void {
    this.#updates.push(update);
  }

  onClose(release: () => void): void {
    this.#releases.push(release);
  }

  /** Just before the code runs. */
  enter(): void {
    if (!this.#machine.copiesBuffers) return;
    for (const { address, bytes } of this.#lent) this.#machine.bytes(address, bytes.length).set(bytes);
  }

  /** Just after the code has run. */
  leave(): void {
    if (this.#machine.copiesBuffers) {
      for (const { address, bytes } of this.#lent) bytes.set(this.#machine.bytes(address, bytes.length));
    }
    for (const update of this.#updates) update();
  }

  close(): void {
    for (const release of this.#releases.reverse()) release();
    for (const base of this.#bases.values()) this.#machine.unpin(base);
  }
}

export function isTypedArray(value: unknown): value is Uint8Array {
  return ArrayBuffer.isView(value) && !(value instanceof DataView);
}
