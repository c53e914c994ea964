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
});
// Apart from the library, which its commands would otherwise split into many more chunks.
buildSync({
  ...settings,
  entryPoints: { cli: "src/cli/main.ts" },
  outdir: "dist",
  chunkNames: "commands/[name]-[hash]",
  splitting: true,
});
buildSync({ ...settings, entryPoints: ["src/run/children/*.ts"], outdir: "dist/children" });
chmodSync("dist/cli.js", 0o755);
execFileSync(process.execPath, ["node_modules/typescript/bin/tsc", "-p", "tsconfig.build.json"], { stdio: "inherit" });
