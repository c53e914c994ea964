// Every ```ts block of the manual is a whole program. It must compile against the built types, run, and print the
// ```text block that follows it, if one does.
import { mkdirSync, readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { transformSync } from "esbuild";
import { beforeAll, expect, test } from "vitest";
import { ROOT } from "../../support/examples.ts";
import { scratchFolder, tryTool } from "../../support/tools.ts";

/** Inside the package, so that the programs import it by its name. */
const FOLDER = join(ROOT, "out", "docs");
const pages = ["README.md", "CONTRIBUTING.md", ...readdirSync(join(ROOT, "docs")).map((name) => `docs/${name}`)].filter(
  (name) => name.endsWith(".md"),
);
const read = (page) => readFileSync(join(ROOT, page), "utf8");

const examples = pages.flatMap((page) =>
  [...read(page).matchAll(/^```ts\n(.*?)^```\n(?:\n?```text\n(.*?)^```)?/gms)].map(([, code, output], index) => ({
    name: `${page.replace(/^docs\/|\.md$/g, "")}-${index + 1}`,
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
  const compilerOptions = {
    strict: true,
    noEmit: true,
    module: "nodenext",
    target: "es2023",
    lib: ["es2023"],
    types: ["node"],
  };
  writeFileSync(join(FOLDER, "tsconfig.json"), JSON.stringify({ compilerOptions }));
  expect(examples.length).toBeGreaterThan(20);
  expect(tryTool(process.execPath, [join(ROOT, "node_modules/typescript/bin/tsc"), "-p", FOLDER])).toMatchObject({
    status: 0,
    stdout: "",
  });
});

test.each(examples)("$name runs", ({ name, output }) => {
  const { status, stdout, stderr } = tryTool(process.execPath, [join(FOLDER, `${name}.js`)], { cwd: scratchFolder() });
  expect(status, stderr).toBe(0);
  if (output !== undefined) expect(stdout.trimEnd()).toBe(output.trimEnd());
});

test("links lead to pages that exist, and the README lists them all", () => {
  const linksOf = (page) =>
    [...read(page).matchAll(/\]\((?!https?:)([^)#]+\.(?:md|png|txt))[^)]*\)/g)].map(([, link]) =>
      join(page, "..", link),
    );
  for (const link of pages.flatMap(linksOf)) expect(() => read(link), link).not.toThrow();
  expect(pages.filter((page) => page !== "README.md" && !linksOf("README.md").includes(page))).toEqual([]);
});
