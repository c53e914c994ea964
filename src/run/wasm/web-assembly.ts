// The part of the WebAssembly API that we use. TypeScript declares it only along with the DOM, which we do not assume.

export type WasmFunction = (...args: (number | bigint)[]) => number | bigint | undefined;
export type WasmImports = Record<string, Record<string, unknown>>;

export interface WasmModule {
  readonly [Symbol.toStringTag]: string;
}

export interface WasmInstance {
  readonly exports: Record<string, unknown>;
}

export interface WasmMemory {
  readonly buffer: ArrayBuffer;
}

export interface WasmGlobal {
  value: number;
}

export interface WasmTable {
  grow(count: number): number;
  get(index: number): WasmFunction | null;
  set(index: number, value: WasmFunction | null): void;
}

declare const WebAssembly: {
  compile(bytes: Uint8Array): Promise<WasmModule>;
  instantiate(module: WasmModule, imports: WasmImports): Promise<WasmInstance>;
  Module: {
    new (bytes: Uint8Array): WasmModule;
    imports(module: WasmModule): { module: string; name: string; kind: string }[];
    exports(module: WasmModule): { name: string }[];
    customSections(module: WasmModule, name: string): ArrayBuffer[];
  };
  Instance: new (module: WasmModule, imports: WasmImports) => WasmInstance;
  Global: new (type: { value: "i32"; mutable: boolean }, value: number) => WasmGlobal;
  RuntimeError: new () => Error;
};

export const wasm = WebAssembly;

/** What trapped, if `error` is a trap. An exhausted call stack counts as one. */
export function trapOf(error: unknown): string | undefined {
  if (error instanceof wasm.RuntimeError) {
    // JavaScriptCore words this one at length, and adds the JavaScript that made the call.
    return /^unreachable/i.test(error.message) ? "unreachable" : error.message.replace(/ \(evaluating .*/, "");
  }
  return error instanceof Error && /call stack|too much recursion/i.test(error.message) ? "stack overflow" : undefined;
}
