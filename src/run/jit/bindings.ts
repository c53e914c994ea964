// Decides how each function crosses between JavaScript and a module, and which adapters that takes.
import { signatures } from "../../abi/emit/recorded.ts";
import type { CHeader } from "../../c/header.ts";
import { spell } from "../../c/spell.ts";
import type { CFunctionType } from "../../c/types.ts";
import type { IRFunction } from "../../ir/function.ts";
import { IrsmithError, UnsupportedError, UsageError } from "../../support/errors.ts";
import { CCodecs } from "./c-codecs.ts";
import {
  directCall,
  directCallback,
  framedCall,
  framedCallback,
  type Lifetime,
  rawSignature,
  type Signature,
} from "./calls.ts";
import { FunctionPointers, THUNKS_PER_TYPE, type Thunk } from "./function-pointers.ts";
import { IRCodecs } from "./ir-codecs.ts";
import type { Callback, Machine } from "./machine.ts";
import type { JsFunction } from "./pointer-codec.ts";

/** A function to generate. It is typed by `cType` if it has one, and otherwise by `func`. */
export interface Adapter {
  readonly signature: Signature;
  readonly func: IRFunction | undefined;
  readonly cType: CFunctionType | undefined;
  /** The symbol of the typed function. */
  readonly typed: string;
  /** The symbol of the function that takes a frame. */
  readonly framed: string;
  /** Which of the two is to be defined, in terms of the other. */
  readonly defines: "typed" | "framed";
}

/** Attributes that move a parameter from where C would put its type. */
const RELOCATING = [
  "byval",
  "byref",
  "sret",
  "inreg",
  "nest",
  "inalloca",
  "preallocated",
  "swiftself",
  "swifterror",
  "swiftasync",
];

function isPlain({ callingConvention, attributes }: IRFunction): boolean {
  const sets = [attributes.result, ...attributes.params];
  return callingConvention === "ccc" && !sets.some((set) => RELOCATING.some((name) => set.has(name)));
}

function isPlainType({ callingConvention = "cdecl", regparm }: CFunctionType): boolean {
  return callingConvention === "cdecl" && !regparm;
}

export class Bindings {
  readonly adapters: Adapter[] = [];
  /** The symbols that JavaScript provides. */
  readonly symbols = new Map<string, bigint>();
  readonly pointers: FunctionPointers;
  readonly cCodecs: CCodecs;
  readonly #machine: Machine;
  readonly #header: CHeader | undefined;
  readonly #irCodecs: IRCodecs;
  readonly #callbacks: Callback[] = [];
  readonly #exports: [name: string, symbol: string, bind: (address: bigint, lifetime: Lifetime) => JsFunction][] = [];
  readonly #thunks = new Map<string, Thunk>();

  constructor(machine: Machine, header: CHeader | undefined) {
    this.#machine = machine;
    this.#header = header;
    this.#irCodecs = new IRCodecs(machine);
    this.pointers = new FunctionPointers(machine);
    this.cCodecs = new CCodecs(machine, (type) => {
      let direct: Signature | undefined;
      return (body, loan) => {
        direct ??= this.#directSignature(type);
        return this.pointers.lend(type, direct, body, loan);
      };
    });
  }

  /** Makes a function of the module callable from JavaScript. One that cannot be throws when it is called. */
  addExport(func: IRFunction): void {
    const { name } = func;
    const cType = this.#cTypeOf(func);
    let signature: Signature;
    try {
      signature = this.#signatureOf(func, cType);
    } catch (error) {
      if (!(error instanceof UnsupportedError)) throw error;
      const refuse = () => {
        throw error;
      };
      this.#exports.push([name, name, () => refuse]);
      return;
    }
    for (const { type } of cType?.params ?? []) {
      if (type.kind === "pointer" && type.pointee.kind === "function") this.#addThunks(type.pointee);
    }

    const isDirect = this.#isDirect(func, signature);
    const symbol = isDirect ? name : this.#newSymbol();
    if (!isDirect) this.adapters.push({ signature, func, cType, typed: name, framed: symbol, defines: "framed" });
    const call = isDirect ? directCall : framedCall;
    this.#exports.push([name, symbol, (address, lifetime) => call(this.#machine, address, signature, lifetime)]);
  }

