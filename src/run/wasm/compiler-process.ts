// In Node the WebAssembly build of Clang runs in a process of its own. There it can be cancelled, it blocks nothing,
// and its half a gigabyte is given back once it has been idle for a while.
import type { ChildProcess } from "node:child_process";
import { createRequire } from "node:module";
import { atProcessEnd } from "../cleanup.ts";
import { ToolError } from "../errors.ts";
import { childProcess, childScript } from "../process.ts";
import { BundledCompiler, type BundledReply, type BundledRequest, NO_BUNDLED_CLANG } from "./bundled-compiler.ts";

const IDLE_MS = 300_000;
/** Optimising 70 MB of WebAssembly costs far more than it saves, and LLVM recurses deeply. */
const V8_FLAGS = ["--no-wasm-tier-up", "--no-wasm-dynamic-tiering", "--wasm-lazy-validation", "--stack-size=4000"];

let child: ChildProcess | undefined;
let idleTimer: NodeJS.Timeout | undefined;
let lastInQueue: Promise<unknown> = Promise.resolve();

function stop(): void {
  child?.kill("SIGKILL");
  child = undefined;
}

function start(): ChildProcess {
  const args = [...V8_FLAGS, ...childScript("wasm-clang")];
  return childProcess().spawn(process.execPath, args, {
    stdio: ["ignore", "ignore", "ignore", "ipc"],
    serialization: "advanced",
  });
}

async function exchange(request: BundledRequest, signal: AbortSignal | undefined): Promise<BundledReply> {
  signal?.throwIfAborted();
  clearTimeout(idleTimer);
  if (!child?.connected) child = start();
  const server = child;
  server.ref();
  signal?.addEventListener("abort", stop);
  const cancelCleanUp = atProcessEnd(stop);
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
    signal?.removeEventListener("abort", stop);
    cancelCleanUp();
    server.unref();
    server.channel?.unref();
    idleTimer = setTimeout(stop, IDLE_MS).unref();
  }
}

function enqueue(request: BundledRequest, signal?: AbortSignal): Promise<BundledReply> {
  const reply = lastInQueue.then(() => exchange(request, signal));
  lastInQueue = reply.catch(() => {});
  return reply;
}

/** Whether an optional package is installed. It is not loaded. */
export function isInstalled(name: string): boolean {
  try {
    createRequire(import.meta.url).resolve(name);
    return true;
  } catch {
    return false;
  }
}

/** The WebAssembly build of Clang. Throws a ToolError that says what to install when it is absent. */
export function bundledCompiler(): BundledCompiler {
  if (!isInstalled("@yowasp/clang")) throw new ToolError(NO_BUNDLED_CLANG);
  return new BundledCompiler(enqueue);
}
