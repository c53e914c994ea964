// JavaScript functions that are passed as C function pointers.
import type { CFunctionType } from "../../c/types.ts";
import { UnsupportedError, UsageError } from "../../support/errors.ts";
import { directCallback, type Signature } from "./calls.ts";
import { Loan } from "./loan.ts";
import type { Machine } from "./machine.ts";
import type { JsFunction } from "./pointer-codec.ts";

/** A generated C function that leads to whichever JavaScript function is using it. */
export interface Thunk {
  address: bigint;
  body: JsFunction | undefined;
}

/** How many thunks are generated for each type that needs them, and so how many can be in use at once. */
export const THUNKS_PER_TYPE = 4;

export class FunctionPointers {
  /** The thunks of each type that the engines cannot call directly. */
  readonly thunks = new Map<CFunctionType, Thunk[]>();
  readonly #machine: Machine;
  readonly #lasting: Loan;
  readonly #retained = new Map<JsFunction, Map<CFunctionType, bigint>>();

  constructor(machine: Machine) {
    this.#machine = machine;
    this.#lasting = new Loan(machine);
  }

  retain(body: JsFunction): void {
    if (!this.#retained.has(body)) this.#retained.set(body, new Map());
  }

  /** `direct` is the type's signature if that needs no thunk. */
  lend(type: CFunctionType, direct: Signature | undefined, body: JsFunction, loan: Loan): bigint {
    const kept = this.#retained.get(body);
    const address = kept?.get(type) ?? this.#make(type, direct, body, kept ? this.#lasting : loan);
    kept?.set(type, address);
    return address;
  }

  #make(type: CFunctionType, direct: Signature | undefined, body: JsFunction, loan: Loan): bigint {
    if (direct) {
      const { address, release } = directCallback(this.#machine, direct, body);
      loan.onClose(release);
      return address;
    }
    const thunks = this.thunks.get(type);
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
    thunk.body = body;
    loan.onClose(() => {
      thunk.body = undefined;
    });
    return thunk.address;
  }

  close(): void {
    this.#lasting.close();
  }
}
