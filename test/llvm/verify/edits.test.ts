import { parseModule, verify, writeBitcode } from "irsmith";
import { expect, test } from "vitest";
import { FUNCTION, LARGE_FUNCTION, randomEdits } from "../../support/edited-functions.ts";
import { llvmTool } from "../../support/llvm-tools.ts";
import { canonical, tryTool } from "../../support/tools.ts";

test.each([
  ["small", FUNCTION],
  ["large", LARGE_FUNCTION],
])("LLVM agrees on a %s function after random edits, and reads it alike as text and bitcode", (_, source) => {
  let valid = 0;
  for (const edit of randomEdits(1, 200)) {
    const module = parseModule(source, { file: "<stdin>" });
    module.sourceFilename = "edited";
    edit(module.getFunction("f"));
    const isValid = verify(module).length === 0;
    const text = String(module);
    expect(isValid, text).toBe(tryTool(llvmTool("llvm-as"), ["--disable-output"], { input: text }).status === 0);
    if (!isValid) continue;
    valid++;
    expect(canonical(writeBitcode(module))).toBe(canonical(text));
  }
  expect(valid).toBeGreaterThan(20);
  expect(valid).toBeLessThan(180);
});
