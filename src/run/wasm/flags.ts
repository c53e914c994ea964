// How we link for WebAssembly, so that a program behaves as it does natively.

export const WASM_TARGET = "wasm32-wasip1";

/** 8 MiB as on Linux, and placed first, so that an overflow traps instead of overwriting the data. */
export const STACK_FLAGS = ["-Wl,--stack-first,-z,stack-size=8388608"];

/** The parts of the C library that wasi-libc keeps apart. Only what is used gets linked. */
export const LIBC_FLAGS = [
  "-lc-printscan-long-double",
  ...["process-clocks", "signal", "getpid", "mman"].map((part) => `-lwasi-emulated-${part}`),
];
