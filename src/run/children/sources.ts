// The scripts that run in child processes, as text, so that they are included in any bundle of irsmith. The build
// replaces this file with the texts themselves; only code that runs from the source bundles them here.
import { fileURLToPath } from "node:url";
import { buildSync } from "esbuild";

export const CHILD_NAMES = ["jit-main", "llvm-passes", "wasi-main", "wasm-clang"] as const;
export type ChildName = (typeof CHILD_NAMES)[number];

/** An ES module that imports only Node's own. It expects `parentUrl` to be declared, to find packages from. */
export function childSource(name: ChildName): string {
  const { outputFiles } = buildSync({
    entryPoints: [fileURLToPath(new URL(`${name}.ts`, import.meta.url))],
    bundle: true,
    format: "esm",
    platform: "node",
    target: "node20",
    packages: "external",
    define: { "import.meta.url": "parentUrl" },
    minifyWhitespace: true,
    write: false,
  });
  return outputFiles[0].text;
}
