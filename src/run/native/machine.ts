import { UnsupportedError } from "../../support/errors.ts";
import { findTarget } from "../../target/target.ts";
import type { Machine } from "../jit/machine.ts";
import { type ForeignFunction, loadKoffi } from "./koffi.ts";
import { findLibLLVM } from "./libraries.ts";
import { Orc } from "./orc.ts";

let machine: Machine | undefined;

/** Node makes a pipe on its output non-blocking, and C's stdio then drops whatever a slow reader is not ready for. */
function blockOnOutput(): void {
  for (const stream of [process.stdout, process.stderr]) Reflect.get(stream, "_handle")?.setBlocking?.(true);
}

function createMachine(orc: Orc): Machine {
  const koffi = loadKoffi();
  const target = findTarget(orc.triple);
  if (!target) throw new UnsupportedError(`The JIT does not support ${orc.triple}. Use the wasm engine.`);
  let strlen: ForeignFunction | undefined;

  return {
    engine: "jit",
    target,
    llvm: orc.llvm,
    copiesBuffers: false,
    async load(request) {
      if (request.declared.some(({ name }) => !request.symbols.has(name))) blockOnOutput();
      return orc.load(request);
    },
    bind: (address, signature) => orc.bind(address, signature),
    callback(body, signature) {
      const address = orc.register(body, signature);
      return { address, release: () => koffi.unregister(address) };
    },
    bytes: (address, length) => (length === 0 ? new Uint8Array(0) : new Uint8Array(koffi.view(address, length))),
    stringLength(address) {
      strlen ??= koffi.load(process.platform === "win32" ? "msvcrt.dll" : null).func("strlen", "size_t", ["uintptr_t"]);
      return strlen(address);
    },
    pin: (buffer) => koffi.address(new Uint8Array(buffer)),
    unpin() {},
  };
}

/** The JIT on the system's libLLVM. Throws a ToolError that says what to install when a part is missing. */
export function nativeMachine(): Machine {
  const libLLVM = findLibLLVM();
  machine ??= createMachine(new Orc(libLLVM));
  return machine;
}
