import { UsageError } from "../../support/errors.ts";
import { getTarget } from "../../target/target.ts";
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
const BUILT_IN = ["c", "m"];

/** The JIT on WebAssembly. Each module becomes a shared library in one runtime, as it would in a native process. */
export async function createWasmMachine(host: Host): Promise<Machine> {
  const compiler = host.bundledCompiler();
  const runtime = await Runtime.create(compiler, host.write);

  async function load(request: LoadRequest) {
    const units = Object.fromEntries(request.units.map((unit, index) => [`module-${index}.ll`, unit]));
    const names = request.libraries.filter((name) => !BUILT_IN.includes(name));
    const libraries = libraryArguments(host, compiler, names);
    const bytes = await compiler.invoke({
      action: "compile the module",
      args: [...SHARED_LIBRARY_ARGS, `-O${request.level}`, ...Object.keys(units), ...libraries.args],
      inputs: { ...units, ...libraries.inputs },
      output: "module.so",
      signal: request.signal,
    });
    return loadSharedLibrary(runtime, bytes, request);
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
    load,
    bytes,
    bind(address, { params }) {
      const func = runtime.functionAt(address);
      if (!params.includes("pointer")) return (...args) => runtime.call(func, args);
      const narrow = (arg: Raw, index: number) => (params[index] === "pointer" ? Number(arg) : arg);
      return (...args) => runtime.call(func, args.map(narrow));
    },
    callback: (body, signature) => runtime.callback(body, signature),
    stringLength: (address) => new Uint8Array(runtime.memory.buffer).indexOf(0, Number(address)) - Number(address),
    pin: (buffer) => BigInt(runtime.allocate(buffer.byteLength, BUFFER_ALIGN)),
    unpin: (address) => void runtime.libc("free", Number(address)),
  };
}
