// The front end's text as the first release printed it. It is the baseline of builds, since better IR would otherwise
// speed up the baseline too.
import { mkdirSync } from "node:fs";
import { join } from "node:path";
import { buildSync } from "esbuild";
import { capture, inWork, ROOT } from "./measure.ts";

const RELEASE = "2885ae7";
const PRINT = `
  import { BUILD_SIZE, generateFrontEnd } from "./front-end.ts";
  process.stdout.write(String(generateFrontEnd({ size: BUILD_SIZE, target: "x86_64-linux-gnu" })));`;

/** Runs today's generator on the release's library, which it takes from git's history. */
export function releasedFrontEndText(): Buffer {
  const folder = inWork(RELEASE);
  mkdirSync(folder, { recursive: true });
  capture(["tar", "-x", "-C", folder], capture(["git", "-C", ROOT, "archive", RELEASE, "src", "tsconfig.json"]));
  const script = join(folder, "print.mjs");
  buildSync({
    stdin: { contents: PRINT, resolveDir: join(ROOT, "bench") },
    alias: { irsmith: join(folder, "src", "index.ts"), "irsmith/c": join(folder, "src", "c.ts") },
    outfile: script,
    bundle: true,
    format: "esm",
  });
  return capture([process.execPath, script]);
}
