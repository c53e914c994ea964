// Takes apart a file that esbuild has written, and puts it together again with its code in a function. V8 takes a
// function's variables for constants if nothing assigns them, but it loads and checks a module's at each use.

const IMPORT = /^import (?:\{([^}]*)\} from )?"([^"]+)";\n/gm;
const EXPORT = /^export \{([^}]*)\};\n/m;

/** A name inside a file, and what other files know it by. */
interface Binding {
  readonly local: string;
  readonly shared: string;
}

interface Import {
  readonly from: string;
  readonly bindings: readonly Binding[];
}

export interface BundledFile {
  readonly imports: readonly Import[];
  readonly exports: readonly Binding[];
  readonly body: string;
}

/** The entries of an import or export list, each as the names before and after its `as`. */
function entriesOf(list = ""): [string, string][] {
  const entries = list.split(",").filter((entry) => entry.trim() !== "");
  return entries.map((entry) => entry.trim().split(" as ")).map(([name, alias = name]) => [name, alias]);
}

export function takeApart(source: string): BundledFile {
  return {
    imports: Array.from(source.matchAll(IMPORT), ([, list, from]) => ({
      from,
      bindings: entriesOf(list).map(([shared, local]) => ({ local, shared })),
    })),
    exports: entriesOf(EXPORT.exec(source)?.[1]).map(([local, shared]) => ({ local, shared })),
    body: source.replace(IMPORT, "").replace(EXPORT, ""),
  };
}

/** Outside the function a name has a prefix, or esbuild would rename the one inside. */
const outer = (local: string): string => `$${local}`;

/** An object of what an ES module exports, for code at its top level. */
export function exportsObject({ exports }: BundledFile): string {
  return `{${exports.map(({ local, shared }) => `${shared}: ${outer(local)}`)}}`;
}

function importAnywhere({ from, bindings }: Import): string {
  return `import {${bindings.map(({ local, shared }) => `${shared} as ${outer(local)}`)}} from "${from}";`;
}

/** Importing a built-in module would load all its parts, used or not. */
export function importInNode(entry: Import): string {
  if (!entry.from.startsWith("node:")) return importAnywhere(entry);
  const pattern = entry.bindings.map(({ local, shared }) => `${shared}: ${outer(local)}`);
  return `const {${pattern}} = process.getBuiltinModule("${entry.from}");`;
}

export function asEsModule({ imports, exports, body }: BundledFile, spellImport = importAnywhere): string {
  const imported = imports.flatMap(({ bindings }) => bindings.map(({ local }) => local));
  const own = [...new Set(exports.map(({ local }) => local))].filter((local) => !imported.includes(local));
  return [
    ...imports.map(spellImport),
    `const [${own.map(outer)}] = (function (${imported}) {\n${body}\nreturn [${own}];})(${imported.map(outer)});`,
    `export {${exports.map(({ local, shared }) => `${outer(local)} as ${shared}`)}};`,
  ].join("\n");
}

/** A CommonJS file whose value is a function. That takes the means to load other files, and gives the exports. */
export function asPart({ imports, exports, body }: BundledFile): string {
  return [
    '"use strict"; module.exports = (function (loadLazyPart) {',
    ...imports.map(({ from, bindings }) => {
      return `const {${bindings.map(({ local, shared }) => `${shared}: ${local}`)}} = loadLazyPart("${from}");`;
    }),
    body,
    `return {${exports.map(({ local, shared }) => `${shared}: ${local}`)}};});`,
  ].join("\n");
}
