import { parseModule, writeBitcode } from "irsmith";
import { expect, test } from "vitest";
import { mayReadFiles } from "../../src/run/native/reads-files.ts";

const inFunction = (code) => `define void @f() {\n  call void asm "${code}", ""()\n  ret void\n}`;

test.each([
  ['module asm ".INCBIN \\22data\\22"', true],
  [inFunction(".include \\22macros.s\\22"), true],
  [inFunction("nop"), false],
])("%s, as text and as bitcode", (text, expected) => {
  expect(mayReadFiles(Buffer.from(text))).toBe(expected);
  expect(mayReadFiles(Buffer.from(writeBitcode(parseModule(text))))).toBe(expected);
});

test("a directive is found wherever it lies in a long text", () => {
  for (let padding = 65_520; padding < 65_540; padding++) {
    expect(mayReadFiles(Buffer.from(`${" ".repeat(padding)}.incbin "data"`))).toBe(true);
  }
});
