// Reads the public declarations out of the built types.
import { readFileSync } from "node:fs";
import { dirname, join } from "node:path";

const TYPES = "dist/types";
const ENTRIES = {
  irsmith: "index.d.ts",
  "irsmith/c": "c.d.ts",
  "irsmith/passes": "passes.d.ts",
  "irsmith/run": "run.d.ts",
};

export const COMMENT = /\/\*\*[\s\S]*?\*\/\s*/g;
const LINK = /^(import|export) (?:type )?\{([^}]*)\} from "([^"]+)";/gm;
const DECLARATION = /^(?:export )?(?:declare )?(?:abstract )?(?:class|interface|type|function|const) (\w+)/;
/** The builtins' types are derived from their tables, which mention this class. No user ever holds one. */
const UNREACHABLE = new Set(["Site"]);

export interface Declaration {
  readonly path: string;
  readonly name: string;
  /** With its comments. */
  readonly text: string;
}

export interface Section {
  /** Undefined for the types that are not exported, but are part of those that are. */
  readonly entry: string | undefined;
  readonly declarations: readonly Declaration[];
}

interface File {
  /** The statements that declare each name, with their comments. */
  readonly declarations: Map<string, string>;
  /** Where each imported or re-exported name comes from. */
  readonly links: Map<string, { path: string; name: string }>;
}

const files = new Map<string, File>();

function load(path: string): File {
  let file = files.get(path);
  if (file !== undefined) return file;
  const text = readFileSync(path, "utf8");
  file = { declarations: new Map(), links: new Map() };
  for (const [, , names, from] of text.matchAll(LINK)) {
    for (const item of names.split(",")) {
      const [name, alias = name] = item
        .trim()
        .replace(/^type /, "")
        .split(" as ");
      if (name !== "" && from.startsWith("."))
        file.links.set(alias, { path: join(dirname(path), from.replace(/\.ts$/, ".d.ts")), name });
    }
  }
  // tsc starts each statement, or its comment, at the margin.
  for (const statement of text.split(/(?<=[;}]\n)(?=[/a-z])/)) {
    const name = DECLARATION.exec(statement.replace(COMMENT, ""))?.[1];
    if (name !== undefined) file.declarations.set(name, (file.declarations.get(name) ?? "") + statement);
  }
  files.set(path, file);
  return file;
}

/** A union that is derived from an internal table: its keys, or the elements of a list. */
const DERIVED_UNION = /keyof typeof (\w+)|keyof ReturnType<typeof (\w+)>|\(typeof (\w+)\)\[number\]/g;

/** Writes out each derived union. Its members are public, and the rest of its table is not. */
function withUnionsSpelled(path: string, text: string): string {
  return text.replace(DERIVED_UNION, (_, object?: string, maker?: string, list?: string) => {
    const name = object ?? maker ?? list ?? "";
    const table = resolve(path, name);
    const member = list === undefined ? /^ {4}(?:readonly )?"?(\w[^":\n]*)"?:/gm : /"([^"]*)"/g;
    const members = table ? Array.from(bare(table).matchAll(member), ([, word]) => `"${word}"`) : [];
    if (members.length === 0) throw new Error(`${path} takes a union from ${name}, whose members were not found.`);
    return members.join(" | ");
  });
}

function resolve(path: string, name: string): Declaration | undefined {
  const { declarations, links } = load(path);
  const text = declarations.get(name);
  const link = links.get(name);
  return text === undefined
    ? link && resolve(link.path, link.name)
    : { path, name, text: withUnionsSpelled(path, text) };
}

/** A declaration without its comments and its private members. */
export function bare({ text }: Declaration): string {
  return withoutPrivate(text.replace(COMMENT, ""));
}

export function withoutPrivate(text: string): string {
  return text
    .replace(/^(?: +\/\*\*(?:[^*]|\*(?!\/))*\*\/\n)? +(?:private .*|#private;)\n/gm, "")
    .replace(/^(?:export )?(?:declare )?/gm, "")
    .replace(/^\{\};\n/m, "");
}

/** Each declaration once, under the first entry point that has it. */
export function publicSections(): Section[] {
  const seen = new Set<string>();
  const isNew = ({ path, name }: Declaration): boolean =>
    !seen.has(`${path} ${name}`) && Boolean(seen.add(`${path} ${name}`));
  const sections = Object.entries(ENTRIES).map(([entry, file]) => {
    const path = join(TYPES, file);
    const declarations = [...load(path).links.keys()].sort().map((name) => {
      const found = resolve(path, name);
      if (found === undefined) throw new Error(`${entry} exports ${name}, which the types do not declare.`);
      return found;
    });
    return { entry, declarations: declarations.filter(isNew) };
  });

  const all = sections.flatMap(({ declarations }) => declarations);
  const exportedCount = all.length;
  for (const declaration of all) {
    for (const [word] of bare(declaration)
      .replace(/"[^"]*"/g, "")
      .matchAll(/\b[A-Z]\w+/g)) {
      const used = UNREACHABLE.has(word) ? undefined : resolve(declaration.path, word);
      if (used !== undefined && isNew(used)) all.push(used);
    }
  }
  return [...sections, { entry: undefined, declarations: all.slice(exportedCount) }];
}
