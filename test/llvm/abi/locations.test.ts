// The registers that `locate` names must be those that LLVM's back end uses for Clang's call.

import { expect, test } from "vitest";
import { classify } from "../../../src/abi/classify.ts";
import { Module } from "../../../src/build/module.ts";
import { importC } from "../../../src/c.ts";
import { locate, UNKNOWN_LOCATION } from "../../../src/clib/report/locations.ts";
import { getTarget } from "../../../src/target/target.ts";
import { callsOf, clangArguments } from "../../support/abi-oracle.ts";
import { PrototypeGenerator } from "../../support/abi-prototypes.ts";
import { C_TARGETS } from "../../support/c-types.ts";
import { llvmTool } from "../../support/llvm-tools.ts";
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
  arm: (name) => name,
  riscv: (name) => name.replace(/^([xf])1([0-7])(_.)?$/, (_, bank, index) => (bank === "x" ? "a" : "fa") + index),
  loongarch: (name) => name.replace(/^r([4-9]|1[01])$/, (_, n) => `a${n - 4}`).replace(/^f([0-7])(_64)?$/, "fa$1"),
  powerpc: (name) => name.replace(/^x(?=\d)/, "r"),
  systemz: (name) => name.replace(/^([rf]\d+)[a-z]$/, "$1"),
};
const REGISTER = /\b([er][acd]x|r[sd]i|[xyz]mm\d|st\d|f?a\d|[rxvfsdq]\d+)\b/g;
const NOT_ARGUMENTS = { powerpc: ["r1", "r2"], systemz: ["r14"], riscv: ["x1", "x2"], loongarch: ["r1", "r3", "r20"] };

// WebAssembly has no registers, and Arm64EC's calls pass through a checker; its model is that of AArch64.
const MODELLED = C_TARGETS.filter((name) => !/wasm|nvptx|arm64ec|bpf/.test(name));

test.each(MODELLED)("registers on %s", (name) => {
  const target = getTarget(name);
  const family = target.family === "x86" ? target.arch : target.family;
  const generator = new PrototypeGenerator(7, target, false);
  const samples = Array.from({ length: COUNT }, () => generator.prototype())
    .filter(({ type, asmLabel }) => !type.variadic && !type.noPrototype && !asmLabel)
    .filter(({ type }) => type.params.every((param) => param.passObjectSize === undefined))
    .map((sample) => {
      const { result, args } = locate(classify(sample.type, target), target);
      return { ...sample, result: result.text, args: args.map((arg) => arg.text) };
    })
    .filter(({ result, args }) => ![result, ...args].includes(UNKNOWN_LOCATION));
  expect(samples.length).toBeGreaterThan(COUNT / 5);

  const flags = ["-mllvm", "-stop-after=finalize-isel", "-mllvm", "-fast-isel=false", "-fno-global-isel"];
  const input = generator.source + callsOf(samples);
  const machineIr = tool(llvmTool("clang"), clangArguments(target, flags), { input }).stdout;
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

test.each(MODELLED)("stack offsets on %s", (name) => {
  const target = getTarget(name);
  const generator = new PrototypeGenerator(11, target, false);
  const library = importC(new Module("callees", { target }));
  const samples = Array.from({ length: COUNT }, () => generator.prototype())
    .filter(
      ({ type }) => !type.variadic && !type.noPrototype && !type.params.some((param) => "passObjectSize" in param),
    )
    .map(({ name: callee, type }) => ({ callee, type, ...locate(classify(type, target), target) }))
    .filter(({ result, args }) => ![result, ...args].some(({ text }) => text === UNKNOWN_LOCATION));
  for (const { callee, type } of samples) {
    library.declare(callee, type);
    library.define(callee, (b) => b.unreachable());
  }
  const flags = ["-O0", "-stop-after=finalize-isel", "-fast-isel=false", "-global-isel=false"];
  const bodies = tool(llvmTool("llc"), flags, { input: String(library.module) })
    .stdout.split(/^name: +/m)
    .slice(1);

  let checked = 0;
  for (const [index, { callee, args }] of samples.entries()) {
    const frame = /^fixedStack:(.*?)^stack:/ms.exec(bodies[index])[1];
    const objects = [...frame.matchAll(/offset: (-?\d+), size: (\d+)/g)].map((match) => match.slice(1).map(Number));
    for (const { text, stackOffset } of args.filter((arg) => arg.stackOffset !== undefined)) {
      // A value that starts in registers may be one object with their copy. On s390x, LLVM counts from the arguments.
      const offset = stackOffset - (target.arch === "s390x" ? 160 : 0);
      const isSplit = !/^(address at )?stack/.test(text);
      const slack = target.bigEndian ? 7 : 0;
      const found = objects.some(([start, size]) =>
        isSplit ? start <= offset && offset < start + size : start >= offset && start <= offset + slack,
      );
      expect.soft(found, `${bodies[index].split("\n")[0]} of ${callee}: ${text} among ${objects.join(" ")}`).toBe(true);
      checked++;
    }
  }
  expect(checked).toBeGreaterThan(3);
});
