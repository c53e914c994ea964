import { parseModule, SourceError, verify } from "irsmith";
import { expect, test, vi } from "vitest";
import { PlainInstructions } from "../../src/verify/plain.ts";
import { FUNCTION, LARGE_FUNCTION, randomEdits } from "../support/edited-functions.ts";
import { verifierCases } from "../support/verifier-cases.ts";

/** The number of faults, which must be the same ones when every instruction goes to the rules. */
function countFaults(module) {
  const found = verify(module).map(String);
  const spies = [
    vi.spyOn(PlainInstructions.prototype, "accepts").mockReturnValue(false),
    vi.spyOn(PlainInstructions.prototype, "typeAt").mockReturnValue(null),
  ];
  try {
    expect(found).toEqual(verify(module).map(String));
  } finally {
    for (const spy of spies) spy.mockRestore();
  }
  return found.length;
}

test.each([
  ["small", FUNCTION],
  ["large", LARGE_FUNCTION],
])("the short way hides no fault of an edited %s function", (_, source) => {
  const counts = randomEdits(2, 300).map((edit) => {
    const module = parseModule(source);
    edit(module.getFunction("f"));
    return countFaults(module);
  });
  expect(counts.filter((count) => count > 0).length).toBeGreaterThan(50);
});

test("the short way hides no fault of the verifier's cases", () => {
  let faults = 0;
  for (const { text } of verifierCases()) {
    try {
      faults += countFaults(parseModule(text));
    } catch (error) {
      if (!(error instanceof SourceError)) throw error;
    }
  }
  expect(faults).toBeGreaterThan(100);
});
