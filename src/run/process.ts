import { createRequire } from "node:module";
import { constants } from "node:os";
import { dirname, join } from "node:path";
import type { Readable } from "node:stream";
import { fileURLToPath, pathToFileURL } from "node:url";
import { concatBytes } from "../support/text.ts";
import { atProcessEnd } from "./cleanup.ts";
import { type Ending, ToolError } from "./errors.ts";

export interface ProcessOptions {
  /** Without it, a captured process reads nothing and any other shares our standard input. */
  readonly stdin?: string | Uint8Array;
  readonly capture?: boolean;
  readonly cwd?: string;
  readonly env?: Readonly<Record<string, string | undefined>>;
  readonly signal?: AbortSignal;
}

/** Windows reports a crash as an exit status in the range of NTSTATUS errors. */
const WINDOWS_EXCEPTIONS = 0x8000_0000;

/** Node's module, on first use. Loading it would be a good part of the time that the JIT takes to start. */
export function childProcess(): typeof import("node:child_process") {
  return createRequire(import.meta.url)("node:child_process");
}

function collect(stream: Readable | null): Uint8Array[] {
  const chunks: Uint8Array[] = [];
  stream?.on("data", (chunk: Uint8Array) => chunks.push(chunk));
  return chunks;
}

function describeExit(code: number | null, signal: NodeJS.Signals | null): Pick<Ending, "status" | "signal"> {
  if (signal !== null) return { status: 128 + constants.signals[signal], signal };
  const status = code ?? 0;
  const crashed = process.platform === "win32" && status >= WINDOWS_EXCEPTIONS && status < 0xd000_0000;
  return crashed ? { status, signal: `exception 0x${status.toString(16)}` } : { status };
}

/** Runs a program to its end. When cancelled, it kills the program and rejects with the signal's reason. */
export function runProcess(command: string, args: readonly string[], options: ProcessOptions): Promise<Ending> {
  const { stdin, capture, cwd, env, signal } = options;
  signal?.throwIfAborted();
  const output = capture ? "pipe" : "inherit";
  const input = stdin === undefined ? output : "pipe";
  const child = childProcess().spawn(command, args, {
    cwd,
    env: { ...process.env, ...env },
    stdio: [input, output, output],
  });
  const stdout = collect(child.stdout);
  const stderr = collect(child.stderr);
  // A program need not read all its input.
  child.stdin?.on("error", () => {}).end(stdin);

  const stop = () => {
    child.kill("SIGKILL");
    // The program's own children may hold the pipes open.
    child.stdout?.destroy();
    child.stderr?.destroy();
  };
  signal?.addEventListener("abort", stop);
  const cancelCleanUp = atProcessEnd(stop);

  return new Promise<Ending>((resolve, reject) => {
    child.on("error", (error) => reject(new ToolError(`Cannot start ${command}`, error.message)));
    child.on("close", (code, endingSignal) => {
      if (signal?.aborted) reject(signal.reason);
      else resolve({ ...describeExit(code, endingSignal), stdout: concatBytes(stdout), stderr: concatBytes(stderr) });
    });
  }).finally(() => {
    signal?.removeEventListener("abort", stop);
    cancelCleanUp();
  });
}

/** The arguments that make Node run one of the scripts in children/, from the build or from the source. */
export function childScript(name: "jit-main" | "wasi-main" | "wasm-clang"): string[] {
  const require = createRequire(import.meta.url);
  if (!import.meta.url.endsWith(".ts")) {
    return [join(dirname(require.resolve("irsmith/package.json")), "dist", "children", `${name}.js`)];
  }
  const loader = pathToFileURL(require.resolve("tsx")).href;
  return ["--import", loader, fileURLToPath(new URL(`children/${name}.ts`, import.meta.url))];
}

/** For a child that runs a program: lets a closed pipe end it, as it would a native one. Node ignores the signal. */
export function restoreSigpipe(): void {
  const listener = () => {};
  // Removing a signal's last listener restores the system's default.
  process.on("SIGPIPE", listener).off("SIGPIPE", listener);
}
