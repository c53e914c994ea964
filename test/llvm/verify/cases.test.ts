import { expect, test } from "vitest";
import { llvmTool } from "../../support/llvm-tools.ts";
import { tryTool } from "../../support/tools.ts";
import { verifierCases } from "../../support/verifier-cases.ts";

test.each(verifierCases().map((row) => [row.title, row]))("LLVM agrees on %s", (_, { verdict, text }) => {
  const { status, stderr } = tryTool(llvmTool("llvm-as"), ["--disable-output"], { input: text });
  expect(status !== 0 ? "error" : stderr !== "" ? "warning" : "ok", stderr).toBe(verdict);
  // A slip in a case's syntax would make any verdict of error true.
  expect(stderr).not.toMatch(/:\d+:\d+: error/);
});
