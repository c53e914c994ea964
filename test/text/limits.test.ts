import { parseModule } from "irsmith";
import { expect, test } from "vitest";

const lines = (count: number, line: (index: number) => string) =>
  Array.from({ length: count }, (_, index) => line(index)).join("\n");
const nested = (depth: number, open: string, core: string, close: string) =>
  open.repeat(depth) + core + close.repeat(depth);

const NESTINGS: Record<string, (depth: number) => string> = {
  "array types": (depth) => `@g = external global ${nested(depth, "[1 x ", "i8", "]")}`,
  "function types": (depth) => `@g = external global ${nested(depth, "void (", "i8", ")*")}`,
  expressions: (depth) => `@g = global ${nested(depth, "ptr getelementptr (i8, ", "ptr @g", ", i8 1)")}`,
  sums: (depth) => `@g = global ${nested(depth, "i64 add (", "i64 ptrtoint (ptr @g to i64)", ", i64 1)")}`,
  tuples: (depth) => `!n = !{!0}\n!0 = ${nested(depth, "!{", "null", "}")}`,
  "debug nodes": (depth) => `!n = !{!0}\n!0 = ${nested(depth, "!DINamespace(scope: ", "null", ")")}`,
  "structs defined before use": (depth) =>
    `%t0 = type {}\n${lines(depth, (index) => `%t${index + 1} = type { %t${index} }`)}`,
  "structs defined after use": (depth) =>
    `${lines(depth, (index) => `%t${index} = type { %t${index + 1} }`)}\n%t${depth} = type {}`,
};

test.each(Object.entries(NESTINGS))("%s nest up to a stated limit", (_, make) => {
  expect(() => String(parseModule(make(990)))).not.toThrow();
  expect(() => parseModule(make(20_000))).toThrow(/^<input>:\d+:\d+: error: .* nested more than 1000 levels/);
});

const CHAIN = 100_000;

test("a long chain of nodes is read and printed", () => {
  const text = `!n = !{!0}\n\n${lines(CHAIN, (index) => `!${index} = !{!${index + 1}}`)}\n!${CHAIN} = !{}\n`;
  expect(String(parseModule(text)).endsWith(text)).toBe(true);
});

test("a long chain of blocks is read", () => {
  const text = `define void @f() {\n${lines(CHAIN, (index) => `${index}: br label %${index + 1}`)}\nret void\n}`;
  const { blocks } = parseModule(text).getFunction("f");
  expect(blocks.length).toBe(CHAIN + 1);
  expect(blocks.every((block) => block.successors[0] === block.next)).toBe(true);
});

test("the highest numbers cost no more than low ones", () => {
  const text =
    "@4294967294 = global i8 0\ndefine i8 @f(i8 %4000000000) { ret i8 %4000000000 }\n!n = !{!4294967295}\n!4294967295 = !{}";
  expect(String(parseModule(text))).toContain("ret i8 %0");
});
