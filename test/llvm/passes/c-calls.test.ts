import { expect, test } from "vitest";
import { GCC_TARGETS } from "../../support/c-gcc.ts";
import { runCalls } from "../../support/call-runs.ts";
import { obviousSide, WITHOUT_HEADER } from "../../support/obvious-calls.ts";
import { scratchFolder } from "../../support/tools.ts";

const COUNT = Number(process.env.C_CALL_SAMPLES ?? 15);
const SEED = Number(process.env.C_CALL_SEED ?? 1);
const TARGETS = [...Object.keys(GCC_TARGETS), "x86_64-w64-windows-gnu"];

test.each(TARGETS)("lowered by their IR types, calls carry every value to and from GCC's code on %s", (target) => {
  const build = (header, cases, machine) => obviousSide(header, cases, machine, false);
  const batch = { target, seed: SEED, count: COUNT, folder: scratchFolder(), build, caseOptions: WITHOUT_HEADER };
  expect(runCalls(batch)).toEqual({ failures: [], excused: 0 });
});

test.each(TARGETS)("lowered by a header, calls carry every value to and from GCC's code on %s", (target) => {
  const build = (header, cases, machine) => obviousSide(header, cases, machine, true);
  // No header can give the type of a variadic argument.
  const batch = { target, seed: SEED, count: COUNT, folder: scratchFolder(), build, caseOptions: { isFixed: true } };
  expect(runCalls({ ...batch, optimize: true })).toEqual({ failures: [], excused: 0 });
});
