import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { getTarget, verify } from "irsmith";
import { expect, test } from "vitest";
import { builtinCases, moduleOf, sourceOf, titleOf } from "../../support/builtin-cases.ts";
import { bodiesOf, clangIR } from "../../support/builtin-ir.ts";
import { driverOf } from "../../support/builtin-runs.ts";
import { llvmTool } from "../../support/llvm-tools.ts";
import { scratchFolder, tool } from "../../support/tools.ts";

const ARMV8 = ["-march=armv8-a+crc"];
const MACHINES = [
  { name: "x86_64-linux-gnu", flags: [], features: [], gcc: "gcc" },
  { name: "aarch64-linux-gnu", flags: ARMV8, features: ["+crc"], gcc: "aarch64-linux-gnu-gcc", qemu: "qemu-aarch64" },
  {
    name: "armv7-linux-gnueabihf",
    flags: ARMV8,
    features: ["+armv8-a"],
    gcc: "arm-linux-gnueabihf-gcc",
    qemu: "qemu-arm",
  },
];

test.each(MACHINES)("builtins give Clang's IR on $name", ({ name, flags, features }) => {
  const target = getTarget(name, { features });
  const cases = builtinCases(target);
  const module = moduleOf(cases, target);
  expect(verify(module)).toEqual([]);
  const ours = bodiesOf(module.toString());
  const events = name.startsWith("x86") ? ["-fxray-instrument"] : [];
  const clang = bodiesOf(clangIR(sourceOf(cases, "ir"), [`--target=${name}`, "-fno-math-errno", ...flags, ...events]));
  expect(ours.size).toBe(cases.length);
  const differences = cases
    .map((each, index) => ({ title: titleOf(each), ours: ours.get(`ours${index}`), clang: clang.get(`clang${index}`) }))
    .filter((each) => each.ours !== each.clang);
  expect(differences).toEqual([]);
});

test.each(MACHINES)("builtins give Clang's results on $name", ({ name, flags, features, gcc, qemu }) => {
  const target = getTarget(name, { features });
  const cases = builtinCases(target).filter(({ when }) => when !== "0");
  const cwd = scratchFolder();
  writeFileSync(join(cwd, "ours.ll"), moduleOf(cases, target).toString());
  writeFileSync(join(cwd, "driver.c"), driverOf(cases));
  tool(llvmTool("clang"), [`--target=${name}`, ...flags, "-O1", "-fno-math-errno", "-w", "-c", "ours.ll", "driver.c"], {
    cwd,
  });
  tool(gcc, ["-static", "ours.o", "driver.o", "-lm", "-latomic"], { cwd });
  const { stdout } = qemu ? tool(qemu, ["-cpu", "max", "a.out"], { cwd }) : tool(join(cwd, "a.out"), []);
  expect(stdout).toMatch(/^\d{6,} calls\n$/);
});
