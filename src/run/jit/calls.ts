// Calls between JavaScript and generated code. Scalars cross directly. Any other signature crosses in a frame: a block
// of memory that holds the arguments and the result, which a generated adapter unpacks or packs.
import { UsageError } from "../../support/errors.ts";
import { type Codec, Mismatch, type ScalarCodec } from "./codecs.ts";
import { Loan } from "./loan.ts";
import type { Callback, Machine, Raw, RawFunction, RawSignature } from "./machine.ts";
import type { JsFunction } from "./pointer-codec.ts";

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

/** What a function must check before each call. */
export interface Lifetime {
  disposed: boolean;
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

/** The signature as the engines know it, if every type in it is a scalar. */
export function rawSignature({ params, returns }: Signature): RawSignature | undefined {
  const types = params.flatMap(({ scalar }) => (scalar ? [scalar.type] : []));
  const result = returns ? returns.scalar?.type : "void";
  return result && types.length === params.length ? { returns: result, params: types } : undefined;
}

function refuse({ name, params }: Signature, lifetime: Lifetime, count: number): never {
  if (lifetime.disposed) throw new UsageError(`${name} cannot be called, since its code has been disposed of.`);
  throw new UsageError(`${name} takes ${params.length} argument${params.length === 1 ? "" : "s"}, not ${count}.`);
}

/** Gives a Mismatch the words for its value, and leaves any other error alone. */
export function explain(error: unknown, subject: string): unknown {
  return error instanceof Mismatch ? error.at(subject) : error;
}

function convertArguments<T>(signature: Signature, loan: Loan | undefined, convert: (index: number) => T): T[] {
  return signature.params.map((_, index) => {
    try {
      const converted = convert(index);
      loan?.fill();
      return converted;
    } catch (error) {
      throw explain(error, `Argument ${index + 1} of ${signature.name}`);
    }
  });
}

function withLoan(
  machine: Machine,
  signature: Signature,
  lifetime: Lifetime,
  call: (args: unknown[], loan: Loan) => unknown,
): JsFunction {
  return (...args) => {
    if (lifetime.disposed || args.length !== signature.params.length) refuse(signature, lifetime, args.length);
    const loan = new Loan(machine);
    try {
      return call(args, loan);
    } finally {
      loan.close();
    }
  };
}

const scalarsOf = (codecs: readonly Codec[]) => codecs.map(({ scalar }) => scalar as ScalarCodec);

/** A JavaScript function that calls the code at `address`, whose signature is all scalars. */
export function directCall(machine: Machine, address: bigint, signature: Signature, lifetime: Lifetime): JsFunction {
  const raw = machine.bind(address, rawSignature(signature) as RawSignature);
  const params = scalarsOf(signature.params);
  const fromRaw = signature.returns?.scalar?.fromRaw ?? (() => undefined);
  const general = withLoan(machine, signature, lifetime, (args, loan) => {
    const raws = convertArguments(signature, loan, (index) => params[index].toRaw(args[index], loan));
    loan.enter();
    const result = raw(...raws);
    loan.leave();
    return fromRaw(result, loan);
  });
  if (signature.params.some(({ lends }) => lends)) return general;

  // With nothing to lend there is nothing to allocate. A wrong call is repeated the general way, for its message.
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

/** A JavaScript function that calls through the adapter at `address`. */
export function framedCall(machine: Machine, address: bigint, signature: Signature, lifetime: Lifetime): JsFunction {
  const adapter = machine.bind(address, ADAPTER);
  const { size, offsets, resultOffset } = frameOf(signature);
  return withLoan(machine, signature, lifetime, (args, loan) => {
    const frame = new DataView(new ArrayBuffer(size));
    convertArguments(signature, loan, (index) =>
      signature.params[index].write(frame, offsets[index], args[index], loan),
    );
    const frameAddress = loan.lend(frame);
    loan.enter();
    adapter(frameAddress);
    loan.leave();
    return signature.returns?.read(frame, resultOffset, loan);
  });
}

let callbacksRunning = 0;

/** Whether generated code is on the stack, below a callback. */
export function isInCallback(): boolean {
  return callbacksRunning > 0;
}

/** Runs a callback's body and converts its result. Memory that the result lends lasts until JavaScript next yields. */
function respond<T>(
  machine: Machine,
  signature: Signature,
  body: () => unknown,
  convert: (result: unknown, loan?: Loan) => T,
): T {
  callbacksRunning++;
  try {
    const result = body();
    if (!signature.returns?.lends || typeof result === "bigint" || result === null) return convert(result);
    const loan = new Loan(machine);
    queueMicrotask(() => loan.close());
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

/** The function to which an adapter hands its frame. */
export function framedCallback(machine: Machine, signature: Signature, body: JsFunction): Callback {
  const { size, offsets, resultOffset } = frameOf(signature);
  const raw = (frameAddress: Raw) => {
    const address = BigInt.asUintN(machine.target.pointerBits, BigInt(frameAddress));
    // A copy, since the body may call code that moves WebAssembly's memory.
    const bytes = machine.bytes(address, size).slice();
    const frame = new DataView(bytes.buffer);
    const call = () => body(...signature.params.map((codec, index) => codec.read(frame, offsets[index])));
    bytes.fill(0, resultOffset);
    respond(machine, signature, call, (result, loan) => signature.returns?.write(frame, resultOffset, result, loan));
    machine.bytes(address, size).set(bytes);
    return 0;
  };
  return machine.callback(raw, ADAPTER);
}