  /** Provides a function that the module declares. */
  addImport(func: IRFunction, body: JsFunction): void {
    const cType = this.#cTypeOf(func);
    const signature = this.#signatureOf(func, cType);
    if (this.#isDirect(func, signature)) this.#provide(func.name, directCallback(this.#machine, signature, body));
    else this.#addCallbackAdapter({ signature, func, cType, typed: func.name }, body);
  }

  /** The symbols that the adapters define. */
  get adapterSymbols(): string[] {
    return this.adapters.map((adapter) => adapter[adapter.defines]);
  }

  /** The exported functions, now that the code is in memory. */
  bind(addresses: ReadonlyMap<string, bigint>, lifetime: Lifetime): Record<string, JsFunction> {
    for (const [symbol, thunk] of this.#thunks) thunk.address = addresses.get(symbol) ?? 0n;
    const functions: Record<string, JsFunction> = Object.create(null);
    for (const [name, symbol, bind] of this.#exports) {
      const address = addresses.get(symbol);
      if (address !== undefined) functions[name] = bind(address, lifetime);
    }
    return functions;
  }

  release(): void {
    this.pointers.close();
    for (const callback of this.#callbacks) callback.release();
  }

  #cTypeOf(func: IRFunction): CFunctionType | undefined {
    return this.#header?.functions.get(func.name)?.type ?? signatures.get(func)?.type;
  }

  #signatureOf(func: IRFunction, cType: CFunctionType | undefined): Signature {
    try {
      const signature = cType ? this.cCodecs.signature(func.name, cType) : this.#irCodecs.signature(func);
      const hasNonCopyable = Boolean(signatures.get(func)?.nonCopyable.length);
      if (hasNonCopyable && !rawSignature(signature)) throw new UnsupportedError("its records may not be copyable");
      return signature;
    } catch (error) {
      if (!(error instanceof IrsmithError)) throw error;
      throw new UnsupportedError(`${func.name} cannot cross to JavaScript: ${error.message.replace(/\.$/, "")}.`);
    }
  }

  #isDirect(func: IRFunction, signature: Signature): boolean {
    return rawSignature(signature) !== undefined && isPlain(func) && func.params.length === signature.params.length;
  }

  #callbackSignature(type: CFunctionType): Signature {
    try {
      return this.cCodecs.signature("a callback", type);
    } catch (error) {
      if (!(error instanceof IrsmithError)) throw error;
      throw new UnsupportedError(`A '${spell(type)}' cannot be a JavaScript function: ${error.message}.`);
    }
  }

  #directSignature(type: CFunctionType): Signature | undefined {
    const signature = this.#callbackSignature(type);
    return rawSignature(signature) && isPlainType(type) ? signature : undefined;
  }

  #addThunks(cType: CFunctionType): void {
    try {
      if (this.pointers.thunks.has(cType) || this.#directSignature(cType)) return;
    } catch (error) {
      // An address can still be passed, and a function is refused then.
      if (error instanceof UnsupportedError) return;
      throw error;
    }
    const signature = this.#callbackSignature(cType);
    const thunks = Array.from({ length: THUNKS_PER_TYPE }, () => {
      const thunk: Thunk = { address: 0n, body: undefined };
      const typed = `${this.#newSymbol()}.thunk`;
      this.#thunks.set(typed, thunk);
      this.#addCallbackAdapter({ signature, func: undefined, cType, typed }, (...args) => {
        if (thunk.body) return thunk.body(...args);
        throw new UsageError("A callback was called after the call that it was passed to. Pass it through retain().");
      });
      return thunk;
    });
    this.pointers.thunks.set(cType, thunks);
  }

  #addCallbackAdapter(adapter: Omit<Adapter, "framed" | "defines">, body: JsFunction): void {
    const framed = this.#newSymbol();
    this.#provide(framed, framedCallback(this.#machine, adapter.signature, body));
    this.adapters.push({ ...adapter, framed, defines: "typed" });
  }

  #provide(symbol: string, callback: Callback): void {
    this.#callbacks.push(callback);
    this.symbols.set(symbol, callback.address);
  }

  #newSymbol(): string {
    return `irsmith.adapter.${this.adapters.length}`;
  }
}
