import { parseC } from "irsmith/c";
import { preprocess } from "irsmith/run";
import { expect, test } from "vitest";
import { getTarget } from "../../../src/target/target.ts";
import { expectToLocateErrors, expectToPreprocess } from "../../support/c-preprocess.ts";
import { C_TARGETS } from "../../support/c-types.ts";
import { irsmith } from "../../support/cli.ts";

test.each(C_TARGETS)("the system's Clang preprocesses for %s", async (target) => {
  await expectToPreprocess(target, getTarget(target).pointerBits === 32 ? "narrow" : "wide");
});

test("errors point into the user's text", async () => {
  await expectToLocateErrors("x86_64-linux-gnu");
  await expect(preprocess("#include <stdio.h>", { target: "bpfel" })).rejects.toThrow("<c>:1:10: error: 'stdio.h'");

  const input = "#define API extern __attribute__((weak))\nAPI   int /* why */ f(int a,   handle b);\n";
  expect(irsmith(["abi", "-"], { input }).stderr).toMatch(
    /^<stdin>:2:32: error: unknown type name 'handle'.*\nAPI {3}int/,
  );
});

test.each([
  ["x86_64-linux-gnu", { features: ["+avx2"] }, "__AVX__"],
  ["x86_64-linux-gnu", { cpu: "x86-64-v4" }, "__AVX512F__"],
  ["riscv64-linux-gnu", { floatAbi: "soft" }, "__riscv_float_abi_soft"],
  ["riscv32-unknown-elf", { floatAbi: "hard" }, "__riscv_float_abi_double"],
  ["armv7-linux-gnueabihf", { floatAbi: "soft" }, "__SOFTFP__"],
  ["armv7-linux-gnueabihf", { features: ["+neon"] }, "__ARM_NEON"],
  ["s390x-linux-gnu", { cpu: "z13" }, "__VX__"],
  ["powerpc64le-linux-gnu", { floatAbi: "soft" }, "_SOFT_FLOAT"],
])("on %s, %j defines %s", async (name, options, macro) => {
  const target = getTarget(name, options);
  const header = parseC(await preprocess(`#ifdef ${macro}\nint yes;\n#endif`, { target }), { target });
  expect(header.variables.has("yes")).toBe(true);
});
