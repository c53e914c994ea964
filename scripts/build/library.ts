// Bundles the library's entry points, since a few files load much faster than hundreds. Rolldown does it, because it
// keeps each `const`: esbuild turns them into variables, which V8 must load and check at every use.
import { writeFileSync } from "node:fs";
import { build } from "rolldown";
import { CHILD_SOURCES, childSourcesModule } from "./child-sources.ts";

const ENTRIES = {
  index: "src/index.ts",
  c: "src/c.ts",
  passes: "src/passes.ts",
  run: "src/run.ts",
  "run-browser": "src/run/browser.ts",
};

/**
 * What `require` gets: the same ES module, so there is never a second copy. The `require` that Node gives a CommonJS
 * file under a loader such as tsx cannot load an ES module, but one from `createRequire` can.
 */
function requireStub(entry: string): string {
  return `module.exports = require("node:module").createRequire(__filename)("./${entry}.js");\n`;
}

export async function buildLibrary(): Promise<void> {
  await build({
    input: ENTRIES,
    platform: "neutral",
    external: /^[^./]/,
    tsconfig: "tsconfig.json",
    transform: { target: "node20" },
    plugins: [{ name: "child-sources", load: { filter: { id: CHILD_SOURCES }, handler: childSourcesModule } }],
    output: {
      dir: "dist",
      chunkFileNames: "shared-[hash].js",
      // The core is one file, with all that it imports.
      codeSplitting: { groups: [{ name: "core", test: /src[\\/]index\.ts$/ }] },
      // Names stay, for stack traces and the debugger.
      minify: { compress: false, mangle: false, codegen: { removeWhitespace: false } },
      comments: false,
    },
  });
  for (const entry of ["index", "c", "passes", "run"]) {
    writeFileSync(`dist/${entry}.cjs`, requireStub(entry));
    writeFileSync(`dist/${entry}.d.cts`, `export * from "./types/${entry}.js";\n`);
  }
}
