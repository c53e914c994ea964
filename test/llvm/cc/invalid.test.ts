import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { INVALID_C } from "../../support/invalid-c.ts";
import { llvmTool } from "../../support/llvm-tools.ts";
import { scratchFolder, tryTool } from "../../support/tools.ts";

test("Clang also refuses all that the tests call invalid C", () => {
  const folder = scratchFolder();
  const files = INVALID_C.map(([text], index) => {
    writeFileSync(join(folder, `${index}.c`), text.replace("@", ""));
    return `${index}.c`;
  });
  const { stderr } = tryTool(llvmTool("clang"), ["-fsyntax-only", "-w", ...files], { cwd: folder });
  const refused = new Set(stderr.match(/^\d+\.c(?=:\d+:\d+: error)/gm));
  expect(INVALID_C.filter((_, index) => !refused.has(files[index]))).toEqual([]);
});
