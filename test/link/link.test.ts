import { cloneModule, LinkError, link, Module, parseModule, UsageError, verify } from "irsmith";
import { expect, test } from "vitest";
import { clashCases, linkCases } from "../support/link-cases.ts";
import { textFixtures } from "../support/text-fixtures.ts";

const pair = (destination: string, source: string) => [
  parseModule(destination, { file: "a" }),
  parseModule(source, { file: "b" }),
];

test.each(linkCases)("%s: the source is unchanged, and links again alike", (_, first, second) => {
  const [destination, source] = pair(first, second);
  const before = String(source);
  const again = cloneModule(parseModule(first, { file: "a" }));
  link(destination, source);
  link(again, source);
  expect(verify(destination)).toEqual([]);
  expect(String(source)).toBe(before);
  expect(String(again)).toBe(String(destination));
});

test.each([
  ...clashCases,
  [
    '"x86_64-linux-gnu" in "a", and "aarch64-linux-gnu" in "b"',
    'target triple = "x86_64-linux-gnu"',
    'target triple = "aarch64-linux-gnu"',
  ],
  [
    'dataLayout is "p:32:32" in "a", and "p:64:64" in "b"',
    'target datalayout = "p:32:32"',
    'target datalayout = "p:64:64"',
  ],
])("a clash leaves the destination unchanged: %s", (message, first, second) => {
  const [destination, source] = pair(first, second);
  const before = String(destination);
  expect(() => link(destination, source)).toThrow(LinkError);
  expect(() => link(destination, source)).toThrow(message);
  expect(String(destination)).toBe(before);
});

test.each([
  ["x86_64-unknown-linux-gnu", "x86_64-pc-linux-gnu", "x86_64-unknown-linux-gnu"],
  ["arm64-apple-macosx11.0.0", "arm64-apple-macosx13.0.0", "arm64-apple-macosx13.0.0"],
  ["x86_64-pc-windows-msvc", "x86_64-pc-windows-msvc19.33.0", "x86_64-pc-windows-msvc"],
])("%s and %s are one platform", (first, second, merged) => {
  const [destination, source] = pair(`target triple = "${first}"`, `target triple = "${second}"`);
  link(destination, source);
  expect(destination.triple).toBe(merged);
});

test("a declaration that a compiler holds becomes the definition", () => {
  const [destination, source] = pair("declare i32 @f(i32)", "define i32 @f(i32 %x) { ret i32 %x }");
  const declared = destination.getFunction("f");
  link(destination, source, { internalize: true });
  expect(destination.getFunction("f")).toBe(declared);
  expect(declared.entry.last.operand(0)).toBe(declared.params[0]);
  expect(declared.linkage).toBe("internal");
});

test("of two globals with one name, the local one is renamed", () => {
  const [destination, source] = pair(
    "@a = internal global i8 1\n@b = global i8 2",
    "@a = global ptr @b\n@b = internal global i8 3\n@b.1 = global i8 4",
  );
  link(destination, source);
  expect(String(destination)).toContain("@a.1 = internal global i8 1");
  expect(destination.getVariable("a").initializer.initializer.signed).toBe(3n);
  expect(destination.getVariable("b").initializer.signed).toBe(2n);
  expect(destination.getVariable("b.1").initializer.signed).toBe(4n);
});

test("flags that ask for a warning get one", () => {
  const [destination, source] = [4, 5].map((version) => {
    const module = new Module(`v${version}`);
    module.setFlag("Dwarf Version", version, "warning");
    return module;
  });
  expect(link(destination, source).warnings).toEqual([
    'the module flag "Dwarf Version" is i32 4 in "v4", and i32 5 in "v5"',
  ]);
});

test("a chain of aliases goes with the comdat at its end", () => {
  const chain = (value) => `$a0 = comdat any
    @a0 = weak_odr global i32 ${value}, comdat
    @a2 = weak_odr alias i32, ptr @a1
    @a1 = weak_odr alias i32, ptr @a0`;
  const [destination, source] = pair(chain(1), `${chain(2)}\n@a3 = weak_odr alias i32, ptr @a2`);
  link(destination, source);
  expect(destination.globals.map(({ name }) => name)).toEqual(["a0", "a2", "a1"]);
  expect(destination.getVariable("a0").initializer.signed).toBe(1n);
});

test.each(linkCases)("%s: a list links as its modules do in turn", (_, first, second) => {
  const [atOnce, inTurn] = [new Module(), new Module()];
  link(atOnce, pair(first, second));
  for (const source of pair(first, second)) link(inTurn, source);
  expect(String(atOnce)).toBe(String(inTurn));
});

test("a list is internalized once all of it is linked", () => {
  const program = parseModule("declare void @first()\ndeclare void @second()");
  const sources = pair(
    "define void @first() { ret void }",
    "declare void @first()\ndefine void @second() { call void @first()\nret void }",
  );
  link(program, sources, { internalize: true });
  expect(program.functions.map(({ linkage, name }) => `${linkage} ${name}`)).toEqual([
    "internal first",
    "internal second",
  ]);
});

test("misuse is refused", () => {
  const module = new Module();
  expect(() => link(module, module)).toThrow("cloneModule");
  expect(() => link(module, [new Module(), module])).toThrow("cloneModule");
  expect(() => link(module, [new Module(), null])).toThrow("link takes modules, not null");
  expect(() => link(module, "runtime.ll")).toThrow(UsageError);
  expect(() => link(module, new Module(), { onlyneeded: true })).toThrow("onlyNeeded");
});

test.each(textFixtures)("a clone of $name is the same, and stands alone", ({ text }) => {
  const module = parseModule(text);
  const before = String(module);
  const clone = cloneModule(module);
  expect(String(clone)).toBe(before);
  for (const global of module.globals) global.name = module.uniqueName("renamed");
  for (const nodes of module.namedMetadata.values()) for (const node of nodes) node.distinct = true;
  for (const fn of module.functions) for (const instruction of fn.instructions) instruction.name = "";
  expect(String(clone)).toBe(before);
});
