import { errorCode } from "./system-error.ts";

/** Blocks this thread. */
export function sleep(milliseconds: number): void {
  Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, milliseconds);
}

/** Repeats a read or write while the descriptor, which another process left in non-blocking mode, is not ready. */
export function whenReady(transfer: () => number): number {
  for (;;) {
    try {
      return transfer();
    } catch (error) {
      if (errorCode(error) !== "EAGAIN") throw error;
      sleep(1);
    }
  }
}
