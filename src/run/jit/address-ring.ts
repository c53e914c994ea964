import { UsageError } from "../../support/errors.ts";
import type { Callback } from "./machine.ts";

/** An address is used again only after this many others, which bounds the memory that they take. */
export const RING_SIZE = 2 ** 20;
const FIRST_BATCH = 64;
const LARGEST_BATCH = 2 ** 14;

/**
 * Gives each callback an address that no recent one had. C code may keep a pointer for longer than it should, and must
 * then get an error, not whichever function came next.
 */
export class AddressRing<Place extends { readonly address: bigint }> {
  readonly #makeBatch: (count: number) => (index: number) => Place;
  readonly #batches: { readonly start: number; readonly placeAt: (index: number) => Place }[] = [];
  /** The positions in the ring that are in use. */
  readonly #active = new Set<number>();
  #size = 0;
  /** How many positions have been handed out or passed over. */
  #turn = 0;

  constructor(makeBatch: (count: number) => (index: number) => Place) {
    this.#makeBatch = makeBatch;
  }

  /** `open` makes a place lead to the callback, and `close` makes it lead to an error. */
  take(open: (place: Place) => void, close: (place: Place) => void): Callback {
    if (this.#active.size === RING_SIZE) throw new UsageError(`At most ${RING_SIZE} callbacks can exist at once.`);
    while (this.#active.has(this.#turn % RING_SIZE)) this.#turn++;
    const turn = this.#turn++;
    const position = turn % RING_SIZE;
    const place = this.#placeAt(position);
    const reopen = () => {
      if (this.#turn - turn > RING_SIZE) return false;
      this.#active.add(position);
      open(place);
      return true;
    };
    const release = () => {
      this.#active.delete(position);
      close(place);
    };
    reopen();
    return { address: place.address, release, reopen };
  }

  #placeAt(position: number): Place {
    while (position >= this.#size) {
      const count = Math.min(Math.max(this.#size, FIRST_BATCH), LARGEST_BATCH);
      this.#batches.push({ start: this.#size, placeAt: this.#makeBatch(count) });
      this.#size += count;
    }
    const batch = this.#batches.findLast(({ start }) => start <= position) ?? this.#batches[0];
    return batch.placeAt(position - batch.start);
  }
}
