import type { ChildProcess } from "node:child_process";
import { constants } from "node:os";
import type { Readable } from "node:stream";
import { concatBytes } from "../support/text.ts";
import { atProcessEnd } from "./cleanup.ts";
import { type Ending, ToolError } from "./errors.ts";
import { killIfAbandoned } from "./janitor.ts";
import { requireNow } from "./packages.ts";

export interface ProcessOptions {
  /** Without it, a captured process reads nothing and any other shares our standard input. */
  readonly stdin?: string | Uint8Array;
  readonly capture?: boolean;
  readonly cwd?: string;
  readonly env?: Readonly<Record<string, string | undefined>>;
  readonly signal?: AbortSignal;
  /**
   * Whether stopping it also stops the processes that it started, as Clang starts `cc1` and the linker. This takes it
   * off the terminal, so it is not for a user's program.
   */
  readonly stopsTree?: boolean;
}

/** Windows reports a crash as an exit status in the range of NTSTATUS errors. */
const WINDOWS_EXCEPTIONS = 0x8000_0000;

/** Node's module, on first use. Loading it would be a good part of the time that the JIT takes to start. */
export function childProcess(): typeof import("node:child_process") {
  return requireNow("node:child_process");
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

/** Kills a process and all that it started. Outside Windows it must lead a process group. */
function killTree(pid: number): void {
  if (process.platform === "win32") {
    childProcess().spawnSync("taskkill", ["/pid", String(pid), "/t", "/f"], { stdio: "ignore", windowsHide: true });
    return;
  }
  try {
    process.kill(-pid, "SIGKILL");
  } catch {
    // They have all ended.
  }
}

/** Kills a child when `signal` aborts, or this process or thread ends, until the returned function is called. */
export function supervise(child: ChildProcess, options: Pick<ProcessOptions, "signal" | "stopsTree">): () => void {
  const { signal, stopsTree } = options;
  const { pid } = child;
  if (pid === undefined) return () => {};
  const stop = () => {
    if (stopsTree) killTree(pid);
    child.kill("SIGKILL");
    // The program's own children may hold the pipes open.
    child.stdout?.destroy();
    child.stderr?.destroy();
  };
  signal?.addEventListener("abort", stop);
  const cancels = [atProcessEnd(stop), killIfAbandoned(stopsTree ? -pid : pid)];
  return () => {
    signal?.removeEventListener("abort", stop);
    for (const cancel of cancels) cancel();
  };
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
    detached: options.stopsTree === true && process.platform !== "win32",
  });
  const stdout = collect(child.stdout);
  const stderr = collect(child.stderr);
  // A program need not read all its input.
  child.stdin?.on("error", () => {}).end(stdin);
  const release = supervise(child, options);

  return new Promise<Ending>((resolve, reject) => {
    child.on("error", (error) => reject(new ToolError(`Cannot start ${command}`, error.message)));
    child.on("close", (code, endingSignal) => {
      if (signal?.aborted) reject(signal.reason);
      else resolve({ ...describeExit(code, endingSignal), stdout: concatBytes(stdout), stderr: concatBytes(stderr) });
    });
  }).finally(release);
}

export { restoreSigpipe } from "./children/sigpipe.ts";
