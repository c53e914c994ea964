// The command line is a script whose value is a function, with V8's bytecode beside it: see src/cli/launcher.ts.
import { execFileSync } from "node:child_process";
import { chmodSync, readFileSync, rmSync } from "node:fs";
import { type BuildOptions, build, buildSync, type Plugin } from "esbuild";
import { PRECOMPUTED, precomputedModule } from "./precomputed.ts";

const SETTINGS: BuildOptions = {
  bundle: true,
  format: "esm",
  platform: "node",
  target: "node20",
  packages: "external",
  logLevel: "warning",
};

const WITH_PRECOMPUTED: Plugin = {
  name: "precomputed",
  setup: (bundler) => bundler.onLoad({ filter: PRECOMPUTED }, ({ path }) => ({ contents: precomputedModule(path) })),
};

const MODULE =
  "define i32 @f(ptr %p) {\n  %a = load i32, ptr %p, align 4\n  %b = call i32 @f(ptr %p)\n  ret i32 %a\n}\n";
const HEADER =
  "struct s { double x; long n[2]; };\nstruct t { char c; };\nstruct s f(const char *text, struct t, float);\n";
const fixture = (name: string): string => readFileSync(`test/fixtures/cc/${name}`, "utf8");
const program = (name: string): string => fixture(name).replace('#include "check.h"', () => fixture("check.h"));
/** Each run adds the bytecode of the functions that it calls. */
const TRAINING = [
  [MODULE, "verify", "-"],
  [MODULE, "fmt", "-"],
  [HEADER, "abi", "-", "--target", "x86_64-linux-gnu", "--emit", "llvm"],
  [program("statements.c"), "cc", "-", "-g", "--target", "x86_64-linux-gnu"],
  ...["initializers.c", "arithmetic.c", "functions.c"].map((name) => [
    program(name),
    "cc",
    "-",
    "--target",
    "x86_64-linux-gnu",
  ]),
];

export async function buildCommandLine(): Promise<void> {
  await build({
    ...SETTINGS,
    plugins: [WITH_PRECOMPUTED],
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
  const bundle = readFileSync("dist/cli-bundle.cjs", "utf8");
  if (/__esm\(|require\("\.\.?\//.test(bundle)) throw new Error("The command line must import its code statically.");
  const entryPoints = { cli: "src/cli/bin.ts", "cache-cli": "scripts/build/cache-cli.ts" };
  buildSync({ ...SETTINGS, entryPoints, outdir: "dist" });
  for (const [input, ...args] of TRAINING)
    execFileSync(process.execPath, ["dist/cache-cli.js", ...args], { input, stdio: ["pipe", "ignore", "inherit"] });
  rmSync("dist/cache-cli.js");
  chmodSync("dist/cli.js", 0o755);
}
