import { END_CHILD, END_CHILD_IR } from "../runtime/forks.ts";
import { systemFunction } from "./c-library.ts";
import { pointers } from "./foreign.ts";
import type { Loader } from "./loader.ts";

/** The C library's functions that return in a child process too. */
export const FORKS: readonly string[] = ["fork", "_Fork", "forkpty", "daemon"];

/**
 * Makes `exit` in a child of `fork` run only the handlers that are registered from now on. It needs glibc, whose
 * `on_exit` tells a handler the status.
 */
export function letChildrenExit(loader: Loader): void {
  const onExit = systemFunction("on_exit", { returns: "int32", params: pointers(2) });
  onExit?.(loader.compileFunction(END_CHILD_IR, END_CHILD), BigInt(process.pid));
}
