// Checks of `preprocess` that both the system's Clang and the WebAssembly build have to pass.
import { mkdirSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { parseC } from "irsmith/c";
import { preprocess } from "irsmith/run";
import { expect } from "vitest";
import { scratchFolder } from "./tools.ts";

const FILES = {
  "my lib/api.h": `#pragma once\r\n#include <stdint.h>\r\n#include <extra.h>\r\n#define PART "parts/part.h"\r\n#include PART
    #if __SIZEOF_POINTER__ == 4\nint narrow(int64_t);\n#else\nint wide(int64_t);\n#endif /* caf\xe9 */\n`,
  "my lib/parts/part.h": '#include "../api.h"\nstruct part { char bytes[LEVEL]; };\n',
  "include/extra.h": "#define EXTRA (LEVEL * 2)\n",
};

export async function expectToPreprocess(target: string, expected: "narrow" | "wide"): Promise<void> {
  const folder = scratchFolder();
  for (const [name, text] of Object.entries(FILES)) {
    mkdirSync(dirname(join(folder, name)), { recursive: true });
    writeFileSync(join(folder, name), text, "latin1");
  }
  const path = join(folder, "my lib/api.h");
  const text = await preprocess({ path }, { target, includeDirs: [join(folder, "include")], defines: ["LEVEL=3"] });
  const header = parseC(text, { target });
  // MinGW's <stdint.h> declares functions of its own.
  expect([...header.functions.keys()].filter((name) => !name.startsWith("__"))).toEqual([expected]);
  expect(header.functions.get(expected)?.position).toMatchObject({ file: path, line: expected === "narrow" ? 7 : 9 });
  expect(header.macros.get("EXTRA")?.value).toBe(6n);
}

export async function expectToLocateErrors(target: string): Promise<void> {
  await expect(preprocess('int x;\n#include "absent.h"\n', { target, file: "mine.h" })).rejects.toThrow(
    /^mine\.h:2:10: error: 'absent\.h' file not found.*\n#include "absent\.h"\n {9}\^$/,
  );
}
