// JavaScript's side of the mailbox: callbacks, from whichever thread, and calls that run on threads of their own.
import { IrsmithError, UnsupportedError, UsageError } from "../../../support/errors.ts";
import { ToolError } from "../../errors.ts";
import { loadKoffi } from "../../native/koffi.ts";
import { AddressRing } from "../address-ring.ts";
import {
  type Callback,
  type Raw,
  type RawFunction,
  type RawSignature,
  type Scalar,
  staleCallback,
} from "../machine.ts";
import { ENTRY, gateIR, stubCodeOf, stubsIR, threadEntryIR } from "../runtime/gates.ts";
import {
  CELLS,
  FRAME_SIZE,
  MAILBOX_SYMBOLS,
  mailboxIR,
  PATIENCE_SECONDS,
  SHARED,
  SLOT_SIZE,
} from "../runtime/mailbox.ts";
import {
  allocate,
  functionAt,
  getPointer,
  PROCEDURE,
  pointers,
  pointerTo,
  setPointer,
  TAKES_POINTER,
  viewAt,
} from "./foreign.ts";
import type { Loader } from "./loader.ts";

const { busy: BUSY, attention: ATTENTION, refused: REFUSED, closed: CLOSED } = CELLS;
/** More asynchronous calls than this wait for one to end. */
const MOST_THREADS = 256;
/** How many strings and buffers are kept that callbacks have returned to one thread, outside any asynchronous call. */
const KEPT_RESULTS = 1024;

type SlotAccess = [get: (view: DataView, at: number) => Raw, set: (view: DataView, at: number, value: Raw) => void];

/** A narrow integer is read with stray high bits, as `Raw` allows. */
function accessTo(scalar: Scalar): SlotAccess {
  if (scalar === "pointer") return [getPointer, (view, at, value) => setPointer(view, at, BigInt(value))];
  if (scalar === "float")
    return [(view, at) => view.getFloat32(at, true), (view, at, value) => view.setFloat32(at, Number(value), true)];
  if (scalar === "double")
    return [(view, at) => view.getFloat64(at, true), (view, at, value) => view.setFloat64(at, Number(value), true)];
  if (scalar.endsWith("64"))
    return [(view, at) => view.getBigInt64(at, true), (view, at, value) => view.setBigInt64(at, BigInt(value), true)];
  return [(view, at) => view.getInt32(at, true), (view, at, value) => view.setInt32(at, Number(value), true)];
}

interface Stub {
  readonly address: bigint;
  /** The address of the pointer that it jumps through, by which its callback is known. */
  readonly cell: bigint;
  jumpTo(target: bigint): void;
}

/** An error, boxed since anything can be thrown. */
type Failure = { readonly error: unknown };

interface AsyncCall {
  failure?: Failure;
  /** What to do at its end for the results of its callbacks. */
  readonly releases: (() => void)[];
  finish(): void;
}

function blockedError(): UsageError {
  return new UsageError(
    `Another thread called a JavaScript function while a synchronous call held JavaScript's thread for more than ` +
      `${PATIENCE_SECONDS} seconds, so it got zero in place of a result. Make that call through \`async\`, as in ` +
      "await compiled.async.f().",
  );
}

/** Calls the function that `irsmith.open` throws, and gives its status. */
function openWaker(open: RawFunction): unknown {
  try {
    return open(loadKoffi().address(loadKoffi().node.env));
  } catch (opener) {
    if (typeof opener !== "function") throw opener;
    return opener();
  }
}

export class Dispatcher {
  readonly #loader: Loader;
  readonly #sharedAt = allocate(SHARED.size);
  readonly #shared = viewAt(this.#sharedAt, SHARED.size);
  readonly #cells = new Int32Array(this.#shared.buffer);
  readonly #stubs = new AddressRing<Stub>((count) => this.#makeStubs(count));
  /** What each active callback does, by its cell. */
  readonly #handlers = new Map<bigint, () => void>();
  /** The generated functions, by what they are for. */
  readonly #entries = new Map<string, bigint>();
  /** The asynchronous calls that are running, by their threads, and those that are waiting to start. */
  readonly #running = new Map<bigint, AsyncCall>();
  readonly #waiting: (() => void)[] = [];
  readonly #keptResults = new Map<bigint, (() => void)[]>();
  readonly #warned = new Set<bigint>();
  #mailbox: { addresses: ReadonlyMap<string, bigint>; serve: RawFunction; spawn: RawFunction } | undefined;
  /** What a callback threw, on its way out of the innermost synchronous call. */
  #failure: Failure | undefined;
  /** The thread that the current callback came from, or 0 for this one. */
  #caller = 0n;
  #keepAlive: ReturnType<typeof setInterval> | undefined;

