import { UnsupportedError, UsageError } from "../support/errors.ts";
import { checkChoice, checkOptions } from "../support/options.ts";
import { didYouMean } from "../support/suggest.ts";
import type { Abi } from "./abi.ts";
import { type Architecture, architectures, type TrampolineRoom } from "./architectures.ts";
import type { DataModel } from "./data-model.ts";
import { checkProcessorName, type ProcessorFamily, resolveFeatures } from "./features.ts";
import { type FloatAbi, type FloatAbiRow, floatAbis } from "./float-abi.ts";
import { layoutString } from "./layouts.ts";
import { type Match, matchTriple } from "./lookup.ts";
import { type Platform, platformOf } from "./platforms.ts";
import { TARGETS, type TargetRow } from "./table.ts";
import { COMMON_PARTS, type Environment, type ObjectFormat, type OperatingSystem, unknownParts } from "./triple.ts";

export type { Architecture } from "./architectures.ts";
export type { DataModel } from "./data-model.ts";
export type { FloatAbi } from "./float-abi.ts";
export { widestX86Vector } from "./table.ts";
export type { Environment, OperatingSystem } from "./triple.ts";

/** The target settings that a triple does not specify. Each option can change how C functions are called. */
export interface TargetOptions {
  /** LLVM's name for the CPU, such as "x86-64-v3" or "z15". */
  readonly cpu?: string;
  /** LLVM's feature names, such as `["+avx2", "-fma"]`. A name without `+` or `-` is enabled. */
  readonly features?: readonly string[];
  /** Which floating-point values are passed in floating-point registers. */
  readonly floatAbi?: FloatAbi;
}

/** An entry of `!llvm.module.flags` that the back end needs in order to honour a target's options. */
export interface TargetModuleFlag {
  /** The flag's merge behaviour when modules are linked, as LLVM's number for it. */
  readonly behavior: number;
  /** The flag's name. */
  readonly key: string;
  /** Its value; a number is an `i32`. */
  readonly value: string | number;
}

/**
 * The names of the targets that can call C, and then `spir64` and `spirv64`, which support only the OpenCL builtins.
 */
export const targetNames: readonly string[] = Object.freeze(Object.keys(TARGETS));

/** A machine to compile for, with its CPU, features and float ABI. It is immutable; `getTarget` creates one. */
export class Target {
  /** One of `targetNames` or a close variant, such as one with "musl" in place of "gnu"; otherwise the triple. */
  readonly name: string;
  /** The triple as Clang writes it in IR. */
  readonly triple: string;
  /** The data layout string. */
  readonly dataLayout: string;
  /** The instruction set. */
  readonly arch: Architecture;
  /** The operating system. */
  readonly os: OperatingSystem;
  /** The version in the triple, such as `[14, 0, 0]` for macOS 14 or `[21]` for Android's API level 21; else empty. */
  readonly osVersion: readonly number[];
  /** The C library or tool chain. */
  readonly environment: Environment;
  /** The format of object files. */
  readonly objectFormat: ObjectFormat;
  /** The width of a pointer in bits. */
  readonly pointerBits: 16 | 32 | 64;
  /** Whether the most significant byte comes first in memory. */
  readonly bigEndian: boolean;
  /** Whether irsmith knows its C types and calling convention. Modules can be built for any target. */
  readonly supportsC: boolean;
  /** LLVM's name for the CPU, where the target has one. */
  readonly cpu: string | undefined;
  /**
   * The features added to or removed from the CPU's defaults, in order, each with `+` or `-`. `hasFeature` gives the
   * net effect.
   */
  readonly features: readonly string[];
  /** Which floating-point values are passed in floating-point registers. */
  readonly floatAbi: FloatAbi;
  /** The string attributes that make the back end honour the CPU, features and float ABI in a function. */
  readonly functionAttributes: Readonly<Record<string, string>>;
  /** The module flags that make the back end honour the CPU, features and float ABI in a module. */
  readonly moduleFlags: readonly TargetModuleFlag[];
  /** @internal The arguments that give Clang the float ABI. */
  readonly floatAbiFlags: readonly string[];
  /** @internal The architectures that share its back end. */
  readonly family: ProcessorFamily | undefined;
  /** @internal */
  readonly platform: Platform;
  /** @internal */
  readonly trampoline: TrampolineRoom | undefined;
  /** @internal */
  readonly signExtendsI32: boolean;

  readonly #match: Match;
  readonly #options: TargetOptions;
  readonly #dataModel: DataModel | undefined;
  readonly #byAbiName = new Map<string, Target>();
  #enabled: ReadonlySet<string> | undefined;

