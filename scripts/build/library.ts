// Bundles the library's entry points, since a few files load much faster than hundreds. Rolldown does it, because it
// keeps each `const`: esbuild turns them into variables, which V8 must load and check at every use.
import { build } from "rolldown";
import { CHILD_SOURCES, childSourcesModule } from "./child-sources.ts";

const ENTRIES = {
  index: "src/index.ts",
  c: "src/c.ts",
  passes: "src/passes.ts",
  run: "src/run.ts",
  "run-browser": "src/run/browser.ts",
};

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
}
