// Keeps the list of destructors that runtime/at-exit.ts runs if the code calls `exit`.

import { AT_EXIT, AT_EXIT_IR, EXIT_LIST, HAS_ENDED } from "../runtime/at-exit.ts";
import { callAtExit } from "./c-library.ts";
import type { Dispatcher } from "./dispatcher.ts";
import { allocate, free, POINTER_SIZE, setPointer, viewAt } from "./foreign.ts";
import { letChildrenExit } from "./forks.ts";
import type { Loader } from "./loader.ts";

/** An entry, or the head of the list. Either starts with the address of the entry that follows. */
interface Link {
  readonly address: bigint;
  previous?: Link;
  next?: Link;
}

function join(previous: Link, next: Link | undefined): void {
  previous.next = next;
  if (next) next.previous = previous;
  setPointer(viewAt(previous.address, POINTER_SIZE), 0, next?.address ?? 0n);
}

export class ExitList {
  readonly #head: Link = { address: allocate(POINTER_SIZE) };
  readonly #handler: bigint;
  /** The libraries that were open when the handler was last registered. */
  readonly #libraries = new Set<string>();

  constructor(loader: Loader, dispatcher: Dispatcher) {
    const symbols = new Map([
      [EXIT_LIST, this.#head.address],
      [HAS_ENDED, dispatcher.watchForEnd()],
    ]);
    this.#handler = loader.compileFunction(AT_EXIT_IR, AT_EXIT, (name) => symbols.get(name));
    letChildrenExit(loader);
    callAtExit(this.#handler);
  }

  /** Has `exit` call a module's destructors, before those of earlier modules, until the result is called. */
  add(destructors: readonly bigint[], libraries: readonly string[]): () => void {
    // `exit` calls the latest handler first, and a module must end before the static objects of its libraries do.
    if (libraries.some((name) => !this.#libraries.has(name))) callAtExit(this.#handler);
    for (const name of libraries) this.#libraries.add(name);

    // `exit` may be reading the entry while a worker's own memory is being freed.
    const size = (destructors.length + 2) * POINTER_SIZE;
    const entry: Link = { address: allocate(size) };
    const view = viewAt(entry.address, size);
    for (const [index, address] of destructors.entries()) setPointer(view, (index + 1) * POINTER_SIZE, address);
    join(entry, this.#head.next);
    join(this.#head, entry);
    return () => {
      join(entry.previous as Link, entry.next);
      free(entry.address);
    };
  }
}