  /** @internal */
  constructor(match: Match, options: TargetOptions) {
    const { row, parts } = match;
    this.#match = match;
    this.#options = options;
    this.name = match.name;
    this.dataLayout = layoutString(parts);
    this.arch = parts.arch;
    const architecture = architectures()[parts.arch];
    this.family = architecture.family;
    this.trampoline = architecture.trampoline;
    this.signExtendsI32 = architecture.signExtendsI32 ?? false;
    this.os = parts.os;
    this.osVersion = Object.freeze(parts.version);
    this.environment = parts.environment;
    this.objectFormat = parts.objectFormat;
    this.platform = Object.freeze(platformOf(parts));
    this.pointerBits = Number(/-p:(\d+)/.exec(this.dataLayout)?.[1] ?? 64) as 16 | 32 | 64;
    this.bigEndian = this.dataLayout.startsWith("E");
    this.supportsC = row !== undefined && row.abi.variant !== "spir";

    const chosenAbi = options.floatAbi ?? row?.floatAbi;
    this.cpu = options.cpu ?? row?.cpu;
    this.features = Object.freeze([
      ...(this.cpu === row?.cpu ? (row?.features ?? []) : []),
      ...((chosenAbi && this.#floatAbis[chosenAbi]?.features) ?? []),
      ...(options.features ?? []),
    ]);
    this.floatAbi = chosenAbi ?? this.#bestFloatAbi();
    this.triple = row ? match.triple.replace(/eabi(hf)?$/, this.floatAbi === "hard" ? "eabihf" : "eabi") : match.triple;
    this.#dataModel = row && Object.freeze({ ...row.model, ...row.modelFor?.(this) });

    const { isEmulated, clangFlag } = this.#floatAbis[this.floatAbi] ?? {};
    const abiName = this.#abiName(this.floatAbi);
    const flag = abiName ? `-mabi=${abiName}` : clangFlag;
    this.moduleFlags = Object.freeze(abiName ? [{ behavior: 1, key: "target-abi", value: abiName }] : []);
    this.floatAbiFlags = Object.freeze(flag ? [flag] : []);
    this.functionAttributes = Object.freeze({
      ...(this.cpu !== undefined && { "target-cpu": this.cpu }),
      ...(this.features.length > 0 && { "target-features": this.features.join(",") }),
      ...(isEmulated && { "use-soft-float": "true" }),
    });
    Object.freeze(this);
  }

  /** How C's types are sized and laid out. It throws for a target whose C types irsmith does not know. */
  get dataModel(): DataModel {
    return this.#dataModel ?? this.refuseC();
  }

  /** @internal */
  get abi(): Abi {
    return this.#match.row?.abi ?? this.refuseC();
  }

  /** @internal */
  refuseC(): never {
    if (this.#match.row)
      throw new UnsupportedError(`${this.name} supports only the OpenCL builtins, and cannot call C.`);
    throw new UnsupportedError(
      `irsmith does not know the C types and calling convention of ${this.name}, so it cannot import or call C there. ` +
        "It can still build modules for it. targetNames lists the targets that can call C.",
    );
  }

  /** Whether a feature is in effect: named in the options, part of the CPU, or implied by another feature. */
  hasFeature(name: string): boolean {
    this.#enabled ??= resolveFeatures(this.family, this.cpu, this.features);
    return this.#enabled.has(name);
  }

  /** The target's name. */
  toString(): string {
    return this.name;
  }

  /** @internal */
  withOptions(options: TargetOptions): Target {
    checkOptions("getTarget", options, ["cpu", "features", "floatAbi"]);
    const { cpu, features = [], floatAbi } = options;
    if (!Array.isArray(features) || features.some((feature) => typeof feature !== "string")) {
      throw new UsageError('The "features" option of getTarget takes an array of names, such as ["+avx2"].');
    }
    if (cpu === undefined && features.length === 0 && floatAbi === undefined) return this;

    const signed = features.map((feature) => (/^[+-]/.test(feature) ? feature : `+${feature}`));
    if (cpu !== undefined) checkProcessorName(this.name, this.family, "cpus", cpu);
    for (const feature of signed) checkProcessorName(this.name, this.family, "features", feature.slice(1));
    if (floatAbi !== undefined) checkChoice(`float ABI of ${this.name}`, floatAbi, this.#floatAbiChoices);
    const target = new Target(this.#match, {
      cpu: cpu ?? this.#options.cpu,
      features: [...(this.#options.features ?? []), ...signed],
      floatAbi: floatAbi ?? this.#options.floatAbi,
    });
    if (this.#match.row) target.#checkConsistent(this.#match.row);
    return target;
  }

  /** @internal This target under the ABI that a module's "target-abi" flag names. With an unknown one it has no C. */
  withAbiName(name: string): Target {
    if (this.moduleFlags.length === 0 || name === this.#abiName(this.floatAbi)) return this;
    let target = this.#byAbiName.get(name);
    if (target === undefined) {
      const floatAbi = this.#floatAbiChoices.find((choice) => this.#abiName(choice) === name);
      const unknown = { ...this.#match, name: `${this.name} with the ABI ${name}`, row: undefined };
      target = floatAbi ? this.withOptions({ floatAbi }) : new Target(unknown, {});
      this.#byAbiName.set(name, target);
    }
    return target;
  }

  /** Such as lp64d, on the processors whose back end is given such a name. */
  #abiName(floatAbi: FloatAbi): string | undefined {
    const suffix = this.#floatAbis[floatAbi]?.suffix;
    return suffix === undefined ? undefined : (this.pointerBits === 64 ? "lp64" : "ilp32") + suffix;
  }

  /** A target with no row keeps the float ABI that its triple gives it, so nothing has to be said of it. */
  get #floatAbis(): Partial<Record<FloatAbi, FloatAbiRow>> {
    return this.#match.row && this.family ? floatAbis()[this.family] : {};
  }

  /** Only "eabihf" in its triple makes Arm's back end pass floats in their own registers. */
  get #floatAbiChoices(): FloatAbi[] {
    const choices = Object.keys(this.#floatAbis) as FloatAbi[];
    if (choices.length === 0) return [this.floatAbi];
    return this.family === "arm" && !this.triple.includes("eabi") ? choices.filter((abi) => abi !== "hard") : choices;
  }

  #bestFloatAbi(): FloatAbi {
    const choices = Object.keys(this.#floatAbis) as FloatAbi[];
    const isPossible = (choice: FloatAbi) => (this.#floatAbis[choice]?.needs ?? []).every((need) => this.#meets(need));
    if (choices.length > 1) return choices.find(isPossible) ?? "soft";
    return /eabi(t64)?$|sf$/.test(this.#match.parts.environmentName) ? "soft" : "hard";
  }

  #meets(need: string): boolean {
    return this.hasFeature(need.slice(1)) === need.startsWith("+");
  }

  /** Refuses a CPU or features under which the back end would not follow the convention that we lower to. */
  #checkConsistent(row: TargetRow): void {
    const needs = [...(row.needs ?? []), ...(this.#floatAbis[this.floatAbi]?.needs ?? [])];
    const unmet = needs.find((need) => !this.#meets(need));
    if (unmet === undefined) return;
    const isWanted = unmet.startsWith("+");
    const abi = this.#floatAbiChoices.length > 1 ? ` with the "${this.floatAbi}" float ABI` : "";
    throw new UsageError(
      `${this.name}${abi} ${isWanted ? "needs" : "cannot have"} the feature "${unmet.slice(1)}", ` +
        `which this CPU and these features turn ${isWanted ? "off" : "on"}.`,
    );
  }
}

/** By what a spelling means, so that all spellings of a target give one object, and by the spelling itself. */
const defaults = new Map<string, Target>();

/** The target that a triple names, with default options, or `undefined` if LLVM has no back end for it. */
export function findTarget(triple: string): Target | undefined {
  if (typeof triple !== "string") throw new UsageError("findTarget takes a triple, as a string.");
  const known = defaults.get(triple);
  const match = known ? undefined : matchTriple(triple);
  if (!match) return known;
  const { floatAbi, features = [] } = match;
  const key = `${match.triple} ${floatAbi} ${features}`;
  const target = defaults.get(key) ?? new Target(match, { floatAbi, features });
  defaults.set(key, target).set(triple, target);
  return target;
}

/** LLVM takes a system that it does not know for bare metal, which would hide a typing error. */
function checkSpelling(triple: string): void {
  const parts = matchTriple(triple)?.parts;
  for (const part of parts ? unknownParts(parts) : []) {
    const hint = didYouMean(part, COMMON_PARTS);
    if (hint) throw new UsageError(`The triple "${triple}" has an unknown part, "${part}".${hint}`);
  }
}

/**
 * The target that a triple names, in any common spelling. Given a `Target`, it applies `options` on top of that
 * target's options.
 *
 * @example
 * getTarget("aarch64-apple-darwin").name; // "arm64-apple-macosx"
 * getTarget("x86_64-linux-gnu", { features: ["+avx2"] }).hasFeature("avx"); // true
 */
export function getTarget(spec: string | Target, options?: TargetOptions): Target {
  const target = typeof spec === "string" ? findTarget(spec) : spec;
  if (!(target instanceof Target)) {
    const hint = didYouMean(String(spec), targetNames);
    const known = `The targets are: ${targetNames.join(", ")}, and without C any other triple of LLVM's.`;
    throw new UsageError(`"${spec}" is not a supported target: LLVM has no back end for it.${hint} ${known}`);
  }
  if (typeof spec === "string" && !target.supportsC) checkSpelling(spec);
  return options === undefined ? target : target.withOptions(options);
}
