// Calls between JavaScript and generated code. Scalars cross directly. Any other signature crosses in a frame: a block
// of memory that holds the arguments and the result, which a generated adapter unpacks or packs.
import { UnsupportedError, UsageError } from "../../support/errors.ts";
import {
  type Callback,
  type Machine,
  MOST_SCALAR_PARAMS,
  type Raw,
  type RawFunction,
  type RawSignature,
} from "./machine.ts";
import { type Codec, Mismatch, type ScalarCodec } from "./values/codecs.ts";
import { isCopied } from "./values/kinds.ts";
import { Loan } from "./values/loan.ts";
import type { JsFunction } from "./values/pointer-codec.ts";

export interface Signature {
  /** What to call the function in a message. */
  readonly name: string;
  readonly params: readonly Codec[];
  readonly returns: Codec | undefined;
}

export interface Frame {
  readonly size: number;
  readonly offsets: readonly number[];
  readonly resultOffset: number;
}

/** What a function must know of its module. */
export interface Lifetime {
  disposed: boolean;
  /** Keeps the code in memory until the result is called. */
  hold(): () => void;
}

/** A function of a module, in both its forms. */
export interface Bound {
  readonly sync: JsFunction;
  readonly async: (...args: unknown[]) => Promise<unknown>;
}

/** How one kind of call turns JavaScript's values into the engine's, and its result back. */
interface Crossing {
  readonly signature: Signature;
  readonly rawSignature: RawSignature;
  pack(args: readonly unknown[], loan: Loan): { readonly raws: Raw[]; unpack(result: Raw): unknown };
}

const ADAPTER: RawSignature = { returns: "void", params: ["pointer"] };

/** Adapters copy each value out of its place, so the places need no alignment. */
export function frameOf({ params, returns }: Signature): Frame {
  let end = 0;
  const offsets = params.map(({ size }) => {
    end += size;
    return end - size;
  });
  return { offsets, resultOffset: end, size: end + (returns?.size ?? 0) };
}

/** The signature as the engines know it, if they can pass it directly. */
export function rawSignature({ params, returns }: Signature): RawSignature | undefined {
  const types = params.flatMap(({ scalar }) => (scalar ? [scalar.type] : []));
  const result = returns ? returns.scalar?.type : "void";
  const fits = types.length === params.length && types.length <= MOST_SCALAR_PARAMS;
  return result && fits ? { returns: result, params: types } : undefined;
}

function checkCall({ name, params }: Signature, lifetime: Lifetime, count: number): void {
  if (lifetime.disposed) throw new UsageError(`${name} cannot be called, since its code has been disposed of.`);
  if (count === params.length) return;
  throw new UsageError(`${name} takes ${params.length} argument${params.length === 1 ? "" : "s"}, not ${count}.`);
}

/** Gives a Mismatch the words for its value, and leaves any other error alone. */
export function explain(error: unknown, subject: string): unknown {
  return error instanceof Mismatch ? error.at(subject) : error;
}

function convertArguments<T>(
  signature: Signature,
  args: readonly unknown[],
  loan: Loan,
  convert: (index: number) => T,
): T[] {
  const { params, name } = signature;
  for (const [index, codec] of params.entries()) if (isCopied(args[index])) loan.survey.add(codec, args[index]);
  return params.map((_, index) => {
    try {
      const converted = convert(index);
      loan.fill();
      return converted;
    } catch (error) {
      throw explain(error, `Argument ${index + 1} of ${name}`);
    }
  });
}

/** After a callback's error, native code has still run to its end, so its changes count. WebAssembly was cut short. */
function leaveAfterError(machine: Machine, loan: Loan): void {
  if (!machine.copiesBuffers) loan.leave();
}

function syncCall(machine: Machine, raw: RawFunction, { signature, pack }: Crossing, lifetime: Lifetime): JsFunction {
  return (...args) => {
    checkCall(signature, lifetime, args.length);
    const loan = new Loan(machine);
    try {
      const { raws, unpack } = pack(args, loan);
      loan.enter();
      let result: Raw;
      try {
        result = raw(...raws);
      } catch (error) {
        leaveAfterError(machine, loan);
        throw error;
      }
      loan.leave();
      return unpack(result);
    } finally {
      loan.close();
    }
  };
}

function asyncCall(machine: Machine, address: bigint, crossing: Crossing, lifetime: Lifetime): Bound["async"] {
  const { signature } = crossing;
  return async (...args) => {
    checkCall(signature, lifetime, args.length);
    if (!machine.callAsync) {
      throw new UnsupportedError(
        `async.${signature.name} needs a thread, which the ${machine.engine} engine lacks. Run the JIT in a worker instead.`,
      );
    }
    const loan = new Loan(machine);
    const letGo = lifetime.hold();
    try {
      const { raws, unpack } = crossing.pack(args, loan);
      loan.enter();
      return unpack(await machine.callAsync(address, crossing.rawSignature, raws).finally(() => loan.leave()));
    } finally {
      loan.close();
      letGo();
    }
  };
}

