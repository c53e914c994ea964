// Every `@example` in the source must compile against the built types. An example may use any public name, and the
// variables of ../../fixtures/docs/context.txt.
import { copyFileSync, mkdirSync, readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { ROOT, typeCheck } from "../../support/examples.ts";

/** Inside the package, so that the examples import it by its name. */
const FOLDER = join(ROOT, "out", "doc-comments");
const ENTRIES = { irsmith: "index", "irsmith/c": "c", "irsmith/passes": "passes", "irsmith/run": "run" };

const examples = readdirSync(join(ROOT, "src"), { recursive: true })
  .filter((file) => file.endsWith(".ts"))
  .flatMap((file) => {
    const text = readFileSync(join(ROOT, "src", file), "utf8");
    return [...text.matchAll(/@example\b(.*?)(?=\*\/|@example|@internal)/gs)].map(({ 1: code, index }) => ({
      name: `${file.replaceAll("/", "_")}_${text.slice(0, index).split("\n").length}`,
      code: code.replace(/^ *\* ?/gm, "").replace(/^\s*(\{.*\})\s*$/, "($1)"),
    }));
  });

/** The entry point of each public name. */
const origins = new Map(
  Object.entries(ENTRIES).flatMap(([entry, file]) => {
    const lists = readFileSync(join(ROOT, "src", `${file}.ts`), "utf8").match(/(?<=export (type )?\{)[^}]*/g);
    return lists.flatMap((list) => list.match(/\w+(?=\s*(,|$))/g)).map((name) => [name, entry]);
  }),
);

const CONTEXT = join(ROOT, "test/fixtures/docs/context.txt");
for (const name of readFileSync(CONTEXT, "utf8").match(/(?<=(const|,) )\w+(?=: )|\w+FileSync/g))
  origins.set(name, "./context.js");

test("the examples in doc comments compile", () => {
  rmSync(FOLDER, { recursive: true, force: true });
  mkdirSync(FOLDER, { recursive: true });
  for (const { name, code } of examples) {
    const used = [...new Set(code.match(/\w+/g))].filter((word) => origins.has(word));
    const imports = used.map((word) => `import { ${word} } from "${origins.get(word)}";`).join(" ");
    writeFileSync(join(FOLDER, `${name}.ts`), `${imports} export async function example() {${code}\n}`);
  }
  copyFileSync(CONTEXT, join(FOLDER, "context.ts"));
  expect(examples.length).toBeGreaterThan(70);
  expect(typeCheck(FOLDER)).toMatchObject({ status: 0, stdout: "" });
});
