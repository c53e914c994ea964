// Our own preprocessor, against Clang's.

import { SourceError, targetNames } from "irsmith";
import { parseC, spell } from "irsmith/c";
import { expect, test } from "vitest";
import { STANDARD_HEADERS } from "../../../src/c/preprocess/standard-headers.ts";
import { predefinedMacros } from "../../../src/target/macros/index.ts";
import { getTarget } from "../../../src/target/target.ts";
import { llvmTool } from "../../support/llvm-tools.ts";
import { preprocessed, randomMacroText } from "../../support/macro-programs.ts";
import { tool, tryTool } from "../../support/tools.ts";

const C_TARGETS = targetNames.filter((name) => !name.startsWith("spir"));
const CASES = Number(process.env.PREPROCESSOR_CASES ?? 400);

/** The version of the compiler, and the XL compiler's names for PowerPC builtins that we lack. */
const NOT_COMPARED = /^__(VERSION|clang_version|clang_patchlevel)__ |^\w+ (__builtin_|bcopy)/;

test.each(C_TARGETS)("%s has Clang's predefined macros", (name) => {
  const { stdout: listing } = tool(llvmTool("clang"), [`--target=${name}`, "-std=gnu17", "-xc", "-E", "-dM", "-"], {
    input: "",
  });
  const clangs = listing.match(/(?<=^#define ).*/gm) ?? [];
  const ours = Object.entries({ ...predefinedMacros(getTarget(name)), __STDC_VERSION__: "201710L" });
  const tidy = (lines: string[]) => lines.filter((line) => !NOT_COMPARED.test(line)).map((line) => line.trim());
  expect(tidy(ours.map((entry) => entry.join(" "))).sort()).toEqual(tidy(clangs).sort());
});

test.each(["x86_64-none-elf", "thumbv7m-none-eabi", "riscv32-unknown-elf", "x86_64-unknown-uefi"])(
  "the constants of the standard headers have Clang's values and types on %s",
  (target) => {
    const includes = [...STANDARD_HEADERS.keys()].map((name) => `#include <${name}>\n`).join("");
    const { macros } = parseC(includes, { target, standard: "c23" });
    expect(macros.size).toBeGreaterThan(150);
    const checks = [...macros].map(([name, { type, value }]) => {
      const isExact = typeof value === "bigint";
      const sameValue = isExact ? `(unsigned long long)(${name}) == ${BigInt.asUintN(64, value)}u` : "1";
      return `_Static_assert(_Generic(${name}, ${spell(type)}: 1, default: 0) && ${sameValue}, "${name}");\n`;
    });
    const args = [`--target=${target}`, "-std=gnu23", "-ffreestanding", "-fsyntax-only", "-ferror-limit=0", "-xc", "-"];
    const { stderr } = tryTool(llvmTool("clang"), args, { input: includes + checks.join("") });
    expect(stderr.match(/error: .*/g)).toBeNull();
  },
);

test("random macros and conditions expand as in Clang, or both refuse them", () => {
  const texts = Array.from(
    { length: CASES },
    (_, seed) => `#line 1 "case${seed}"\n${randomMacroText(seed, `m${seed}`)}`,
  );
  const input = texts.join("NEXT_CASE\n");
  const { stdout, stderr } = tryTool(llvmTool("clang"), ["-E", "-P", "-w", "-ferror-limit=0", "-xc", "-"], { input });
  const refused = new Set(stderr.match(/^case\d+(?=:\d+:\d+: error)/gm));
  const outputs = stdout.split("NEXT_CASE");
  expect(refused.size).toBeLessThan(0.7 * CASES);
  for (const [seed, text] of texts.entries()) {
    if (refused.has(`case${seed}`)) expect(() => preprocessed(text), text).toThrow(SourceError);
    else expect(preprocessed(text), text).toBe(preprocessed(outputs[seed]));
  }
});
