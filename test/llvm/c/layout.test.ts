import { expect, test } from "vitest";
import { compareWithGcc, GCC_TARGETS } from "../../support/c-gcc.ts";
import { compareLayouts } from "../../support/c-layouts.ts";
import { C_TARGETS } from "../../support/c-types.ts";
import { scratchFolder } from "../../support/tools.ts";

test.each(C_TARGETS)("random records are laid out as Clang lays them out on %s", (target) => {
  expect(compareLayouts(target, C_TARGETS.indexOf(target), 400)).toEqual([]);
});

test("abi warns of every random type on which GCC and Clang disagree", () => {
  const results = Object.keys(GCC_TARGETS).map((target) => compareWithGcc(target, 1, 80, scratchFolder()));
  expect(results.flatMap((result) => result.unwarned)).toEqual([]);
  expect(results.reduce((sum, result) => sum + result.harmed, 0)).toBeGreaterThan(0);
});
