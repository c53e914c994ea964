import { parseModule, SourceError, verify } from "irsmith";
import { expect, test } from "vitest";
import { verifierCases } from "../support/verifier-cases.ts";

function faultsOf(text) {
  try {
    return verify(parseModule(text));
  } catch (error) {
    // The parser applies the typing rules too, and so finds some faults first.
    if (error instanceof SourceError) return [{ severity: "error", message: error.reason, position: error.position }];
    throw error;
  }
}

test.each(verifierCases().map((row) => [row.title, row]))("%s", (_, { verdict, words, text }) => {
  const faults = faultsOf(text);
  if (verdict === "ok") return expect(faults.map(String)).toEqual([]);
  const worst = faults.filter(({ severity }) => severity === "error");
  expect(worst.length > 0, faults.join("\n")).toBe(verdict === "error");
  expect(faults.map(({ message }) => message).join("\n")).toContain(words);
  expect(faults.every(({ position }) => position?.line > 0 || words === "llvm.dbg.")).toBe(true);
});
