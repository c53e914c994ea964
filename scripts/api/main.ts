// `npm run api`: writes the listing of the public API and its reference page, from the built types. With `--check`, it
// fails if they are out of date instead. Either way it fails if a public name or member has no doc comment.
import { readFileSync, writeFileSync } from "node:fs";
import { bare, publicSections, type Section } from "./declarations.ts";
import { referencePage } from "./reference.ts";

/** Members that explain themselves, or that their base documents. */
const NEEDS_NO_COMMENT =
  /^(?:private |protected |set |constructor|#|\[|[}\])|&]|(?:readonly |get )?(?:kind|type|name|valueType|operandCount|operand|setOperand|isDeclaration|erase)\b)/;

function undocumented(name: string, text: string): string[] {
  const lines = text.replace(/\/\*\*[\s\S]*?\*\//g, "/**/").split("\n");
  const missing = lines[0] === "/**/" ? [] : [name];
  if (!/^export (?:declare )?(?:abstract )?(?:class|interface) /m.test(text)) return missing;
  for (const [index, line] of lines.entries()) {
    const member = /^ {4}(\w.*)/.exec(line)?.[1];
    if (member === undefined || NEEDS_NO_COMMENT.test(member) || lines[index - 1].trim() === "/**/") continue;
    missing.push(`${name}: ${member}`);
  }
  return missing;
}

function listing(sections: readonly Section[]): string {
  const parts = sections.map(({ entry = "Not exported, but part of the types above", declarations }) => {
    return `\n// ${entry}\n\n${[...new Set(declarations.map(bare))].join("")}`;
  });
  return `// The public API, made by \`npm run api\`. What is here has to keep working.\n${parts.join("")}`;
}

const sections = publicSections();
const missing = sections.flatMap(({ entry, declarations }) =>
  declarations
    .filter((declaration) => entry !== undefined || /\bclass /.test(bare(declaration)))
    .flatMap(({ name, text }) => undocumented(name, text)),
);
if (missing.length > 0) throw new Error(`These have no doc comment:\n${missing.join("\n")}`);

const FILES = { "docs/api.txt": listing(sections), "docs/reference/api.md": referencePage(sections) };
for (const [path, text] of Object.entries(FILES)) {
  if (!process.argv.includes("--check")) writeFileSync(path, text);
  else if (readFileSync(path, "utf8") !== text) throw new Error(`${path} is out of date. Run npm run api.`);
}
