// The command line is a script whose value is a function, with V8's bytecode beside it: see src/cli/launcher.ts.
import { execFileSync } from "node:child_process";
import { chmodSync, rmSync } from "node:fs";
import { buildSync } from "esbuild";
import { SETTINGS } from "./settings.ts";

export function buildCommandLine(): void {
  buildSync({
    ...SETTINGS,
    entryPoints: ["src/cli/main.ts"],
    outfile: "dist/cli-bundle.cjs",
    format: "cjs",
    supported: { "dynamic-import": false },
    define: { "import.meta.url": "bundleUrl" },
    banner: { js: '(function (require, bundleUrl) { "use strict";' },
    footer: { js: "})" },
    minifyWhitespace: true,
    lineLimit: 120,
  });
  const entryPoints = { cli: "src/cli/bin.ts", "cache-cli": "scripts/build/cache-cli.ts" };
  buildSync({ ...SETTINGS, entryPoints, outdir: "dist" });
  const sample = "define i32 @f(ptr %p) {\n  %a = load i32, ptr %p\n  %b = call i32 @f(ptr %p)\n  ret i32 %a\n}\n";
  execFileSync(process.execPath, ["dist/cache-cli.js", "verify", "-"], { input: sample });
  rmSync("dist/cache-cli.js");
  chmodSync("dist/cli.js", 0o755);
}
