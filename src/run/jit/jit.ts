import { checkCType } from "../../c/constructors.ts";
import type { CType } from "../../c/types.ts";
import { UsageError } from "../../support/errors.ts";
import { didYouMean } from "../../support/suggest.ts";
import type { Target } from "../../target/target.ts";
import type { Bindings } from "./bindings.ts";
import { explain, isInCallback, type Lifetime } from "./calls.ts";
import type { SymbolType } from "./earlier.ts";
import type { Code, Machine } from "./machine.ts";
import { isBytes } from "./values/kinds.ts";

/** Functions whose types are known only at run time. */
// biome-ignore lint/suspicious/noExplicitAny: `any` lets a caller use what comes back without a cast
export type JitFunctions = Record<string, (...args: any[]) => any>;

/** The asynchronous form of each function in `F`. */
export type AsyncFunctions<F> = {
  readonly [Name in keyof F]: F[Name] extends (...args: infer Args) => infer Result
    ? (...args: Args) => Promise<Result>
    : never;
};

/** A module's code in memory. It is freed once its own `Jit` and all those that use it have been disposed of. */
export interface Loaded {
  readonly code: Code;
  readonly bindings: Bindings;
  /** The functions and variables that the module defines or imports. */
  readonly types: ReadonlyMap<string, SymbolType>;
  readonly uses: readonly Loaded[];
  /** Its `Jit`, the modules that use it, and its asynchronous calls. */
  holders: number;
}

/** The address of a symbol that a module defines or imports. */
export function addressIn({ code, bindings }: Loaded, name: string): bigint | undefined {
  return code.addresses.get(name) ?? bindings.symbols.get(name) ?? code.find?.(name);
}

/** Drops one hold on each of `start`, and frees whatever that leaves unused. A REPL's chain is too long to recurse on. */
export function release(start: readonly Loaded[]): void {
  let pending: Loaded[] | undefined = [...start];
  const errors: unknown[] = [];
  for (let loaded = pending.pop(); loaded; loaded = pending.pop()) {
    if (--loaded.holders > 0) continue;
    const { uses } = loaded;
    try {
      // While one of its threads is running, the code stays, and so does what it uses.
      loaded.code.free(() => (pending ? pending.push(...uses) : release(uses)));
    } catch (error) {
      errors.push(error);
    }
    loaded.bindings.release();
  }
  pending = undefined;
  if (errors.length > 0) throw errors[0];
}

/** A compiled module, as returned by `jit`. `F` is the type of its functions, for a caller that knows them. */
export class Jit<F = JitFunctions> {
  /** Each non-local function that the module defines, as a JavaScript function. */
  readonly functions: F;
  /**
   * Asynchronous versions of `functions`: each call runs on its own thread. JavaScript keeps running meanwhile, and
   * handles callbacks from any thread. The wasm engine has no threads, and rejects these calls.
   *
   * @example
   * const sum = await compiled.async.fib(40);
   */
  readonly async: AsyncFunctions<F>;
  /** The engine that holds the code. */
  readonly engine: "jit" | "wasm";
  /** The target that the code was compiled for. */
  readonly target: Target;
  readonly #machine: Machine;
  readonly #loaded: Loaded;
  readonly #lifetime: Lifetime;

  /** @internal */
  constructor(machine: Machine, loaded: Loaded) {
    this.#machine = machine;
    this.#loaded = loaded;
    this.engine = machine.engine;
    this.target = machine.target;
    const hold = () => {
      loaded.holders++;
      return () => release([loaded]);
    };
    this.#lifetime = { disposed: false, hold };
    const bound = loaded.bindings.bind(loaded.code.addresses, this.#lifetime);
    this.functions = bound.sync as F;
    this.async = bound.async as AsyncFunctions<F>;
  }

  /** @internal */
  get loaded(): Loaded {
    if (this.#lifetime.disposed) throw new UsageError("This compiled module has been disposed of.");
    return this.#loaded;
  }

  /** The address of a function or variable that the module defines or imports. */
  addressOf(name: string): bigint {
    const { loaded } = this;
    if (loaded.types.get(name)?.isThreadLocal)
      throw new UsageError(`"${name}" is thread-local, so it has no single address.`);
    const address = addressIn(loaded, name);
    if (address !== undefined) return address;
    throw new UsageError(`The module defines no symbol "${name}".${didYouMean(name, loaded.types.keys())}`);
  }

  /**
   * The value of a C type at an address.
   *
   * @example
   * compiled.read(compiled.addressOf("counter"), c.int);
   */
  // biome-ignore lint/suspicious/noExplicitAny: the type is known only at run time
  read(address: bigint, type: CType): any {
    const codec = this.loaded.bindings.cCodecs.of(checkCType("read", type));
    return codec.read(new DataView(this.readBytes(address, codec.size).buffer), 0);
  }

  /** Stores a value of a C type at an address. Any pointer in it must be an address or null. */
  write(address: bigint, type: CType, value: unknown): void {
    const codec = this.loaded.bindings.cCodecs.of(checkCType("write", type));
    const bytes = new Uint8Array(codec.size);
    try {
      codec.write(new DataView(bytes.buffer), 0, value);
    } catch (error) {
      throw explain(error, "The value to write");
    }
    this.writeBytes(address, bytes);
  }

  /** A copy of the bytes at an address. */
  readBytes(address: bigint, length: number): Uint8Array {
    if (!Number.isSafeInteger(length) || length < 0) throw new UsageError(`${length} is not a number of bytes.`);
    return this.#machine.bytes(this.#checkAddress(address), length).slice();
  }

  /** Copies bytes to an address. */
  writeBytes(address: bigint, bytes: Uint8Array): void {
    if (!isBytes(bytes)) throw new UsageError("writeBytes takes a Uint8Array.");
    this.#machine.bytes(this.#checkAddress(address), bytes.length).set(bytes);
  }

  /** The UTF-8 string that starts at an address and ends before a NUL. */
  readString(address: bigint): string {
    const text = this.#machine.stringAt(this.#checkAddress(address));
    if (text === undefined) throw new UsageError(`There is no string at address ${address}: memory ends before a NUL.`);
    return text;
  }

  /**
   * Returns `callback`, marked so that its function pointer stays valid until `dispose`, instead of for one call only.
   *
   * @example
   * compiled.functions.set_handler(compiled.retain((code: number) => console.log(code)));
   */
  retain<T extends JitFunctions[string]>(callback: T): T {
    if (typeof callback !== "function") throw new UsageError("retain takes a function.");
    this.loaded.bindings.pointers.retain(callback);
    return callback;
  }

  /**
   * Runs the module's destructors and frees its code, once no later module or asynchronous call is using it. Its
   * functions throw from now on.
   */
  dispose(): void {
    if (this.#lifetime.disposed) return;
    this.#lifetime.disposed = true;
    // The code may be what called the callback.
    if (isInCallback()) queueMicrotask(() => release([this.#loaded]));
    else release([this.#loaded]);
  }

  #checkAddress(address: bigint): bigint {
    if (this.#lifetime.disposed) throw new UsageError("This compiled module has been disposed of.");
    if (typeof address === "bigint" && address > 0n) return address;
    throw new UsageError(`An address must be a positive bigint, but is ${String(address)}.`);
  }
}
