import { parseModule, verify } from "irsmith";
import { expect, test } from "vitest";
import { compiledPrograms } from "../../support/compiled-programs.ts";

test.each(compiledPrograms)("what $name emits has no violation", ({ compile }) => {
  expect(verify(parseModule(compile())).map(String)).toEqual([]);
});
