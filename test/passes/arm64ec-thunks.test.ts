import { expect, test } from "vitest";
import { assertValid, parseModule } from "../../src/index.ts";
import { lowerWithSeparateThunks, sharesThunksWrongly } from "../../src/passes/arm64ec/lower.ts";

const moduleOf = (...types) => {
  const definitions = types.map((type, index) => `define void @f${index}(${type} %x) { ret void }`);
  return parseModule(`target triple = "arm64ec-pc-windows-msvc"\n${definitions.join("\n")}`);
};

test("signatures that LLVM would give one thunk get one each if their registers differ", () => {
  expect(sharesThunksWrongly(moduleOf("[2 x i64]", "[2 x ptr]"))).toBe(false);
  const module = moduleOf("[2 x i64]", "<4 x float>");
  expect(sharesThunksWrongly(module)).toBe(true);
  lowerWithSeparateThunks(module);
  assertValid(module);
  expect(module.functions.filter(({ name }) => name.includes("entry_thunk"))).toHaveLength(2);
});
