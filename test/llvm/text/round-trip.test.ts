import { parseModule } from "irsmith";
import { expect, test } from "vitest";
import { compiledPrograms } from "../../support/compiled-programs.ts";
import { canonical } from "../../support/tools.ts";

test.each(compiledPrograms)("text from $name is the same module when read and printed", ({ compile }) => {
  const text = compile();
  expect(canonical(String(parseModule(text)))).toBe(canonical(text));
});
