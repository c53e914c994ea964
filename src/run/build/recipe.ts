// Turns a plan into the runs of tools that carry it out.

import type { Module } from "../../build/module.ts";
import { lazy } from "../../support/lazy.ts";
import { assertCompilable } from "../../verify/verify.ts";
import { compileFlags, cpuFlags, targetFlags } from "../compile-flags.ts";
import type { Content, Emit, Recipe, Step } from "../compiler.ts";
import { libraryArguments, sourceArguments } from "../link.ts";
import { headerFlags } from "./c-library.ts";
import { baseName } from "./file-kinds.ts";
import { type FileInput, type Input, modulesOf } from "./inputs.ts";
import {
  archiveStep,
  debugBundleSteps,
  linkStep,
  type Operands,
  productName,
  rejoinStep,
  relocatableStep,
} from "./link-step.ts";
import { isLinked, type Plan } from "./plan.ts";
import { clangVerifies, rejoinsBeforeLink, sharesRuns, unitsOf, verifiesTwice } from "./units.ts";

/** How Clang is told to stop early. Everything else starts from objects. */
const STOP_FLAGS: Partial<Record<Emit, readonly string[]>> = {
  asm: ["-S"],
  llvm: ["-S", "-emit-llvm", "-fno-discard-value-names"],
  bitcode: ["-c", "-emit-llvm"],
};

/** Saves 4% of Clang's time at level 0. Broken debug info, which would have been dropped, then fails the run. */
const VERIFY_ONCE = ["-mllvm", "-disable-auto-upgrade-debug-info"];

/** The flags of a step that compiles, apart from those that come from its module. */
function stepFlags(plan: Plan, usesLto: boolean, module?: Module): string[] {
  const { emit, target, sanitize, freestanding, sysroot, compileArgs = [] } = plan;
  // An object may end up in a shared library, so it is position-independent too.
  const hasSharedLibraries =
    ["gnu", "apple"].includes(target.platform.toolchain) && (!freestanding || emit === "shared");
  const isPositionIndependent = emit !== "exe" && hasSharedLibraries && !module?.getFlag("PIE Level");
  return [
    ...(isPositionIndependent ? ["-fPIC"] : []),
    ...(usesLto ? ["-flto=thin"] : []),
    ...(sanitize === undefined ? [] : [`-fsanitize=${sanitize}`]),
    ...(sysroot === undefined || module ? [] : [`--sysroot=${plan.host.locate(sysroot).path}`]),
    ...compileArgs,
    ...(STOP_FLAGS[emit] ?? ["-c"]),
  ];
}

/** A name for an input's files, so that the linker's messages tell which input each symbol is in. */
function stemOf(index: number, name: string): string {
  return `${index + 1}-${baseName(name)
    .replace(/[^\w.]/g, "_")
    .slice(-60)}`;
}

function irStep(name: string, stem: string, flags: readonly string[], content: Content): Step {
  return {
    action: `compile "${name}"`,
    progress: `compiling ${name}`,
    args: [...flags, `${stem}.ll`],
    inputs: { [`${stem}.ll`]: content },
    output: `${stem}.o`,
    isSelfContained: true,
  };
}

function moduleSteps(plan: Plan, module: Module, index: number): Step[] {
  const { toolchain, level, cpu, chosenTarget, compileArgs } = plan;
  const { units, usesLto } = unitsOf(plan, module, index);
  const flags = [
    ...compileFlags(module, toolchain, { level, cpu, target: chosenTarget, compileArgs }),
    ...stepFlags(plan, usesLto, module),
  ];
  const stem = stemOf(index, module.name);
  const shortcutArgs = verifiesTwice(plan, module) ? VERIFY_ONCE : undefined;
  const sharesRun = units.length > 1 && sharesRuns(plan);
  return units.map(({ content, summary }, number) => ({
    ...irStep(module.name, units.length === 1 ? stem : `${stem}.${number + 1}`, flags, content),
    summary,
    sharesRun,
    shortcutArgs,
  }));
}

function sourceStep(plan: Plan, { path }: FileInput, index: number): Step {
  const { host, toolchain, target, chosenTarget, level, cpu, freestanding, lto = false } = plan;
  const stem = stemOf(index, path);
  const source = sourceArguments(host, toolchain.compiler, path, stem);
  const args = [
    ...targetFlags(toolchain, undefined, chosenTarget),
    ...cpuFlags(target, cpu, chosenTarget),
    `-O${level}`,
    ...(freestanding ? ["-ffreestanding"] : []),
    ...headerFlags(plan),
    ...stepFlags(plan, lto),
    ...source.args,
  ];
  return {
    action: `compile "${path}"`,
    progress: `compiling ${path}`,
    args,
    inputs: source.inputs,
    output: `${stem}.o`,
  };
}

