// What the command line does about large inputs: it tunes V8 for them, and explains a heap that they fill.
import { statSync } from "node:fs";
import { constants } from "node:os";
import { isBitcode } from "../bitcode/magic.ts";
import { requireNow } from "../run/packages.ts";
import { BAD_INPUT } from "./report.ts";

/** Below this, loading node:v8 costs more than it can save. */
const LARGE_BYTES = 1 << 18;
/** More than a byte of input has been seen to take on the heap: of IR text, and of bitcode, which is the densest. */
const HEAP_PER_BYTE = { text: 40, other: 100 };
const IS_WATCHED = "IRSMITH_WATCHED";
const FORWARDED_SIGNALS = ["SIGINT", "SIGTERM", "SIGHUP"] as const;
/** How V8's report of a full heap starts. */
const CRASH_REPORT = /\n?<--- Last few GCs --->|FATAL ERROR: .*out of memory/;

/** A full heap ends a process with no chance to say why, so a command that may fill it starts again in a child. */
export class WatchedRestart {
  readonly heapLimit: number;
  /** What has been read from standard input. */
  readonly stdin: Uint8Array | undefined;

  constructor(heapLimit: number, stdin: Uint8Array | undefined) {
    this.heapLimit = heapLimit;
    this.stdin = stdin;
  }
}

function fileSize(path: string): number {
  try {
    return statSync(path).size;
  } catch {
    // Most arguments are not files.
    return 0;
  }
}

/** The arguments that may name inputs. An output that exists already is not one. */
function possibleInputs(): string[] {
  const args = process.argv.slice(2);
  return args.filter((_, index) => !["-o", "--output"].includes(args[index - 1]));
}

/** Call it with a command's first input, before anything is printed. It may throw a `WatchedRestart`. */
export function prepareForInput(file: string, bytes: Uint8Array): void {
  const isWatched = process.env[IS_WATCHED] !== undefined;
  delete process.env[IS_WATCHED];
  const stdin = file === "-" ? bytes : undefined;
  const inputs = possibleInputs();
  const size = inputs.reduce((sum, argument) => sum + fileSize(argument), stdin?.length ?? 0);
  if (size < LARGE_BYTES || process.versions.bun || process.versions.deno) return;

  const v8 = requireNow<typeof import("node:v8")>("node:v8");
  // In a run of a few seconds, V8's optimising compiler takes much of the time, and most of that for inlining.
  v8.setFlagsFromString("--max-inlined-bytecode-size-cumulative=100");
  // Nearly all that reaches the old generation is the module, so collecting it often finds little.
  v8.setFlagsFromString("--heap-growing-percent=1000");
  const heapLimit = v8.getHeapStatistics().heap_size_limit;
  const canReadAgain = stdin !== undefined || fileSize(file) === bytes.length;
  const isText =
    !isBitcode(bytes) && stdin === undefined && inputs.every((path) => path.endsWith(".ll") || fileSize(path) === 0);
  const mayFillHeap = size * HEAP_PER_BYTE[isText ? "text" : "other"] > heapLimit;
  if (!isWatched && canReadAgain && mayFillHeap) throw new WatchedRestart(heapLimit, stdin);
}

function heapAdvice(heapLimit: number): string {
  const megabytes = Math.round(heapLimit / 2 ** 20);
  return (
    `irsmith: error: The input is too large for Node's heap, which is limited to ${megabytes} MB. ` +
    `Raise the limit, as with NODE_OPTIONS=--max-old-space-size=${megabytes * 4}.\n`
  );
}

/** Runs the whole command in a child process, and ends as it does. */
export function restartWatched({ heapLimit, stdin }: WatchedRestart): void {
  const { spawn } = requireNow<typeof import("node:child_process")>("node:child_process");
  const child = spawn(process.execPath, [...process.execArgv, ...process.argv.slice(1)], {
    env: { ...process.env, [IS_WATCHED]: "1" },
    stdio: [stdin ? "pipe" : "inherit", "inherit", "pipe"],
  });
  child.stdin?.on("error", () => {}).end(stdin);
  let isHeapFull = false;
  child.stderr?.on("data", (chunk: Buffer) => {
    isHeapFull ||= CRASH_REPORT.test(chunk.toString());
    if (!isHeapFull) process.stderr.write(chunk);
  });
  for (const signal of FORWARDED_SIGNALS) process.on(signal, () => child.kill(signal));
  child.on("close", (status, signal) => {
    if (isHeapFull) process.stderr.write(heapAdvice(heapLimit));
    process.exitCode = isHeapFull ? BAD_INPUT : (status ?? 128 + constants.signals[signal as NodeJS.Signals]);
  });
}
