// Bundles the library's entry points, since loading a few files starts far sooner than loading hundreds.
import { mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { basename, join, resolve } from "node:path";
import { build, buildSync, type Plugin, transformSync } from "esbuild";
import { asEsModule, type BundledFile, takeApart } from "./bundled-file.ts";
import { PARTS, STAND_INS, withLazyParts } from "./lazy-parts.ts";
import { SETTINGS } from "./settings.ts";

const ENTRIES = { index: "src/index.ts", c: "src/c.ts", passes: "src/passes.ts", run: "src/run.ts" };

/** esbuild makes a chunk for each set of entry points that share code. If all import the whole core, that is one. */
function oneCoreChunk(entries: readonly string[]): Plugin {
  const starts = new Set(entries.map((entry) => resolve(entry)));
  const importCore = `import ${JSON.stringify(resolve(ENTRIES.index))};`;
  return {
    name: "one-core-chunk",
    setup(bundler) {
      bundler.onLoad({ filter: /\.ts$/, namespace: "file" }, ({ path }) => {
        // Some files of the engines are imported on demand, which makes them entry points too.
        if (!starts.has(path) && !path.startsWith(resolve("src/run"))) return undefined;
        return { contents: importCore + readFileSync(path, "utf8"), loader: "ts" };
      });
    },
  };
}

/** Gives each file under the name by which the others import it. */
async function bundle(entryPoints: Record<string, string>, ...plugins: Plugin[]): Promise<Map<string, BundledFile>> {
  const { outputFiles } = await build({
    ...SETTINGS,
    entryPoints,
    plugins: [...plugins, oneCoreChunk(Object.values(entryPoints))],
    logOverride: { "ignored-bare-import": "silent" },
    outdir: "dist",
    splitting: true,
    minifySyntax: true,
    write: false,
  });
  return new Map(outputFiles.map(({ path, text }) => [`./${basename(path)}`, takeApart(text)]));
}

function write(folder: string, texts: Iterable<readonly [name: string, text: string]>): void {
  mkdirSync(folder, { recursive: true });
  for (const [name, text] of texts) {
    // Names stay, for stack traces and the debugger.
    const { code } = transformSync(text, { minifyWhitespace: true, lineLimit: 120, target: SETTINGS.target });
    writeFileSync(join(folder, name), code);
  }
}

export async function buildLibrary(): Promise<void> {
  const portable = await bundle({ ...ENTRIES, "run-browser": "src/run/browser.ts" });
  write(
    "dist",
    Array.from(portable, ([name, file]) => [name, asEsModule(file)] as const),
  );
  write("dist/node", withLazyParts(await bundle({ ...ENTRIES, ...PARTS }, STAND_INS)));
  buildSync({ ...SETTINGS, entryPoints: ["src/run/children/*.ts"], outdir: "dist/children" });
}