function compileSteps(plan: Plan, input: Input, index: number): Step[] {
  const { toolchain, level, cpu, chosenTarget } = plan;
  if (input.kind === "module") return moduleSteps(plan, input.module, index);
  if (input.kind === "text") {
    const flags = [
      ...compileFlags(undefined, toolchain, { level, cpu, target: chosenTarget }),
      ...stepFlags(plan, false),
    ];
    return [irStep(input.path, stemOf(index, input.path), flags, input.bytes)];
  }
  return input.kind === "source" || input.kind === "c++" ? [sourceStep(plan, input, index)] : [];
}

const makesBitcode = ({ args }: Step): boolean => args.some((arg) => arg.startsWith("-flto"));

/** The step that makes one object of an input's units, if they need one. */
function rejoinOf(plan: Plan, compiles: Step[], index: number): Step[] {
  if (compiles.length < 2 || !rejoinsBeforeLink(plan)) return [];
  const units = compiles.map(({ output }) => output);
  return [rejoinStep(plan, units, `${stemOf(index, "joined")}.o`)];
}

/** The objects and libraries, in the order of the inputs, on which the linker's choices depend. */
function operandsOf(plan: Plan, stepsByInput: readonly Step[][]): Operands {
  const parts = plan.inputs.map((input, index) => {
    if (input.kind !== "object" && input.kind !== "library") {
      return { args: stepsByInput[index].map(({ output }) => output), inputs: {} };
    }
    return libraryArguments(plan.host, plan.toolchain.compiler, [input.path], plan.target, `input-${index}`);
  });
  return {
    args: parts.flatMap(({ args }) => args),
    needs: stepsByInput.flat().map(({ output }) => output),
    inputs: Object.assign({}, ...parts.map(({ inputs }) => inputs)),
  };
}

/** One run of Clang for both, where starting it is slow and there is no cache to gain from two. */
function compileAndLink(plan: Plan, compile: Step): Step {
  const operands = { args: compile.args.filter((arg) => arg !== "-c"), needs: [], inputs: compile.inputs };
  const [{ name }] = modulesOf(plan.inputs);
  const described = { action: `compile and link "${name}"`, progress: `compiling and linking ${name}` };
  return { ...linkStep(plan, operands, false), ...described };
}

/**
 * The units of a large module are left to Clang's verifier, which runs on all cores and not at all for a cached unit.
 * Ours then explains a failure.
 */
function verifyModules(plan: Plan, stepsByInput: readonly Step[][]): void {
  for (const [index, input] of plan.inputs.entries()) {
    if (input.kind !== "module") continue;
    const isSplit = stepsByInput[index].length > 1;
    if (!isSplit || !clangVerifies(plan, input.module)) assertCompilable(input.module);
  }
}

function joinSteps(plan: Plan, stepsByInput: readonly Step[][]): Step[] {
  const rejoins = stepsByInput.map((steps, index) => rejoinOf(plan, steps, index));
  const finalsByInput = stepsByInput.map((steps, index) => (rejoins[index].length > 0 ? rejoins[index] : steps));
  const operands = operandsOf(plan, finalsByInput);
  if (!isLinked(plan.emit)) return [(plan.emit === "archive" ? archiveStep : relocatableStep)(plan, operands)];
  const usesLto =
    plan.lto || stepsByInput.some((steps, index) => rejoins[index].length === 0 && steps.some(makesBitcode));
  return [...rejoins.flat(), linkStep(plan, operands, usesLto), ...debugBundleSteps(plan)];
}

function stepsOf(plan: Plan, stepsByInput: readonly Step[][]): Omit<Recipe, "check"> {
  const { emit, inputs } = plan;
  const output = productName(plan.name);
  const compiles = stepsByInput.flat();
  const isOneStep = inputs.length === 1 && compiles.length === 1;
  if (isOneStep && !isLinked(emit) && emit !== "archive")
    return { compiles: [{ ...compiles[0], output }], joins: () => [], output };
  if (isOneStep && isLinked(emit) && inputs[0].kind === "module" && !plan.toolchain.compiler.installation) {
    return { compiles: [], joins: lazy(() => [compileAndLink(plan, compiles[0])]), output };
  }
  return { compiles, joins: lazy(() => joinSteps(plan, stepsByInput)), output };
}

export function recipeFor(plan: Plan): Recipe {
  const stepsByInput = plan.inputs.map((input, index) => compileSteps(plan, input, index));
  return { ...stepsOf(plan, stepsByInput), check: () => verifyModules(plan, stepsByInput) };
}
