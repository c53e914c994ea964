// Decides how each function crosses between JavaScript and a module, and which adapters that takes.
import { signatures } from "../../abi/emit/recorded.ts";
import { isSameType } from "../../abi/emit/same-type.ts";
import type { CHeader } from "../../c/header.ts";
import { spell } from "../../c/spell.ts";
import type { CFunctionType } from "../../c/types.ts";
import type { IRFunction } from "../../ir/function.ts";
import { IrsmithError, UnsupportedError } from "../../support/errors.ts";
import {
  type Bound,
  directCall,
  directCallback,
  framedCall,
  framedCallback,
  type Lifetime,
  rawSignature,
  type Signature,
} from "./calls.ts";
import { FunctionPointers, THUNKS_PER_TYPE, type Thunk } from "./function-pointers.ts";
import { type Callback, type Machine, staleCallback } from "./machine.ts";
import { CCodecs } from "./values/c-codecs.ts";
import { IRCodecs } from "./values/ir-codecs.ts";
import type { JsFunction } from "./values/pointer-codec.ts";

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
  /** The symbols that JavaScript provides. Its functions are here only after `openImports`. */
  readonly symbols = new Map<string, bigint>();
  readonly pointers: FunctionPointers;
  readonly cCodecs: CCodecs;
  readonly #machine: Machine;
  readonly #header: CHeader | undefined;
  readonly #irCodecs: IRCodecs;
  readonly #callbacks: Callback[] = [];
  readonly #imported = new Set<string>();
  readonly #unopened = new Map<string, () => Callback>();
  readonly #callbackTypes: CFunctionType[] = [];
  readonly #exports: [name: string, symbol: string, bind: (address: bigint, lifetime: Lifetime) => Bound][] = [];
  readonly #thunks = new Map<string, Thunk>();

  constructor(machine: Machine, header: CHeader | undefined) {
    this.#machine = machine;
    this.#header = header;
    this.#irCodecs = new IRCodecs(machine);
    this.pointers = new FunctionPointers(machine);
    this.cCodecs = new CCodecs(machine, (type) => {
      let known: { key: string; direct: Signature | undefined } | undefined;
      return (body, loan) => {
        known ??= { key: this.#keyOf(type), direct: this.#directSignature(type) };
        return this.pointers.lend(known.key, known.direct, body, loan);
      };
    });
  }

  /** Makes a function of the module callable from JavaScript. One that cannot be throws when it is called. */
  addExport(name: string, func: IRFunction): void {
    const cType = this.#header?.functions.get(name)?.type ?? this.#cTypeOf(func);
    let signature: Signature;
    try {
      signature = this.#signatureOf(func, cType);
    } catch (error) {
      if (!(error instanceof UnsupportedError)) throw error;
      const refuse = () => {
        throw error;
      };
      this.#exports.push([name, name, () => ({ sync: refuse, async: async () => refuse() })]);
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
    this.#imported.add(func.name);
    if (this.#isDirect(func, signature))
      this.#unopened.set(func.name, () => directCallback(this.#machine, signature, body));
    else this.#addCallbackAdapter({ signature, func, cType, typed: func.name }, body);
  }

  addAddress(name: string, address: bigint): void {
    this.#imported.add(name);
    this.symbols.set(name, address);
  }

  isImported(name: string): boolean {
    return this.#imported.has(name);
  }

  /** Gives the imported functions their addresses, which needs the engine to have started. */
  openImports(): void {
    for (const [symbol, open] of this.#unopened) {
      const callback = open();
      this.#callbacks.push(callback);
      this.symbols.set(symbol, callback.address);
    }
  }

  /** The symbols that the adapters define. */
  get adapterSymbols(): Set<string> {
    return new Set(this.adapters.map((adapter) => adapter[adapter.defines]));
  }

  /** The exported functions, now that the code is in memory. */
  bind(addresses: ReadonlyMap<string, bigint>, lifetime: Lifetime): Record<keyof Bound, object> {
    for (const [symbol, thunk] of this.#thunks) thunk.address = addresses.get(symbol) ?? 0n;
    const functions = { sync: Object.create(null), async: Object.create(null) };
    for (const [name, symbol, bind] of this.#exports) {
      const address = addresses.get(symbol);
      if (address === undefined) continue;
      const bound = bind(address, lifetime);
      functions.sync[name] = bound.sync;
      functions.async[name] = bound.async;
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
      throw new UnsupportedError(
        `${func.name} cannot be called to or from JavaScript: ${error.message.replace(/\.$/, "")}.`,
      );
    }
  }

  #isDirect(func: IRFunction, signature: Signature): boolean {
    return rawSignature(signature) !== undefined && isPlain(func) && func.params.length === signature.params.length;
  }

  /** A key that a callback's type shares with the same type written elsewhere. */
  #keyOf(type: CFunctionType): string {
    const types = this.#callbackTypes;
    const index = types.findIndex(
      (other) => isSameType(other, type, this.#machine.target) && spell(other) === spell(type),
    );
    return String(index < 0 ? types.push(type) - 1 : index);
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
      if (this.#directSignature(cType) || this.pointers.thunks.has(this.#keyOf(cType))) return;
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
      this.#addCallbackAdapter({ signature, func: undefined, cType, typed }, (...args) =>
        (thunk.body ?? staleCallback)(...args),
      );
      return thunk;
    });
    this.pointers.thunks.set(this.#keyOf(cType), thunks);
  }

  #addCallbackAdapter(adapter: Omit<Adapter, "framed" | "defines">, body: JsFunction): void {
    const framed = this.#newSymbol();
    this.#unopened.set(framed, () => framedCallback(this.#machine, adapter.signature, body));
    this.adapters.push({ ...adapter, framed, defines: "typed" });
  }

  #newSymbol(): string {
    return `irsmith.adapter.${this.adapters.length}`;
  }
}