  constructor(loader: Loader) {
    this.#loader = loader;
  }

  /** The code at an address as a function, which may lead to callbacks. */
  bind(address: bigint, signature: RawSignature): RawFunction {
    const call = functionAt(address, signature);
    const cells = this.#cells;
    return (...args) => {
      let result: Raw;
      cells[BUSY]++;
      try {
        result = call(...args);
      } finally {
        cells[BUSY]--;
      }
      if (cells[ATTENTION] !== 0) this.#attend();
      return result;
    };
  }

  /** Does what came up during a synchronous call. A loop of such calls would otherwise keep other threads waiting. */
  #attend(): void {
    this.#cells[ATTENTION] = 0;
    const refusal = this.#takeRefusal();
    const failure = this.#failure ?? refusal;
    this.#failure = undefined;
    this.#mailbox?.serve();
    if (failure) throw failure.error;
  }

  /** It is not known which thread gave up, so any call that is running may have been given a zero. */
  #takeRefusal(): Failure | undefined {
    if (Atomics.exchange(this.#cells, REFUSED, 0) === 0) return undefined;
    const failure = { error: blockedError() };
    for (const call of this.#running.values()) call.failure ??= failure;
    return failure;
  }

  callback(body: RawFunction, signature: RawSignature): Callback {
    const shared = this.#shared;
    const getters = signature.params.map((scalar) => accessTo(scalar)[0]);
    const setResult = signature.returns === "void" ? undefined : accessTo(signature.returns)[1];
    return this.#open(this.#gateFor(signature), () => {
      const result = body(...getters.map((get, index) => get(shared, SHARED.frame + (index + 1) * SLOT_SIZE)));
      setResult?.(shared, SHARED.frame, result);
    });
  }

  alias(address: bigint): Callback {
    return this.#open(address, undefined);
  }

  /** A stub that jumps to `target`. Once it is released, it leads to a gate that finds no handler. */
  #open(target: bigint, handler: (() => void) | undefined): Callback {
    const afterwards = handler ? target : this.#gateFor(PROCEDURE);
    return this.#stubs.take(
      ({ cell, jumpTo }) => {
        if (handler) this.#handlers.set(cell, handler);
        jumpTo(target);
      },
      ({ cell, jumpTo }) => {
        this.#handlers.delete(cell);
        jumpTo(afterwards);
      },
    );
  }

  whenResultExpires(release: () => void): void {
    const thread = this.#caller;
    if (thread === 0n) {
      queueMicrotask(release);
    } else if (this.#running.has(thread)) {
      this.#running.get(thread)?.releases.push(release);
    } else {
      const kept = this.#keptResults.get(thread) ?? [];
      this.#keptResults.set(thread, kept);
      if (kept.push(release) > KEPT_RESULTS) kept.shift()?.();
    }
  }

  /** Runs the callback that the shared memory describes. */
  #dispatch(): void {
    const cell = getPointer(this.#shared, SHARED.callback);
    const thread = getPointer(this.#shared, SHARED.thread);
    const call = this.#running.get(thread);
    if (cell === 0n) {
      call?.finish();
      return;
    }
    // After an error, no more JavaScript runs in the call that is going to throw it.
    if (thread === 0n ? this.#failure : call?.failure) return;
    const outerCaller = this.#caller;
    this.#caller = thread;
    try {
      (this.#handlers.get(cell) ?? staleCallback)();
    } catch (error) {
      this.#shared.setBigUint64(SHARED.frame, 0n);
      this.#report({ error }, cell, thread);
    } finally {
      this.#caller = outerCaller;
    }
  }

  /** Gives a callback's error to the call that it belongs to, or to all that it may belong to. */
  #report(failure: Failure, cell: bigint, thread: bigint): void {
    const own = this.#running.get(thread);
    const calls = thread === 0n ? [] : own ? [own] : [...this.#running.values()];
    if (thread === 0n && this.#cells[BUSY] > 0) {
      this.#failure = failure;
      this.#cells[ATTENTION] = 1;
    } else if (calls.length > 0) {
      for (const call of calls) call.failure ??= failure;
    } else if (!this.#warned.has(cell)) {
      this.#warned.add(cell);
      const detail = String((failure.error as Error | undefined)?.stack ?? failure.error);
      process.emitWarning("A callback from JIT code failed outside any call, and returned zero.", { detail });
    }
  }

  async callAsync(address: bigint, signature: RawSignature, args: readonly Raw[]): Promise<Raw> {
    const entry = this.#entryFor(`thread ${signature.returns}(${signature.params})`, () => threadEntryIR(signature));
    const frame = new DataView(new ArrayBuffer(FRAME_SIZE));
    setPointer(frame, 0, address);
    for (const [index, scalar] of signature.params.entries())
      accessTo(scalar)[1](frame, (index + 1) * SLOT_SIZE, args[index]);
    while (this.#running.size >= MOST_THREADS) await new Promise<void>((start) => this.#waiting.push(start));
    await this.#runOnThread(entry, loadKoffi().address(frame.buffer));
    return accessTo(signature.returns === "void" ? "int32" : signature.returns)[0](frame, 0);
  }

  #runOnThread(entry: bigint, frame: bigint): Promise<void> {
    return new Promise((resolve, reject) => {
      const thread = BigInt(this.#openMailbox().spawn(entry, frame));
      if (thread === 0n) {
        this.#waiting.shift()?.();
        throw new IrsmithError("The system refused another thread for an asynchronous call.");
      }
      const finish = () => {
        this.#takeRefusal();
        this.#running.delete(thread);
        if (this.#running.size === 0) clearInterval(this.#keepAlive);
        this.#waiting.shift()?.();
        for (const release of call.releases) queueMicrotask(release);
        if (call.failure) reject(call.failure.error);
        else resolve();
      };
      const call: AsyncCall = { releases: [], finish };
      if (this.#running.size === 0) this.#keepAlive = setInterval(() => {}, 2 ** 30);
      this.#running.set(thread, call);
    });
  }

  /** The address of a 32-bit cell that is set once JavaScript's thread has ended. */
  watchForEnd(): bigint {
    this.#openMailbox();
    return this.#sharedAt + BigInt(CLOSED * Int32Array.BYTES_PER_ELEMENT);
  }

  #openMailbox() {
    if (this.#mailbox) return this.#mailbox;
    const symbols = new Map([
      ["irsmith.shared", this.#sharedAt],
      ["irsmith.dispatch", pointerTo(() => this.#dispatch(), PROCEDURE)],
    ]);
    const { addresses } = this.#loader.loadRuntime(mailboxIR(this.#loader.target), MAILBOX_SYMBOLS, (name) =>
      symbols.get(name),
    );
    const bound = (name: string, signature: RawSignature) =>
      functionAt(addresses.get(`irsmith.${name}`) as bigint, signature);
    const status = openWaker(bound("open", TAKES_POINTER));
    if (status !== 0) throw new ToolError(`Node-API gave the status ${status} when the JIT set up its callbacks.`);
    // `process.exit` does not close the mailbox by itself.
    process.on("exit", () => {
      this.#cells[CLOSED] = 1;
    });
    const spawn = bound("spawn", { returns: "pointer", params: pointers(2) });
    this.#mailbox = { addresses, serve: bound("serve", PROCEDURE), spawn };
    return this.#mailbox;
  }

  #stubCode() {
    const { target } = this.#loader;
    const code = stubCodeOf(target);
    if (!code) throw new UnsupportedError(`The JIT has no callbacks on ${target.name}. Use the wasm engine.`);
    return code;
  }

  #gateFor(signature: RawSignature): bigint {
    return this.#entryFor(`gate ${signature.returns}(${signature.params})`, () => gateIR(this.#stubCode(), signature));
  }

  #entryFor(key: string, ir: () => string): bigint {
    const entry = this.#entries.get(key) ?? this.#compile(ir());
    this.#entries.set(key, entry);
    return entry;
  }

  #compile(ir: string): bigint {
    const { addresses } = this.#openMailbox();
    return this.#loader.compileFunction(ir, ENTRY, (name) => addresses.get(name));
  }

  #makeStubs(count: number): (index: number) => Stub {
    const code = this.#stubCode();
    const cellsAt = allocate(count * SLOT_SIZE);
    const cells = new BigUint64Array(viewAt(cellsAt, count * SLOT_SIZE).buffer);
    const start = this.#compile(stubsIR(code, cellsAt, count));
    return (index) => ({
      address: start + BigInt(index * code.size),
      cell: cellsAt + BigInt(index * SLOT_SIZE),
      jumpTo: (target) => {
        cells[index] = target;
      },
    });
  }
}
