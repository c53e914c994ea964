import { getTarget, IrsmithError, targetNames } from "irsmith";
import { expect, test } from "vitest";
import { builtinCases, moduleOf, sourceOf } from "../../support/builtin-cases.ts";
import { bodiesOf, clangIR } from "../../support/builtin-ir.ts";
import { llvmTool } from "../../support/llvm-tools.ts";
import { tool } from "../../support/tools.ts";

const C_TARGETS = targetNames.filter((name) => !name.startsWith("spir")).map((name) => getTarget(name));
const NEW_GPU = getTarget("nvptx64-nvidia-cuda", { cpu: "sm_90", features: ["+ptx83"] });

test.each([...C_TARGETS, getTarget("bpfel", { cpu: "v4" }), NEW_GPU])(
  "on $name ($cpu), a builtin is refused or compiles",
  (target) => {
    const cases = builtinCases(target).filter(
      ({ builtin }, index) => !/^(add|sub|mul)_/.test(builtin) || index % 9 === 0,
    );
    const module = moduleOf(cases, target, (error) => expect(error).toBeInstanceOf(IrsmithError));
    expect(module.functions.filter((fn) => !fn.isDeclaration).length).toBeGreaterThan(100);
    expect(
      tool(
        llvmTool("llc"),
        [
          "-O0",
          "-fast-isel=false",
          "-global-isel=false",
          "-filetype=null",
          `-mcpu=${target.cpu ?? ""}`,
          ...(target === NEW_GPU ? ["-mattr=+ptx83"] : []),
        ],
        {
          input: module.toString(),
        },
      ).stderr,
    ).toBe("");
  },
);

test.each(C_TARGETS.map((target) => (target.family === "nvptx" ? NEW_GPU : target)))(
  "the builtins that depend on the target follow Clang on $name",
  (target) => {
    const varies = /^(clz|alloca|signbit|lround|atomic_always_lock_free)$/;
    const cases = builtinCases(target).filter(
      ({ builtin }) =>
        varies.test(builtin) &&
        !(target === NEW_GPU && builtin === "lround") &&
        (target.arch !== "bpfel" || /clz|atomic/.test(builtin)),
    );
    const clang = bodiesOf(clangIR(sourceOf(cases, "ir"), [`--target=${target.name}`, "-fno-math-errno"]));
    expect([...bodiesOf(moduleOf(cases, target).toString()).values()]).toEqual([...clang.values()]);
  },
);
