// In Node the WebAssembly build of Clang runs in a process of its own. There it can be cancelled, it blocks nothing,
// and its half a gigabyte is given back once it has been idle for a while.
import type { ChildProcess } from "node:child_process";
import { childCommand } from "../children/command.ts";
import { afterCleanUp, withTemporaryFolder } from "../cleanup.ts";
import { ToolError } from "../errors.ts";
import { findPackage } from "../packages.ts";
import { childProcess, supervise } from "../process.ts";
import { BundledCompiler, type BundledReply, type BundledRequest, NO_BUNDLED_CLANG } from "./bundled-compiler.ts";

const IDLE_MS = 300_000;

let child: ChildProcess | undefined;
let idleTimer: NodeJS.Timeout | undefined;
let lastInQueue: Promise<unknown> = Promise.resolve();

function stop(): void {
  child?.kill("SIGKILL");
  child = undefined;
}

function start(folder: string): ChildProcess {
  const { args, env } = childCommand("wasm-clang", folder);
  return childProcess().spawn(process.execPath, [...args, String(findPackage("@yowasp/clang"))], {
    env: { ...process.env, ...env },
    stdio: ["ignore", "ignore", "ignore", "ipc"],
    serialization: "advanced",
  });
}

async function exchange(server: ChildProcess, request: BundledRequest, signal?: AbortSignal): Promise<BundledReply> {
  clearTimeout(idleTimer);
  server.ref();
  const release = supervise(server, { signal });
  try {
    const reply = await new Promise<BundledReply>((resolve) => {
      server.once("message", resolve);
      server.once("error", (error) => resolve({ messages: error.message }));
      server.once("exit", (code, name) => resolve({ messages: `Its process ended with ${name ?? `status ${code}`}.` }));
      server.send(request);
    });
    signal?.throwIfAborted();
    return reply;
  } finally {
    for (const event of ["message", "error", "exit"]) server.removeAllListeners(event);
    release();
    server.unref();
    // Bun's channel has no such method, and follows the process.
    server.channel?.unref?.();
    idleTimer = setTimeout(stop, IDLE_MS).unref();
    await afterCleanUp();
  }
}

function send(request: BundledRequest, signal?: AbortSignal): Promise<BundledReply> {
  signal?.throwIfAborted();
  if (child?.connected && !child.killed) return exchange(child, request, signal);
  // The child has read its script by the time that it replies.
  return withTemporaryFolder((folder) => {
    child = start(folder);
    return exchange(child, request, signal);
  });
}

function enqueue(request: BundledRequest, signal?: AbortSignal): Promise<BundledReply> {
  const reply = lastInQueue.then(() => send(request, signal));
  lastInQueue = reply.catch(() => {});
  return reply;
}

/** Whether an optional package is installed. It is not loaded. */
export function isInstalled(name: string): boolean {
  return findPackage(name) !== undefined;
}

/** The WebAssembly build of Clang. Throws a ToolError that says what to install when it is absent. */
export function bundledCompiler(): BundledCompiler {
  if (!isInstalled("@yowasp/clang")) throw new ToolError(NO_BUNDLED_CLANG);
  return new BundledCompiler(enqueue);
}
