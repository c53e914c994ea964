// Runs one program on the installed package under each runtime, bundler and test runner that users have.

import { copyFileSync, mkdirSync, renameSync, symlinkSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { installed, RUNTIMES } from "../../test/support/installed.ts";
import { check, type Place } from "./command.ts";

/** Installed beside the package. */
export const HOST_PACKAGES = ["esbuild@0.28", "jest@30", "tsx@4", "webpack@5", "webpack-cli@6"];

/** Where .ci/run puts them. */
const [BUN, DENO] = [RUNTIMES.bun[0], RUNTIMES.deno[0]];
const CLI = "node_modules/irsmith/dist/cli.js";
const EXPECTED = "3 r 2, 3 r 2, 3 r 2, 42, true";

const FILES = {
  "start.mjs": 'import { results } from "./compiler.mjs";\nresults().then(console.log);',
  "start.cts": 'import { results } from "./compiler.cts";\nresults().then(console.log);',
  "compiler.test.mjs": `import { results } from "./compiler.mjs";
    test("results", async () => console.log(await results()), 300_000);`,
};

const esbuild = (format: string, file: string): string[] => {
  return ["npx", "esbuild", "start.mjs", "--bundle", "--platform=node", `--format=${format}`, `--outfile=${file}`];
};

const HOSTS: Record<string, string[]> = {
  Bun: [BUN, "start.mjs"],
  Deno: [DENO, "run", "--allow-all", "start.mjs"],
  "tsx, from CommonJS": ["npx", "tsx", "start.cts"],
  Jest: ["node", "--experimental-vm-modules", "node_modules/jest/bin/jest.js", "compiler.test.mjs"],
};

/** How each bundle is made, and how it is run. */
const BUNDLES: Record<string, [make: string[], run: string[]]> = {
  "esbuild, as ESM": [esbuild("esm", "out/app.mjs"), ["node", "out/app.mjs"]],
  "esbuild, as CommonJS": [esbuild("cjs", "out/app.cjs"), ["node", "out/app.cjs"]],
  webpack: [
    [
      "npx",
      "webpack",
      "./start.mjs",
      "--target=node",
      "--mode=production",
      "--no-optimization-minimize",
      "--fail-on-warnings",
      "-o",
      "out",
      "--output-filename=webpack.cjs",
    ],
    ["node", "out/webpack.cjs"],
  ],
  "bun build --compile": [
    [BUN, "build", "--compile", "--compile-autoload-package-json", "start.mjs", "--outfile=out/app"],
    ["out/app"],
  ],
};

function checkCommandLine(runtime: string[], place: Place): void {
  check([...runtime, CLI, "doctor"], { output: /libLLVM/ }, place);
  for (const engine of ["clang", "jit", "wasm"]) {
    check([...runtime, CLI, "run", "seven.ll", "--engine", engine], { status: 7 }, place);
  }
}

export function checkHosts(place: Place): void {
  const { cwd } = place;
  const checkProgram = (name: string, command: string[]): void => {
    check(command, { output: new RegExp(EXPECTED) }, place);
    console.log(`It works with ${name}.`);
  };
  for (const name of ["compiler.mjs", "compiler.cts"])
    copyFileSync(new URL("compiler.mjs", import.meta.url), join(cwd, name));
  for (const [name, text] of Object.entries(FILES)) writeFileSync(join(cwd, name), text);
  for (const [name, command] of Object.entries(HOSTS)) checkProgram(name, command);
  checkCommandLine([BUN], place);
  checkCommandLine([DENO, "run", "--allow-all"], place);

  mkdirSync(join(cwd, "out"));
  // conda-forge's Bun, and so what it compiles, looks for its libraries in ../lib.
  symlinkSync(installed("runtimes/lib"), join(cwd, "lib"));
  for (const [make] of Object.values(BUNDLES)) check(make, {}, place);
  // A bundle must need nothing of the package but its optional dependencies.
  renameSync(join(cwd, "node_modules", "irsmith"), join(cwd, "removed"));
  for (const [name, [, command]] of Object.entries(BUNDLES)) checkProgram(name, command);
}
