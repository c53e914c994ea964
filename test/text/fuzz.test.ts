import { type Module, parseModule, SourceError, verify } from "irsmith";
import { expect, test } from "vitest";
import { textFixtures } from "../support/text-fixtures.ts";
import { mutationsOf } from "../support/text-mutations.ts";

const SEED = Number(process.env.FUZZ_SEED ?? 1);
const RUNS = Number(process.env.FUZZ_RUNS ?? 200);

test.each(textFixtures)("mutations of $name end in a module or a positioned error", ({ text }) => {
  let accepted = 0;
  for (const mutant of mutationsOf(text, SEED, RUNS)) {
    let module: Module;
    try {
      module = parseModule(mutant);
    } catch (error) {
      if (error instanceof SourceError && error.position.line > 0 && !error.reason.includes("engine")) continue;
      throw new Error(`The parser failed on:\n${mutant}`, { cause: error });
    }
    accepted++;
    verify(module);
    const printed = String(module);
    expect(String(parseModule(printed))).toBe(printed);
  }
  expect(accepted).toBeGreaterThan(0);
  expect(accepted).toBeLessThan(RUNS);
});
