// Most of an import's time is V8 reading the source, and most programs use a small part of it. Node can load a file in
// the middle of a call, so its build leaves these parts on disk until one of their functions is first called.
import { resolve } from "node:path";
import { pathToFileURL } from "node:url";
import type { Plugin } from "esbuild";
import { asEsModule, asPart, type BundledFile, exportsObject, importInNode } from "./bundled-file.ts";

/** The file at which each part starts. All that it exports must be functions. */
export const PARTS: Readonly<Record<string, string>> = {
  "parse-text": "src/text/parse/module.ts",
  "read-bitcode": "src/bitcode/read/module.ts",
  "write-bitcode": "src/bitcode/write/module.ts",
  verify: "src/verify/verify.ts",
  link: "src/link/link.ts",
  references: "src/analysis/references/index.ts",
  downgrade: "src/versions/downgrade/index.ts",
  dot: "src/text/print/dot.ts",
  intrinsics: "src/ir/intrinsics/index.ts",
  features: "src/target/features.ts",
};

async function standIn(part: string): Promise<string> {
  const exports: Record<string, unknown> = await import(pathToFileURL(PARTS[part]).href);
  const functions = Object.entries(exports).map(([name, value]) => {
    const isPlainFunction = typeof value === "function" && !String(value).startsWith("class");
    if (!isPlainFunction) throw new Error(`${PARTS[part]} is loaded on first call, so ${name} must be a function.`);
    return `export function ${name}(...args) { return loadLazyPart("./${part}.js").${name}(...args); }`;
  });
  return functions.join("\n");
}

/** Gives whatever imports a part a stand-in for it. */
export const STAND_INS: Plugin = {
  name: "stand-ins",
  setup(bundler) {
    const parts = new Map(Object.entries(PARTS).map(([part, file]) => [resolve(file), part]));
    bundler.onResolve({ filter: /^\..*\.ts$/ }, ({ path, resolveDir, kind }) => {
      const file = resolve(resolveDir, path);
      return kind !== "entry-point" && parts.has(file) ? { path: parts.get(file), namespace: "stand-in" } : undefined;
    });
    bundler.onLoad({ filter: /./, namespace: "stand-in" }, async ({ path }) => ({ contents: await standIn(path) }));
  },
};

/** The files that `starts` import, directly or not, with themselves. Files are named as imports name them. */
function reachedFrom(starts: readonly string[], files: ReadonlyMap<string, BundledFile>): Set<string> {
  const reached = new Set(starts);
  for (const name of reached) for (const { from } of files.get(name)?.imports ?? []) reached.add(from);
  return reached;
}

/** The text of each file of Node's build. The core's file gains `loadLazyPart`, which the stand-ins in it call. */
export function withLazyParts(files: ReadonlyMap<string, BundledFile>): Map<string, string> {
  const callers = [...files].filter(([, { body }]) => body.includes("loadLazyPart("));
  if (callers.length !== 1) throw new Error(`The stand-ins are in ${callers.length} files, and must be in one.`);
  const [[coreName, core]] = callers;
  const starts = Object.keys(PARTS).map((part) => `./${part}.js`);
  const lazy = [...reachedFrom(starts, files)].filter((name) => name !== coreName);
  const eager = reachedFrom(
    [...files.keys()].filter((name) => name !== coreName && !lazy.includes(name)),
    files,
  );
  const partName = (name: string): string => name.replace(/\.js$/, ".cjs");
  // Each `require` names its file, so that tools which trace a program's files find them all.
  const loader = `
    import { createRequire as $createRequire } from "node:module";
    const require = $createRequire(import.meta.url);
    const $parts = {
      "${coreName}": () => (${exportsObject(core)}),
      ${lazy.map((name) => `"${name}": () => require("${partName(name)}")(loadLazyPart)`)}
    };
    const $loaded = {};
    function loadLazyPart(name) { return ($loaded[name] ??= $parts[name]()); }`;

  const texts = new Map<string, string>();
  for (const [name, file] of files) {
    // A file that a part shares with an entry point is there twice, so nothing in it may have an identity that matters.
    if (lazy.includes(name) && eager.has(name) && / extends |new WeakMap/.test(file.body)) {
      throw new Error(`${name} has a subclass or a registry, so the core must import it too.`);
    }
    if (lazy.includes(name)) texts.set(partName(name), asPart(file));
    if (eager.has(name)) texts.set(name, asEsModule(file, importInNode) + (file === core ? loader : ""));
  }
  return texts;
}
