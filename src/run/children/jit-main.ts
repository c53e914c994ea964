// Runs a module's `main` on the JIT, apart from the process that asked, which a fatal error in LLVM would end.

import { readFileSync, writeFileSync } from "node:fs";
import { constants } from "node:os";
import { isatty } from "node:tty";
import type { Level } from "../compiler.ts";
import type { ToolError } from "../errors.ts";
import type { RawFunction, RawSignature } from "../jit/machine.ts";
import { bufferStdout, callAtExit, passOnStandardStreams, systemFunction } from "../jit/native/c-library.ts";
import { functionAt, pointerArray, pointers } from "../jit/native/foreign.ts";
import { letChildrenExit } from "../jit/native/forks.ts";
import { Loader } from "../jit/native/loader.ts";
import type { Program } from "../jit/native/program.ts";
import { START, START_IR } from "../jit/runtime/forks.ts";
import { loadKoffi } from "../native/koffi.ts";

export interface JitMainRequest {
  readonly moduleFile: string;
  /** Gets a `JitMainFailure`, or is made empty once the program is about to start. */
  readonly outcomeFile: string;
  readonly declared: readonly string[];
  readonly libraries: readonly string[];
  readonly level: Level;
  readonly args: readonly string[];
}

/** An error that kept the program from starting. */
export interface JitMainFailure {
  readonly name: string;
  readonly reason: string;
  readonly output: string;
}

/** That of `main`. glibc gives constructors the same arguments. */
const MAIN: RawSignature = { returns: "int32", params: ["int32", ...pointers(2)] };

/** The signals that Node handles or ignores. */
const NODE_SIGNALS = ["SIGINT", "SIGTERM", "SIGUSR1", "SIGSEGV", "SIGPIPE", "SIGXFSZ"] as const;
const SIG_DFL = 0n;

/** Undoes what Node has changed of the state in which a C program starts. */
function restoreProcess(): void {
  if (process.platform !== "win32") {
    const signal = systemFunction("signal", { returns: "pointer", params: ["int32", "pointer"] }) as RawFunction;
    for (const name of NODE_SIGNALS) signal(constants.signals[name], SIG_DFL);
  }
  passOnStandardStreams();
  // Node turns the buffer off, which would change the order of what a program prints and writes.
  bufferStdout(isatty(1) ? "line" : "full");
}

interface Loaded extends Program {
  readonly start: RawFunction;
}

/** The program ends through the C library's `exit`, as a linked one does, from whichever thread or function. */
function runToExit({ addresses, constructors, destructors, start }: Loaded, args: readonly string[]): void {
  const environment = Object.entries(process.env).map(([name, value]) => `${name}=${value}`);
  const vectors = [pointerArray(["main", ...args, 0n]), pointerArray([...environment, 0n])];
  const mainArguments = () => [args.length + 1, ...vectors.map((each) => each.address)];

  for (const address of destructors.toReversed()) callAtExit(address);
  restoreProcess();
  for (const address of constructors) functionAt(address, MAIN)(...mainArguments());
  // C17 7.5: it is zero when a program starts.
  loadKoffi().errno(0);
  start(addresses.get("main") as bigint, ...mainArguments());
}

function load(request: JitMainRequest): Loaded | undefined {
  try {
    const units = [readFileSync(request.moduleFile)];
    const loader = new Loader();
    letChildrenExit(loader);
    const start = functionAt(loader.compileFunction(START_IR, START), {
      returns: "void",
      params: ["pointer", ...MAIN.params],
    });
    const program = loader.load({ ...request, units, defined: ["main"], lookUp: () => undefined });
    writeFileSync(request.outcomeFile, "");
    return { ...program, start };
  } catch (error) {
    const { name, message, output = "" } = error as ToolError;
    const reason = output.trim() === "" ? message : message.slice(0, message.indexOf(":\n"));
    writeFileSync(request.outcomeFile, JSON.stringify({ name, reason, output } satisfies JitMainFailure));
    return undefined;
  }
}

delete process.env.BUN_BE_BUN;
const request: JitMainRequest = JSON.parse(readFileSync(process.argv[2], "utf8"));
const program = load(request);
if (program) runToExit(program, request.args);
