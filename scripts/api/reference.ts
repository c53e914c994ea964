// The API reference: each public declaration with its doc comment, as Markdown.
import { COMMENT, type Declaration, type Section, withoutPrivate } from "./declarations.ts";

const INTRODUCTION = `# API reference

Every public name, by entry point. \`npm run api\` generates this page from the doc comments. The
[guides](../README.md) show how the names work together.`;

const fenced = (code: string): string => `\`\`\`ts fragment\n${code.trim()}\n\`\`\``;

/** A doc comment's text, and then its examples. */
function prose(comment: string): string[] {
  const plain = comment.replace(/^\/\*\* ?|\s*\*\/\s*$/g, "").replace(/^ *\* ?/gm, "");
  const [text, ...examples] = plain.replace(/\{@link ([^}]+)\}/g, "`$1`").split("@example");
  return [text.trim(), ...examples.map(fenced)].filter((part) => part !== "");
}

function entryOf({ name, text }: Declaration): string {
  const [, comment = "", code] = new RegExp(`^(${COMMENT.source})?([^]*)$`).exec(text) as RegExpExecArray;
  const [description, ...examples] = prose(comment);
  return [`### ${name}`, description, fenced(withoutPrivate(code)), ...examples].filter(Boolean).join("\n\n");
}

export function referencePage(sections: readonly Section[]): string {
  const parts = sections.flatMap(({ entry, declarations }) => [
    entry === undefined ? "## Base classes and other types" : `## \`${entry}\``,
    entry === undefined
      ? "These are not exported, but are part of the types above."
      : declarations.map(({ name }) => `\`${name}\``).join(", "),
    ...declarations.map(entryOf),
  ]);
  return `${[INTRODUCTION, ...parts].join("\n\n")}\n`;
}
