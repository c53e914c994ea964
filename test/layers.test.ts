import { readdirSync, readFileSync } from "node:fs";
import { dirname, join, relative } from "node:path";
import { fileURLToPath } from "node:url";
import { expect, test } from "vitest";

const SOURCE = fileURLToPath(new URL("../src", import.meta.url));
/** The rows of docs/architecture.md. */
const LAYERS = [
  ["support"],
  ["target"],
  ["ir"],
  ["analysis", "versions"],
  ["text", "bitcode"],
  ["verify", "build"],
  ["link"],
  ["io"],
  ["c"],
  ["abi"],
  ["interop"],
  ["builtins"],
  ["clib"],
  ["passes"],
  ["run"],
  ["cli"],
];
const rowOf = (folder) => LAYERS.findIndex((row) => row.includes(folder));
const folderOf = (file) => file.split(/[\\/]/)[0];

const imports = readdirSync(SOURCE, { recursive: true })
  .filter((file) => file.endsWith(".ts") && folderOf(file) !== file)
  .flatMap((file) => {
    const matches = readFileSync(join(SOURCE, file), "utf8").matchAll(
      /(?:^(?:import|export|\})[^=\n]* from |\bimport\()"([^"]+)"/gm,
    );
    return [...matches].map(([, specifier]) => ({ file, specifier }));
  });

test("a folder imports only from the rows above it", () => {
  const upward = imports.filter(({ file, specifier }) => {
    const imported = folderOf(relative(SOURCE, join(SOURCE, dirname(file), specifier)));
    const isAbove = rowOf(imported) >= 0 && rowOf(imported) < rowOf(folderOf(file));
    return specifier.startsWith(".") && imported !== folderOf(file) && !isAbove;
  });
  expect(imports.length).toBeGreaterThan(1000);
  expect(upward).toEqual([]);
});

test("only run and cli import Node or a package", () => {
  expect(
    imports.filter(({ file, specifier }) => !specifier.startsWith(".") && rowOf(folderOf(file)) < rowOf("run")),
  ).toEqual([]);
});
