import { expect, test } from "vitest";
import { getTarget } from "../../../src/target/target.ts";
import { callsOf, clangArguments, declarationsIn, departsOnPurpose } from "../../support/abi-oracle.ts";
import { PrototypeGenerator } from "../../support/abi-prototypes.ts";
import { C_TARGETS } from "../../support/c-types.ts";
import { irsmith } from "../../support/cli.ts";
import { llvmTool } from "../../support/llvm-tools.ts";
import { canonical, tool } from "../../support/tools.ts";

test.each(C_TARGETS)("abi --emit llvm declares random prototypes as Clang does on %s", (name) => {
  const target = getTarget(name);
  const generator = new PrototypeGenerator(7, target, false);
  const samples = Array.from({ length: 100 }, () => generator.prototype()).filter(
    (sample) => !sample.type.noPrototype && !departsOnPurpose(sample, target),
  );
  const only = samples.flatMap((sample) => ["--only", sample.name]);
  const ours = irsmith(["abi", "-", "--target", name, "--emit", "llvm", ...only], { input: generator.source }).stdout;
  const theirs = tool(llvmTool("clang"), clangArguments(target, ["-emit-llvm"]), {
    input: generator.source + callsOf(samples),
  }).stdout;

  expect(declarationsIn(canonical(ours), target)).toEqual(declarationsIn(theirs, target));
  expect(ours.match(/^target .*/gm)).toEqual(theirs.match(/^target .*/gm));
});

test("abi --emit llvm keeps what the linker needs", () => {
  const input = `__attribute__((weak, noreturn)) void optional(void); __declspec(dllimport) int __stdcall imported(int);
    int first(void) __asm__("same"), second(void) __asm__("same");`;
  const { stdout } = irsmith(["abi", "-", "--target", "i686-pc-windows-msvc", "--emit", "llvm"], { input });
  expect(canonical(stdout).match(/^declare.*/gm)).toEqual([
    "declare extern_weak void @optional() #0",
    'declare dllimport x86_stdcallcc i32 @"\\01_imported@4"(i32) #1',
    'declare i32 @"\\01same"() #1',
  ]);
});
