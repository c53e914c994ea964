// Every ```ts block of the manual is a whole program. It must compile against the built types, run, and print the
// ```text block that follows it, if one does.
import { mkdirSync, readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { basename, join } from "node:path";
import { transformSync } from "esbuild";
import { beforeAll, expect, test } from "vitest";
import { ROOT, typeCheck } from "../../support/examples.ts";
import { scratchFolder, tryTool } from "../../support/tools.ts";

/** Inside the package, so that the programs import it by its name. */
const FOLDER = join(ROOT, "out", "docs");
const manual = readdirSync(join(ROOT, "docs"), { recursive: true })
  .filter((name) => name.endsWith(".md"))
  .map((name) => `docs/${name}`);
// The API reference shows declarations, and the examples of doc comments, which have a test of their own.
const pages = ["README.md", "CONTRIBUTING.md", ...manual.filter((page) => page !== "docs/reference/api.md")];
const read = (page) => readFileSync(join(ROOT, page), "utf8");

const examples = pages.flatMap((page) =>
  [...read(page).matchAll(/^```ts\n(.*?)^```\n(?:\n?```text\n(.*?)^```)?/gms)].map(([, code, output], index) => ({
    name: `${basename(page, ".md")}-${index + 1}`,
    code,
    output,
  })),
);

beforeAll(() => {
  rmSync(FOLDER, { recursive: true, force: true });
  mkdirSync(FOLDER, { recursive: true });
  for (const { name, code } of examples) {
    writeFileSync(join(FOLDER, `${name}.ts`), code);
    writeFileSync(join(FOLDER, `${name}.js`), transformSync(code, { loader: "ts" }).code);
  }
});

test("the examples compile, as do the published types", () => {
  expect(examples.length).toBeGreaterThan(20);
  expect(typeCheck(FOLDER)).toMatchObject({ status: 0, stdout: "" });
});

test.each(examples)("$name runs", ({ name, output }) => {
  const { status, stdout, stderr } = tryTool(process.execPath, [join(FOLDER, `${name}.js`)], { cwd: scratchFolder() });
  expect(status, stderr).toBe(0);
  if (output !== undefined) expect(stdout.trimEnd()).toBe(output.trimEnd());
});

const linksOf = (page) =>
  [...read(page).matchAll(/\]\((?!https?:)([^)#\s]+\.(?:md|png|txt))?(?:#([^)]+))?\)/g)].map(([, path, anchor]) => ({
    path: path ? join(page, "..", path) : page,
    anchor,
  }));

const anchorsOf = (page) =>
  [...read(page).matchAll(/^#+ (.*)/gm)].map(([, title]) =>
    title
      .toLowerCase()
      .replace(/[^\w\- ]/g, "")
      .replaceAll(" ", "-"),
  );

test.each(pages)("the links of %s lead to pages and sections that exist", (page) => {
  for (const { path, anchor } of linksOf(page)) {
    expect(() => read(path), path).not.toThrow();
    if (anchor) expect(anchorsOf(path), path).toContain(anchor);
  }
});

test("the index lists every page", () => {
  const listed = ["docs/README.md", ...linksOf("docs/README.md").map(({ path }) => path)];
  expect(manual.filter((page) => !listed.includes(page))).toEqual([]);
});
