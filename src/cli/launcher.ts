// The command line is one large script, and compiling it would take longer than most commands do. So the build saves
// V8's bytecode beside it. Another version of V8 turns that down, and compiles the script as usual.
import { createRequire } from "node:module";

// Importing a built-in module would load all its parts, used or not.
const require = createRequire(import.meta.url);
const { existsSync, readFileSync }: typeof import("node:fs") = require("node:fs");
const { Script }: typeof import("node:vm") = require("node:vm");

/** V8 checks its version and flags, but not the machine. */
export const CACHE_FILE = `cli-bundle.${process.platform}-${process.arch}.cache`;

/** Runs the bundle in a folder, and gives its script, whose bytecode then covers all that has run. */
export function launch(folder: URL): import("node:vm").Script {
  const [bundle, cache] = [new URL("cli-bundle.cjs", folder), new URL(CACHE_FILE, folder)];
  const cachedData = existsSync(cache) ? readFileSync(cache) : undefined;
  const script = new Script(readFileSync(bundle, "utf8"), { filename: bundle.href, cachedData });
  script.runInThisContext()(require, bundle.href);
  return script;
}
