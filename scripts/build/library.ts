// Bundles the library's entry points, since a few files load much faster than hundreds. Rolldown does it, because it
// keeps each `const`: esbuild turns them into variables, which V8 must load and check at every use.
import { writeFileSync } from "node:fs";
import { build, type Plugin } from "rolldown";
import { minify_sync } from "terser";
import { PRECOMPUTED, precomputedModule } from "./precomputed.ts";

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

/**
 * Terser shortens each chunk, and inlines nothing. It also breaks the lines, since Node shows the source line of an
 * uncaught error. And V8 scans ASCII and plain strings faster than the UTF-8 and template literals that Rolldown leaves.
 */
const REPRINT: Plugin = {
  name: "reprint",
  generateBundle(_, files) {
    for (const file of Object.values(files)) {
      if (file.type !== "chunk") continue;
      const compress = {
        inline: false,
        reduce_funcs: false,
        reduce_vars: false,
        keep_fnames: true,
        keep_classnames: true,
      };
      const format = { ascii_only: true, max_line_len: 200 };
      file.code = minify_sync(file.code, { module: true, mangle: false, compress, format }).code as string;
    }
  },
};

export async function buildLibrary(): Promise<void> {
  await build({
    input: ENTRIES,
    platform: "neutral",
    external: /^[^./]/,
    tsconfig: "tsconfig.json",
    checks: { bundlerTimings: false },
    transform: { target: "node20" },
    plugins: [{ name: "precomputed", load: { filter: { id: PRECOMPUTED }, handler: precomputedModule } }],
    output: {
      dir: "dist",
      chunkFileNames: "shared-[hash].js",
      // The core is one file, with all that it imports.
      codeSplitting: { groups: [{ name: "core", test: /src[\\/]index\.ts$/ }] },
      // Most of an import's time goes on scanning the text. Functions and classes keep their names, for stack traces.
      // `compress` would turn some functions into closures, which are slower.
      minify: { compress: false, mangle: { toplevel: true, keepNames: true } },
      plugins: [REPRINT],
      comments: false,
    },
  });
  for (const entry of ["index", "c", "passes", "run"]) {
    writeFileSync(`dist/${entry}.cjs`, requireStub(entry));
    writeFileSync(`dist/${entry}.d.cts`, `export * from "./types/${entry}.js";\n`);
  }
}
