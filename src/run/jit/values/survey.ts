// Finds which of a call's objects lie inside others. `f(line, line.start)` has to give C a pointer into the line.
import type { Codec } from "./codecs.ts";

/** Where an object lies, as a member or an element of another. */
export interface Nesting {
  readonly codec: Codec;
  readonly outer: object;
  readonly offset: number;
}

export class Survey {
  /** The objects that pointers lead to. */
  readonly pointees = new Map<object, Codec>();
  readonly nestings = new Map<object, Nesting>();
  /** The objects that are members in more than one place. */
  readonly #repeated = new Set<object>();
  readonly #seen = new Set<object>();
  /** A queue, not recursion, since a linked list may be long. */
  readonly #pending: [object, Codec][] = [];

  /** Takes in an argument, and all that it leads to. */
  add(codec: Codec, value: unknown): void {
    codec.survey?.(value, this, false);
    for (let next = this.#pending.pop(); next; next = this.#pending.pop()) next[1].survey?.(next[0], this, true);
  }

  addPointee(object: object, codec: Codec): void {
    const known = this.pointees.get(object);
    if (known === undefined || known.size < codec.size) this.pointees.set(object, codec);
    if (known !== undefined && known.size < codec.size) this.#seen.delete(object);
    this.#visit(object, codec);
  }

  addInner(object: object, codec: Codec, outer: object, offset: number): void {
    const known = this.nestings.get(object);
    if (known?.outer === outer && known.offset === offset) return;
    // An object that holds itself is not of its type, and is refused when it is written.
    if (known || this.#contains(object, outer)) this.#repeated.add(object);
    else this.nestings.set(object, { codec, outer, offset });
    this.#visit(object, codec);
  }

  /** Whether an object stands for more than one piece of memory, so that changing it would change them all. */
  isRepeated(object: object): boolean {
    if (this.#repeated.size === 0) return false;
    for (let each: object | undefined = object; each; each = this.nestings.get(each)?.outer) {
      if (this.#repeated.has(each)) return true;
    }
    return false;
  }

  #contains(outer: object, inner: object): boolean {
    for (let each: object | undefined = inner; each; each = this.nestings.get(each)?.outer)
      if (each === outer) return true;
    return false;
  }

  #visit(object: object, codec: Codec): void {
    if (this.#seen.has(object)) return;
    this.#seen.add(object);
    this.#pending.push([object, codec]);
  }
}
