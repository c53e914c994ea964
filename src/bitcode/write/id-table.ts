import { encodeText } from "../../support/text.ts";

/** Numbers things from 0, in the order in which they are first asked for. */
export class IdTable<T> {
  readonly items: T[] = [];
  private readonly ids = new Map<T, number>();

  constructor(first: readonly T[] = []) {
    for (const item of first) this.id(item);
  }

  id(item: T): number {
    let id = this.ids.get(item);
    if (id === undefined) {
      id = this.items.push(item) - 1;
      this.ids.set(item, id);
    }
    return id;
  }

  /** The number + 1, or 0 for nothing. */
  optionalId(item: T | undefined): number {
    return item === undefined ? 0 : this.id(item) + 1;
  }
}

const NOT_ASCII = /[\u0080-\uffff]/;

/** How many bytes a name or string stands for. */
export function byteLength(text: string): number {
  return NOT_ASCII.test(text) ? encodeText(text).length : text.length;
}