const scalarsOf = (codecs: readonly Codec[]) => codecs.map(({ scalar }) => scalar as ScalarCodec);

/** With nothing to lend there is nothing to allocate. A wrong call is repeated the `general` way, for its message. */
function scalarCall(raw: RawFunction, signature: Signature, lifetime: Lifetime, general: JsFunction): JsFunction {
  const params = scalarsOf(signature.params);
  const fromRaw = signature.returns?.scalar?.fromRaw ?? (() => undefined);
  const count = params.length;
  const [first, second, third] = params.map(({ toRaw }) => toRaw);
  return (...args) => {
    if (lifetime.disposed || args.length !== count) return general(...args);
    try {
      if (count === 1) return fromRaw(raw(first(args[0])));
      if (count === 2) return fromRaw(raw(first(args[0]), second(args[1])));
      if (count === 3) return fromRaw(raw(first(args[0]), second(args[1]), third(args[2])));
      return fromRaw(raw(...params.map(({ toRaw }, index) => toRaw(args[index]))));
    } catch (error) {
      if (error instanceof Mismatch) return general(...args);
      throw error;
    }
  };
}

/** The code at `address`, whose signature is all scalars. */
export function directCall(machine: Machine, address: bigint, signature: Signature, lifetime: Lifetime): Bound {
  const params = scalarsOf(signature.params);
  const crossing: Crossing = {
    signature,
    rawSignature: rawSignature(signature) as RawSignature,
    pack: (args, loan) => ({
      raws: convertArguments(signature, args, loan, (index) => params[index].toRaw(args[index], loan)),
      unpack: (result) => signature.returns?.scalar?.fromRaw(result, loan),
    }),
  };
  const raw = machine.bind(address, crossing.rawSignature);
  const general = syncCall(machine, raw, crossing, lifetime);
  const sync = signature.params.some(({ lends }) => lends) ? general : scalarCall(raw, signature, lifetime, general);
  return { sync, async: asyncCall(machine, address, crossing, lifetime) };
}

/** The code behind the adapter at `address`. */
export function framedCall(machine: Machine, address: bigint, signature: Signature, lifetime: Lifetime): Bound {
  const { size, offsets, resultOffset } = frameOf(signature);
  const crossing: Crossing = {
    signature,
    rawSignature: ADAPTER,
    pack(args, loan) {
      const frame = new DataView(new ArrayBuffer(size));
      const write = (index: number) => signature.params[index].write(frame, offsets[index], args[index], loan);
      convertArguments(signature, args, loan, write);
      return { raws: [loan.lend(frame)], unpack: () => signature.returns?.read(frame, resultOffset, loan) };
    },
  };
  const sync = syncCall(machine, machine.bind(address, ADAPTER), crossing, lifetime);
  return { sync, async: asyncCall(machine, address, crossing, lifetime) };
}

let callbacksRunning = 0;

/** Whether generated code is on the stack, below a callback. */
export function isInCallback(): boolean {
  return callbacksRunning > 0;
}

/** Runs a callback's body and converts its result. */
function respond<T>(
  machine: Machine,
  signature: Signature,
  body: () => unknown,
  convert: (result: unknown, loan?: Loan) => T,
): T {
  if (machine.copiesBuffers) Loan.beforeCallback();
  callbacksRunning++;
  try {
    const result = body();
    if (!signature.returns?.lends || typeof result === "bigint" || result === null) return convert(result);
    const loan = new Loan(machine);
    machine.whenResultExpires(() => loan.close());
    loan.survey.add(signature.returns, result);
    const converted = convert(result, loan);
    loan.fill();
    loan.enter();
    return converted;
  } catch (error) {
    throw explain(error, `The result of ${signature.name}`);
  } finally {
    callbacksRunning--;
  }
}

/** A C function pointer to `body`, whose signature is all scalars. */
export function directCallback(machine: Machine, signature: Signature, body: JsFunction): Callback {
  const params = scalarsOf(signature.params);
  const toRaw = signature.returns?.scalar?.toRaw ?? (() => 0);
  const raw: RawFunction = (...raws) =>
    respond(machine, signature, () => body(...params.map(({ fromRaw }, index) => fromRaw(raws[index]))), toRaw);
  return machine.callback(raw, rawSignature(signature) as RawSignature);
}

/** The function to which an adapter hands its frame, in which the result starts as zeros. */
export function framedCallback(machine: Machine, signature: Signature, body: JsFunction): Callback {
  const { size, offsets, resultOffset } = frameOf(signature);
  const raw = (frameAddress: Raw) => {
    const address = BigInt.asUintN(machine.target.pointerBits, BigInt(frameAddress));
    // A copy, since the body may call code that moves WebAssembly's memory.
    const bytes = machine.bytes(address, size).slice();
    const frame = new DataView(bytes.buffer);
    const call = () => body(...signature.params.map((codec, index) => codec.read(frame, offsets[index])));
    respond(machine, signature, call, (result, loan) => signature.returns?.write(frame, resultOffset, result, loan));
    machine.bytes(address, size).set(bytes);
    return 0;
  };
  return machine.callback(raw, ADAPTER);
}
