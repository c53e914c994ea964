// The tools that .ci/run installs outside the system's folders.

import { homedir } from "node:os";
import { join } from "node:path";

export const installed = (...path: string[]): string =>
  join(process.env.XDG_CACHE_HOME || join(homedir(), ".cache"), "irsmith", ...path);

export const CURRENT_NODE = installed("node/bin/node");

/** The JavaScript runtimes, each as a command that a script's path follows. */
export const RUNTIMES = {
  node: [process.execPath],
  bun: [installed("runtimes/bin/bun")],
  deno: [installed("runtimes/bin/deno"), "run", "--allow-all", "--quiet"],
};
