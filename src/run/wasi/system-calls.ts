// The part of WASI that reaches this machine's files. node:wasi would not do: Bun's cannot open a file, and on Windows
// Node's takes no path with a drive.
import { millisecondsOn, NANOSECONDS_PER_MILLISECOND } from "../wasm/minimal-wasi.ts";
import { type Syscalls, WasiMemory } from "../wasm/wasi-memory.ts";
import type { WasmMemory } from "../wasm/web-assembly.ts";
import { sleep } from "../when-ready.ts";
import { OpenFiles, withErrorNumbers } from "./descriptors.ts";
import { fileCalls } from "./file-calls.ts";
import { pathCalls } from "./path-calls.ts";

const SUBSCRIPTION_SIZE = 48;
const EVENT_SIZE = 32;
const CLOCK_EVENT = 0;
const ABSOLUTE_TIME = 1;

/** How many milliseconds remain until a subscription is due. A file counts as ready at once. */
function delayOf(subscription: DataView): number {
  if (subscription.getUint8(8) !== CLOCK_EVENT) return 0;
  const timeout = Number(subscription.getBigUint64(24, true)) / NANOSECONDS_PER_MILLISECOND;
  const isAbsolute = subscription.getUint16(40, true) & ABSOLUTE_TIME;
  return Math.max(isAbsolute ? timeout - millisecondsOn(subscription.getUint32(16, true)) : timeout, 0);
}

/** Waits for the first of some clocks and files, which is how a program sleeps. */
function poll(
  { bytes, record, store, store64 }: WasiMemory,
  list: number,
  events: number,
  count: number,
  result: number,
) {
  const subscriptions = Array.from({ length: count }, (_, index) =>
    record(list + index * SUBSCRIPTION_SIZE, SUBSCRIPTION_SIZE),
  );
  const delays = subscriptions.map(delayOf);
  const least = count === 0 ? 0 : Math.min(...delays);
  if (least > 0) sleep(least);
  const due = subscriptions.filter((_, index) => delays[index] === least);
  for (const [index, subscription] of due.entries()) {
    const event = events + index * EVENT_SIZE;
    bytes(event, EVENT_SIZE).fill(0)[10] = subscription.getUint8(8);
    store64(event, subscription.getBigUint64(0, true));
  }
  store(result, due.length);
}

export function systemCalls(programMemory: () => WasmMemory): Syscalls {
  const [memory, files] = [new WasiMemory(programMemory), new OpenFiles()];
  return withErrorNumbers({
    ...fileCalls(memory, files),
    ...pathCalls(memory, files),
    poll_oneoff: (list: number, events: number, count: number, result: number) =>
      poll(memory, list, events, count, result),
  });
}
