// JavaScript functions that are passed as C function pointers.
import { UnsupportedError, UsageError } from "../../support/errors.ts";
import { directCallback, type Signature } from "./calls.ts";
import type { Callback, Machine } from "./machine.ts";
import type { Loan } from "./values/loan.ts";
import type { JsFunction } from "./values/pointer-codec.ts";

/** A generated C function that leads to whichever JavaScript function is using it. */
export interface Thunk {
  address: bigint;
  body: JsFunction | undefined;
}

/** How many thunks are generated for each type that needs them, and so how many can be in use at once. */
export const THUNKS_PER_TYPE = 4;

/** A function's pointer of one type. */
interface Pointer {
  callback: Callback;
  /** How many calls it is lent to. One that is retained has a hold of its own. */
  holders: number;
  isRetained: boolean;
}

export class FunctionPointers {
  /** The thunks of each type that the engines cannot call directly, by the type's key. */
  readonly thunks = new Map<string, Thunk[]>();
  readonly #machine: Machine;
  /** A function keeps its address from call to call, so that C can compare it. */
  readonly #pointers = new WeakMap<JsFunction, Map<string, Pointer>>();
  readonly #retained = new WeakSet<JsFunction>();
  readonly #lasting: Pointer[] = [];

  constructor(machine: Machine) {
    this.#machine = machine;
  }

  retain(body: JsFunction): void {
    this.#retained.add(body);
  }

  /** `key` is the same for types that cross alike, and `direct` is the type's signature if that needs no thunk. */
  lend(key: string, direct: Signature | undefined, body: JsFunction, loan: Loan): bigint {
    const pointers = this.#pointers.get(body) ?? new Map<string, Pointer>();
    this.#pointers.set(body, pointers);
    const known = pointers.get(key);
    const isUsable = known !== undefined && (known.holders > 0 || known.callback.reopen());
    const pointer = isUsable ? known : { callback: this.#make(key, direct, body), holders: 0, isRetained: false };
    pointers.set(key, pointer);
    if (this.#retained.has(body) && !pointer.isRetained) {
      pointer.isRetained = true;
      pointer.holders++;
      this.#lasting.push(pointer);
    }
    pointer.holders++;
    loan.lendFunction(pointer.callback.address, body, () => letGo(pointer));
    return pointer.callback.address;
  }

  #make(key: string, direct: Signature | undefined, body: JsFunction): Callback {
    if (direct) return directCallback(this.#machine, direct, body);
    const thunks = this.thunks.get(key);
    if (!thunks) {
      throw new UnsupportedError(
        "A callback that takes or returns more than scalars must be a parameter or an import.",
      );
    }
    const thunk = thunks.find((candidate) => candidate.body === undefined);
    if (!thunk) {
      throw new UsageError(
        `At most ${THUNKS_PER_TYPE} callbacks of a type that is not all scalars can be in use at once.`,
      );
    }
    // The thunk will serve other functions, so C gets an address that is this function's alone.
    const alias = this.#machine.alias(thunk.address);
    thunk.body = body;
    const release = () => {
      alias.release();
      thunk.body = undefined;
      thunks.push(...thunks.splice(thunks.indexOf(thunk), 1));
    };
    return { address: alias.address, release, reopen: () => false };
  }

  close(): void {
    for (const pointer of this.#lasting.splice(0)) letGo(pointer);
  }
}

function letGo(pointer: Pointer): void {
  if (--pointer.holders === 0) pointer.callback.release();
}
