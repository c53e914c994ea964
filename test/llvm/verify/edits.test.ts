import { parseModule, verify, writeBitcode } from "irsmith";
import { expect, test } from "vitest";
import { FUNCTION, randomEdits } from "../../support/edited-functions.ts";
import { canonical, tryTool } from "../../support/tools.ts";

test("LLVM agrees on randomly edited functions, and reads the valid ones alike as text and bitcode", () => {
  let valid = 0;
  for (const edit of randomEdits(1, 200)) {
    const module = parseModule(FUNCTION, { file: "<stdin>" });
    module.sourceFilename = "edited";
    edit(module.getFunction("f"));
    const isValid = verify(module).length === 0;
    const text = String(module);
    expect(isValid, text).toBe(tryTool("llvm-as-22", ["--disable-output"], { input: text }).status === 0);
    if (!isValid) continue;
    valid++;
    expect(canonical(writeBitcode(module))).toBe(canonical(text));
  }
  expect(valid).toBeGreaterThan(20);
  expect(valid).toBeLessThan(180);
});
