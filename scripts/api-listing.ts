// `npm run api`: writes docs/api.txt, the public API as the built types declare it. With `--check`, it fails if that
// file is out of date instead. Either way it fails if a public name or member has no doc comment.
import { readFileSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";

const TYPES = "dist/types";
const LISTING = "docs/api.txt";
const ENTRIES = {
  irsmith: "index.d.ts",
  "irsmith/c": "c.d.ts",
  "irsmith/passes": "passes.d.ts",
  "irsmith/run": "run.d.ts",
};

const COMMENT = /\/\*\*[\s\S]*?\*\/\s*/g;
const LINK = /^(import|export) (?:type )?\{([^}]*)\} from "([^"]+)";/gm;
const DECLARATION = /^(?:export )?(?:declare )?(?:abstract )?(?:class|interface|type|function|const) (\w+)/;
/** Members that explain themselves, or that their base documents. */
const NEEDS_NO_COMMENT =
  /^(?:private |protected |set |constructor|#|\[|[}\])|&]|(?:readonly |get )?(?:kind|type|name|valueType|operandCount|operand|setOperand|isDeclaration|erase)\b)/;

/** The builtins' types are derived from their tables, which mention this class. No user ever holds one. */
const UNREACHABLE = new Set(["Site"]);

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

function resolve(path: string, name: string): { path: string; name: string; text: string } | undefined {
  const { declarations, links } = load(path);
  const text = declarations.get(name);
  const link = links.get(name);
  return text === undefined ? link && resolve(link.path, link.name) : { path, name, text };
}

function undocumented(name: string, text: string): string[] {
  const lines = text.replace(/\/\*\*[\s\S]*?\*\//g, "/**/").split("\n");
  const faults = lines[0] === "/**/" ? [] : [name];
  if (!/^export (?:declare )?(?:abstract )?(?:class|interface) /m.test(text)) return faults;
  for (const [index, line] of lines.entries()) {
    const member = /^ {4}(\w.*)/.exec(line)?.[1];
    if (member === undefined || NEEDS_NO_COMMENT.test(member) || lines[index - 1].trim() === "/**/") continue;
    faults.push(`${name}: ${member}`);
  }
  return faults;
}

const listed = new Set<string>();
const faults: string[] = [];
const reached: { path: string; name: string; text: string }[] = [];

function list(found: { path: string; name: string; text: string }, isExported: boolean): string {
  const key = `${found.path} ${found.name}`;
  if (listed.has(key)) return "";
  listed.add(key);
  const bare = found.text.replace(COMMENT, "").replace(/^ +(?:private .*|#private;)\n/gm, "");
  if (isExported || /\bclass /.test(bare)) faults.push(...undocumented(found.name, found.text));
  for (const [word] of bare.replace(/"[^"]*"/g, "").matchAll(/\b[A-Z]\w+/g)) {
    const used = UNREACHABLE.has(word) ? undefined : resolve(found.path, word);
    if (used !== undefined) reached.push(used);
  }
  return bare.replace(/^(?:export )?(?:declare )?/gm, "").replace(/^\{\};\n/m, "");
}

let listing = "// The public API, made by `npm run api`. What is here has to keep working.\n";
for (const [entry, file] of Object.entries(ENTRIES)) {
  const path = join(TYPES, file);
  listing += `\n// ${entry}\n\n`;
  for (const name of [...load(path).links.keys()].sort()) {
    const found = resolve(path, name);
    if (found === undefined) throw new Error(`${entry} exports ${name}, which the types do not declare.`);
    listing += list(found, true);
  }
}
listing += "\n// Not exported, but part of the types above\n\n";
for (const found of reached) listing += list(found, false);

if (faults.length > 0) throw new Error(`These have no doc comment:\n${faults.join("\n")}`);
if (!process.argv.includes("--check")) writeFileSync(LISTING, listing);
else if (readFileSync(LISTING, "utf8") !== listing) throw new Error(`${LISTING} is out of date. Run npm run api.`);
