// Bundles the entry points, since loading a few files starts far sooner than loading hundreds, and emits the types.
import { execFileSync } from "node:child_process";
import { chmodSync, rmSync } from "node:fs";
import { type BuildOptions, buildSync } from "esbuild";

rmSync("dist", { recursive: true, force: true });
const settings: BuildOptions = {
  bundle: true,
  format: "esm",
  platform: "node",
  target: "node20",
  packages: "external",
  logLevel: "warning",
};
buildSync({
  ...settings,
  entryPoints: {
    index: "src/index.ts",
    c: "src/c.ts",
    passes: "src/passes.ts",
    run: "src/run.ts",
    "run-browser": "src/run/browser.ts",
  },
  outdir: "dist",
  chunkNames: "chunks/[name]-[hash]",
  splitting: true,
  // Most of an import's time is V8 reading the source. Names stay, for stack traces and the debugger.
  minifyWhitespace: true,
  minifySyntax: true,
  lineLimit: 120,
});
buildSync({ ...settings, entryPoints: ["src/run/children/*.ts"], outdir: "dist/children" });

// The command line is a script whose value is a function: see src/cli/launcher.ts.
buildSync({
  ...settings,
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
buildSync({ ...settings, entryPoints: { cli: "src/cli/bin.ts", "cache-cli": "scripts/cache-cli.ts" }, outdir: "dist" });
const sample = "define i32 @f(ptr %p) {\n  %a = load i32, ptr %p\n  %b = call i32 @f(ptr %p)\n  ret i32 %a\n}\n";
execFileSync(process.execPath, ["dist/cache-cli.js", "verify", "-"], { input: sample });
rmSync("dist/cache-cli.js");
chmodSync("dist/cli.js", 0o755);

execFileSync(process.execPath, ["node_modules/typescript/bin/tsc", "-p", "tsconfig.build.json"], { stdio: "inherit" });
