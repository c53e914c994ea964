import { lazy } from "../../support/lazy.ts";
import type { Code, LoadRequest, Machine } from "../jit/machine.ts";
import { bufferStdout, makeBlocking, passOnStandardStreams } from "../jit/native/c-library.ts";
import { Dispatcher } from "../jit/native/dispatcher.ts";
import { ExitList } from "../jit/native/exit-list.ts";
import { PROCEDURE, pointerArray, pointers } from "../jit/native/foreign.ts";
import { FORKS } from "../jit/native/forks.ts";
import { Loader } from "../jit/native/loader.ts";
import { stringAt } from "../jit/native/strings.ts";
import { guardAgainstThreads } from "../jit/native/threads.ts";
import { loadKoffi } from "./koffi.ts";
import { findLibLLVM } from "./libraries.ts";

/** An empty list of strings, for constructors that read the arguments and environment that glibc passes them. */
let noStrings: ReturnType<typeof pointerArray> | undefined;
let isOutputReady = false;
let machine: Machine | undefined;

/** Makes the standard streams behave as C's stdio expects, for code that may call it. */
function prepareOutput(): void {
  isOutputReady = true;
  // Node makes a pipe on its output non-blocking, and stdio then drops whatever a slow reader is not ready for.
  for (const stream of [process.stdout, process.stderr]) Reflect.get(stream, "_handle")?.setBlocking?.(true);
  // Bun does too, and has no such method.
  if (process.versions.bun) for (const descriptor of [1, 2]) makeBlocking(descriptor);
  // Node turns stdout's buffer off. Bun and Deno leave it on, and C's output then comes out of order or never.
  bufferStdout("none");
  passOnStandardStreams();
}

function load(loader: Loader, dispatcher: Dispatcher, exitList: () => ExitList, request: LoadRequest): Code {
  const program = loader.load(request, (address, signature) => dispatcher.bind(address, signature));
  for (const name of program.imported) if (!isOutputReady && request.lookUp(name) === undefined) prepareOutput();
  const whenSafe = guardAgainstThreads(program.imported, request.libraries.length > 0);
  let destructors: readonly bigint[] = [];
  let leaveExitList: (() => void) | undefined;
  return {
    addresses: program.addresses,
    find: program.find,
    runConstructors() {
      destructors = program.destructors;
      const mayFork = FORKS.some((name) => program.imported.has(name));
      if (destructors.length > 0 || mayFork) leaveExitList = exitList().add(destructors, request.libraries);
      for (const address of program.constructors) {
        noStrings ??= pointerArray([0n]);
        dispatcher.bind(address, { returns: "void", params: ["int32", ...pointers(2)] })(
          0,
          noStrings.address,
          noStrings.address,
        );
      }
    },
    free(then) {
      leaveExitList?.();
      try {
        for (const address of destructors) dispatcher.bind(address, PROCEDURE)();
      } finally {
        whenSafe(() => {
          program.free();
          then();
        });
      }
    },
  };
}

export function createNativeMachine(loader: Loader): Machine {
  const koffi = loadKoffi();
  const dispatcher = new Dispatcher(loader);
  const exitList = lazy(() => new ExitList(loader, dispatcher));
  return {
    engine: "jit",
    target: loader.target,
    llvm: loader.llvm,
    copiesBuffers: false,
    start: async () => loader.surviveFatalErrors(),
    load: async (request) => load(loader, dispatcher, exitList, request),
    bind: (address, signature) => dispatcher.bind(address, signature),
    callAsync: (address, signature, args) => dispatcher.callAsync(address, signature, args),
    callback: (body, signature) => dispatcher.callback(body, signature),
    alias: (address) => dispatcher.alias(address),
    whenResultExpires: (release) => dispatcher.whenResultExpires(release),
    bytes: (address, length) => (length === 0 ? new Uint8Array(0) : new Uint8Array(koffi.view(address, length))),
    stringAt,
    pin: (buffer) => koffi.address(new Uint8Array(buffer)),
    unpin() {},
  };
}

/** The JIT on the system's libLLVM. Throws a ToolError that says what to install when a part is missing. */
export function nativeMachine(): Machine {
  const libLLVM = findLibLLVM();
  machine ??= createNativeMachine(new Loader(libLLVM));
  return machine;
}
