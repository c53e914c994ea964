// Bundles the library's entry points, since loading a few files starts far sooner than loading hundreds.
import { mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { dirname, resolve } from "node:path";
import { build, buildSync, type Plugin, transformSync } from "esbuild";
import { SETTINGS } from "./settings.ts";

const IMPORT = /^import (?:\{([^}]*)\} from )?("[^"]+");\n/gm;
const EXPORT = /^export \{([^}]*)\};\n/m;

/** The entries of an import or export list: each name, and what it goes by. */
function entriesOf(list = ""): [name: string, alias: string][] {
  const entries = list.split(",").filter((entry) => entry.trim() !== "");
  return entries.map((entry) => entry.trim().split(" as ")).map(([name, alias = name]) => [name, alias]);
}

/**
 * Moves a bundled file's code into a function. V8 takes a function's variables for constants if nothing assigns them,
 * but it loads and checks a module's at each use, which slows every hot loop.
 */
function enclose(source: string): string {
  // Outside the function a name has a prefix, or esbuild would rename the one inside.
  const outer = (names: readonly string[]): string => names.map((name) => `$${name}`).join();
  const imports = [...source.matchAll(IMPORT)].map(([, list, from]) => ({ entries: entriesOf(list), from }));
  const imported = imports.flatMap(({ entries }) => entries.map(([, local]) => local));
  const exports = entriesOf(EXPORT.exec(source)?.[1]);
  const own = [...new Set(exports.map(([local]) => local))].filter((local) => !imported.includes(local));
  return [
    ...imports.map(
      ({ entries, from }) => `import {${entries.map(([name, local]) => `${name} as $${local}`)}} from ${from};`,
    ),
    `const [${outer(own)}] = (function (${imported}) {`,
    source.replace(IMPORT, "").replace(EXPORT, ""),
    `return [${own}];})(${outer(imported)});`,
    `export {${exports.map(([local, name]) => `$${local} as ${name}`)}};`,
  ].join("\n");
}

/** esbuild makes a chunk for each set of entry points that share code. If all import the whole core, that is one. */
const ONE_CORE_CHUNK: Plugin = {
  name: "one-core-chunk",
  setup(bundler) {
    bundler.onLoad({ filter: /src[\\/](c\.ts|passes\.ts|run\.ts|run[\\/].*)$/ }, ({ path }) => ({
      contents: `import ${JSON.stringify(resolve("src/index.ts"))};\n${readFileSync(path, "utf8")}`,
      loader: "ts",
    }));
  },
};

export async function buildLibrary(): Promise<void> {
  const { outputFiles } = await build({
    ...SETTINGS,
    entryPoints: {
      index: "src/index.ts",
      c: "src/c.ts",
      passes: "src/passes.ts",
      run: "src/run.ts",
      "run-browser": "src/run/browser.ts",
    },
    plugins: [ONE_CORE_CHUNK],
    logOverride: { "ignored-bare-import": "silent" },
    outdir: "dist",
    chunkNames: "chunks/[name]-[hash]",
    splitting: true,
    minifySyntax: true,
    write: false,
  });
  for (const { path, text } of outputFiles) {
    // Most of an import's time is V8 reading the source. Names stay, for stack traces and the debugger.
    const { code } = transformSync(enclose(text), { minifyWhitespace: true, lineLimit: 120, target: SETTINGS.target });
    mkdirSync(dirname(path), { recursive: true });
    writeFileSync(path, code);
  }
  buildSync({ ...SETTINGS, entryPoints: ["src/run/children/*.ts"], outdir: "dist/children" });
}
