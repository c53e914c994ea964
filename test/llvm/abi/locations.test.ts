// The registers that `locate` names must be those that LLVM's back end uses for Clang's call.
import { expect, test } from "vitest";
import { classify } from "../../../src/abi/classify.ts";
import { locate, UNKNOWN_LOCATION } from "../../../src/clib/report/locations.ts";
import { getTarget } from "../../../src/target/target.ts";
import { callsOf, clangArguments } from "../../support/abi-oracle.ts";
import { PrototypeGenerator } from "../../support/abi-prototypes.ts";
import { C_TARGETS } from "../../support/c-types.ts";
import { tool } from "../../support/tools.ts";

const COUNT = Number(process.env.LOCATION_SAMPLES ?? 60);

const X86_NAMES = { di: "rdi", si: "rsi", a: "rax", c: "rcx", d: "rdx" };

/** For each architecture, how a register in LLVM's machine IR is called in assembly. */
const RENAMES = {
  x86_64: (name) =>
    name
      .replace(/^[er]?(di|si|[acd])[xl]?$/, (_, stem) => X86_NAMES[stem])
      .replace(/^(r[89])[bwd]$/, "$1")
      .replace(/^fp/, "st"),
  i686: (name) => name.replace(/^e?([acd])[xl]$/, "e$1x").replace(/^fp/, "st"),
  aarch64: (name) => name.replace(/^w(?=\d)/, "x").replace(/^[hsdq](?=\d)/, "v"),
  armv7: (name) => name,
  riscv: (name) => name.replace(/^([xf])1([0-7])(_.)?$/, (_, bank, index) => (bank === "x" ? "a" : "fa") + index),
  powerpc64le: (name) => name.replace(/^x(?=\d)/, "r"),
  s390x: (name) => name.replace(/^([rf]\d+)[a-z]$/, "$1"),
  bpfel: (name) => name.replace(/^w/, "r"),
};
const FAMILIES = { aarch64_be: "aarch64", arm64ec: "aarch64", riscv32: "riscv", riscv64: "riscv" };
const REGISTER = /\b([er][acd]x|r[sd]i|[xyz]mm\d|st\d|f?a\d|[rxvfsdq]\d+)\b/g;
const NOT_ARGUMENTS = { powerpc64le: ["r1", "r2"], s390x: ["r14"], riscv: ["x1", "x2"], bpfel: ["r11"] };

// WebAssembly has no registers, and Arm64EC's calls pass through a checker; its model is that of AArch64.
test.each(C_TARGETS.filter((name) => !/wasm|arm64ec|bpf/.test(name)))("registers on %s", (name) => {
  const target = getTarget(name);
  const family = FAMILIES[target.arch] ?? target.arch;
  const generator = new PrototypeGenerator(7, target, false);
  const samples = Array.from({ length: COUNT }, () => generator.prototype())
    .filter(({ type, asmLabel }) => !type.variadic && !type.noPrototype && !asmLabel)
    .filter(({ type }) => type.params.every((param) => param.passObjectSize === undefined))
    .map((sample) => ({ ...sample, ...locate(classify(sample.type, target), target) }))
    .filter(({ result, args }) => ![result, ...args].includes(UNKNOWN_LOCATION));
  expect(samples.length).toBeGreaterThan(COUNT / 5);

  const flags = ["-mllvm", "-stop-after=finalize-isel", "-mllvm", "-fast-isel=false", "-fno-global-isel"];
  const input = generator.source + callsOf(samples);
  const machineIr = tool("clang-22", clangArguments(target, flags), { input }).stdout;
  const calls = new Map(
    [...machineIr.matchAll(/^ {4}\S.*?@"?[^ f]*(f\d+)\b(.*csr_.*|.*CustomRegMask.*)$/gm)].map((m) => [m[1], m[2]]),
  );

  const sorted = (text: string) => [...new Set(text.match(REGISTER))].sort().join(" ");
  for (const { name: callee, result, args } of samples) {
    const operands = calls.get(callee)?.split(", ") ?? [];
    const registers = (isDefined: boolean) => {
      const chosen = operands.filter((operand) => operand.includes("implicit-def") === isDefined);
      const names = chosen.map((operand) => RENAMES[family](operand.split("$")[1] ?? ""));
      return sorted(names.filter((register) => !NOT_ARGUMENTS[family]?.includes(register)).join(" "));
    };
    const isAddress = result.startsWith("address");
    const context = `${callee}: ${result} <- ${args.join(" | ")}`;
    expect.soft(sorted([isAddress ? result : "", ...args].join(" ")), context).toBe(registers(false));
    if (!isAddress) expect.soft(sorted(result), context).toBe(registers(true));
  }
});
