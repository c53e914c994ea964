import { parseModule } from "irsmith";
import { expect, test } from "vitest";
import { llvmTool } from "../../support/llvm-tools.ts";
import { malformedTexts, textFixtures } from "../../support/text-fixtures.ts";
import { canonical, tryTool } from "../../support/tools.ts";

test.each(textFixtures)("$name is the same module when read and printed", ({ text }) => {
  expect(canonical(String(parseModule(text)))).toBe(canonical(text));
});

test("LLVM's parser refuses each text that ours must", () => {
  const isAccepted = ([marked]) =>
    tryTool(llvmTool("llvm-as"), ["-disable-verify"], { input: marked.replace("‸", "") }).status === 0;
  expect(malformedTexts.filter(isAccepted)).toEqual([]);
});
