import { parseModule, SourceError, verify } from "irsmith";
import { expect, test } from "vitest";
import { verifierCases } from "../support/verifier-cases.ts";

function violationsOf(text) {
  try {
    return verify(parseModule(text));
  } catch (error) {
    // The parser applies the typing rules too, and so finds some violations first.
    if (error instanceof SourceError) return [{ severity: "error", message: error.reason, position: error.position }];
    throw error;
  }
}

test.each(verifierCases().map((row) => [row.title, row]))("%s", (_, { verdict, words, text }) => {
  const violations = violationsOf(text);
  if (verdict === "ok") return expect(violations.map(String)).toEqual([]);
  const worst = violations.filter(({ severity }) => severity === "error");
  expect(worst.length > 0, violations.join("\n")).toBe(verdict === "error");
  expect(violations.map(({ message }) => message).join("\n")).toContain(words);
  expect(violations.every(({ position }) => position?.line > 0 || words === "llvm.dbg.")).toBe(true);
});
