import { UsageError } from "../../support/errors.ts";
import { decodeText } from "../../support/text.ts";
import { getTarget } from "../../target/target.ts";
import type { Compiler } from "../compiler.ts";
import type { Host } from "../host.ts";
import type { LoadRequest, Machine, Raw } from "../jit/machine.ts";
import { libraryArguments } from "../link.ts";
import { loadSharedLibrary } from "./dynamic-loader.ts";
import { WASM_TARGET } from "./flags.ts";
import { Runtime } from "./runtime.ts";

const SHARED_LIBRARY_ARGS = [
  ...["-fPIC", "-shared", "-nostdlib", "-Wno-override-module"],
  "-Wl,--no-entry,--experimental-pic,--unresolved-symbols=import-dynamic,-Bsymbolic",
  "-Wl,--export-all,--export-if-defined=__wasm_call_ctors",
];
const BUFFER_ALIGN = 64;
/** Libraries that are part of wasi-libc, and so of the runtime. */
const BUILT_IN = ["c", "m", "setjmp"];

export const hasOwnLibraries = (libraries: readonly string[]): boolean =>
  libraries.some((name) => !BUILT_IN.includes(name));

/** Compiles a request's units and libraries into one shared library. */
function compile(host: Host, compiler: Compiler, request: LoadRequest): Promise<Uint8Array> {
  const units = Object.fromEntries(request.units.map((unit, index) => [`module-${index}.ll`, unit]));
  const names = request.libraries.filter((name) => !BUILT_IN.includes(name));
  const libraries = libraryArguments(host, compiler, names);
  const flags = [`-O${request.level}`];
  if (request.declared.some((name) => name === "setjmp" || name === "longjmp"))
    flags.push("-mllvm", "-wasm-enable-sjlj");
  return compiler.invoke({
    action: "compile the module",
    args: [...SHARED_LIBRARY_ARGS, ...flags, ...Object.keys(units), ...libraries.args],
    inputs: { ...units, ...libraries.inputs },
    output: "module.so",
    signal: request.signal,
  });
}

function createMachine(host: Host): Machine {
  const compiler = host.bundledCompiler();
  let runtime: Runtime;
  let starting: Promise<void> | undefined;

  async function start(): Promise<void> {
    try {
      runtime = await Runtime.create(compiler, host.write);
    } catch (error) {
      starting = undefined;
      throw error;
    }
  }

  function bytes(address: bigint, length: number): Uint8Array {
    const { buffer } = runtime.memory;
    if (Number(address) + length <= buffer.byteLength) return new Uint8Array(buffer, Number(address), length);
    throw new UsageError(`The ${length} bytes at address ${address} lie outside WebAssembly's memory.`);
  }

  return {
    engine: "wasm",
    target: getTarget(WASM_TARGET),
    llvm: compiler.llvm,
    copiesBuffers: true,
    start() {
      starting ??= start();
      return starting;
    },
    load: async (request) => loadSharedLibrary(runtime, await compile(host, compiler, request), request),
    bytes,
    bind(address, { params }) {
      const func = runtime.functionAt(address);
      if (!params.includes("pointer")) return (...args) => runtime.call(func, args);
      const narrow = (arg: Raw, index: number) => (params[index] === "pointer" ? Number(arg) : arg);
      return (...args) => runtime.call(func, args.map(narrow));
    },
    callback: (body, signature) => runtime.callback(body, signature),
    alias: (address) => runtime.alias(address),
    whenResultExpires: (release) => queueMicrotask(release),
    stringAt(address) {
      const memory = new Uint8Array(runtime.memory.buffer);
      const end = memory.indexOf(0, Number(address));
      return end < 0 ? undefined : decodeText(memory, Number(address), end);
    },
    pin: (buffer) => BigInt(runtime.allocate(buffer.byteLength, BUFFER_ALIGN)),
    unpin: (address) => void runtime.libc("free", Number(address)),
  };
}

const machines = new WeakMap<Host, Machine>();

/** The JIT on WebAssembly. Each module becomes a shared library in one runtime, as it would in a native process. */
export function wasmMachine(host: Host): Machine {
  const machine = machines.get(host) ?? createMachine(host);
  machines.set(host, machine);
  return machine;
}
