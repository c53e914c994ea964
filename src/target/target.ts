import { UsageError } from "../support/errors.ts";
import { checkChoice, checkOptions } from "../support/options.ts";
import { didYouMean } from "../support/suggest.ts";
import { type DataModel, LP64 } from "./data-model.ts";
import { checkProcessorName, resolveFeatures } from "./features.ts";
import {
  type Architecture,
  type Environment,
  FAMILIES,
  type FloatAbi,
  LONG_DOUBLE_IS_DOUBLE,
  type OperatingSystem,
  TARGETS,
} from "./table.ts";
import { type ParsedTriple, parseTriple } from "./triple.ts";

export type { DataModel } from "./data-model.ts";
export type { Architecture, Environment, FloatAbi, OperatingSystem } from "./table.ts";

/** What a triple leaves open. Each option can change how C functions are called. */
export interface TargetOptions {
  /** LLVM's name for the CPU, such as "x86-64-v3" or "z15". */
  readonly cpu?: string;
  /** LLVM's feature names, such as `["+avx2", "-fma"]`. A name with no sign is turned on. */
  readonly features?: readonly string[];
  /** Which floating-point values travel in floating-point registers. */
  readonly floatAbi?: FloatAbi;
}

/** An entry of `!llvm.module.flags` that the back end needs in order to honour a target's options. */
export interface TargetModuleFlag {
  /** What linking does when two modules differ, as LLVM numbers it. */
  readonly behavior: number;
  /** The flag's name. */
  readonly key: string;
  /** Its value; a number is an `i32`. */
  readonly value: string | number;
}

/** The names of the supported targets. The last two serve only the OpenCL builtins, and cannot call C. */
export const targetNames: readonly string[] = Object.freeze(Object.keys(TARGETS));

const OBJECT_FORMATS = { linux: "elf", none: "elf", macos: "macho", windows: "coff", wasi: "wasm" } as const;

const FLOAT_ABIS: Partial<Record<Architecture, readonly FloatAbi[]>> = {
  armv7: ["hard", "softfp", "soft"],
  riscv64: ["hard", "single", "soft"],
  riscv32: ["hard", "single", "soft"],
  powerpc64le: ["hard", "soft"],
  s390x: ["hard", "soft"],
};

/** The letter that ends the name of a RISC-V ABI is also the extension that it needs. */
const RISCV_FLOAT_EXTENSION: Record<FloatAbi, string> = { hard: "d", single: "f", softfp: "", soft: "" };

const SOFT_FLOAT_FEATURES: Partial<Record<Architecture, readonly string[]>> = {
  armv7: ["+soft-float", "-fpregs"],
  powerpc64le: ["-hard-float"],
  s390x: ["+soft-float", "-vector"],
};

/** A machine to compile for, with its CPU, features and float ABI. It never changes; `getTarget` makes one. */
export class Target {
  /** One of `targetNames`, or such a name with "musl" in place of "gnu". */
  readonly name: string;
  /** The triple as Clang writes it in IR. */
  readonly triple: string;
  /** The data layout string. */
  readonly dataLayout: string;
  /** The instruction set. */
  readonly arch: Architecture;
  /** The operating system. */
  readonly os: OperatingSystem;
  /** The C library or tool chain. */
  readonly environment: Environment;
  /** The format of object files. */
  readonly objectFormat: "elf" | "macho" | "coff" | "wasm" | "spirv";
  /** The width of a pointer. */
  readonly pointerBits: 32 | 64;
  /** Whether the most significant byte comes first in memory. */
  readonly bigEndian: boolean;
  /** LLVM's name for the CPU, where the target has one. */
  readonly cpu: string | undefined;
  /** The changes to the CPU's own features, in order, each with its sign. `hasFeature` gives their effect. */
  readonly features: readonly string[];
  /** Which floating-point values travel in floating-point registers. */
  readonly floatAbi: FloatAbi;
  /** How C's types are sized and laid out. */
  readonly dataModel: DataModel;
  /** The string attributes that make the back end honour the CPU, features and float ABI in a function. */
  readonly functionAttributes: Readonly<Record<string, string>>;
  /** The module flags that do the same for a module. */
  readonly moduleFlags: readonly TargetModuleFlag[];

  readonly #parsed: ParsedTriple;
  readonly #options: TargetOptions;
  #enabled: ReadonlySet<string> | undefined;

  /** @internal */
  constructor(parsed: ParsedTriple, options: TargetOptions) {
    const { row } = parsed;
    this.#parsed = parsed;
    this.#options = options;
    this.name = parsed.name;
    this.dataLayout = row.dataLayout;
    this.arch = row.arch;
    this.os = row.os;
    this.environment = parsed.environment;
    this.objectFormat = row.arch.startsWith("spir") ? "spirv" : OBJECT_FORMATS[row.os];
    this.pointerBits = row.model.pointerSize === 4 ? 32 : 64;
    this.bigEndian = row.dataLayout.startsWith("E");
    this.cpu = options.cpu ?? row.cpu;
    this.features = Object.freeze([
      ...(this.cpu === row.cpu ? (row.features ?? []) : []),
      ...floatAbiFeatures(row.arch, options.floatAbi),
      ...(options.features ?? []),
    ]);
    this.floatAbi = options.floatAbi ?? defaultFloatAbi(this);
    this.triple = this.floatAbi === "hard" ? parsed.triple : parsed.triple.replace(/eabihf$/, "eabi");
    this.dataModel = Object.freeze({ ...LP64, ...row.model, ...modelChanges(this) });
    this.functionAttributes = Object.freeze(functionAttributes(this));
    this.moduleFlags = Object.freeze(moduleFlags(this));
    Object.freeze(this);
  }

  /** Whether a feature is in effect: named in the options, part of the CPU, or implied by another feature. */
  hasFeature(name: string): boolean {
    this.#enabled ??= resolveFeatures(FAMILIES[this.arch], this.cpu, this.features);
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

    const family = FAMILIES[this.arch];
    const signed = features.map((feature) => (/^[+-]/.test(feature) ? feature : `+${feature}`));
    if (cpu !== undefined) checkProcessorName(this.name, family, "cpus", cpu);
    for (const feature of signed) checkProcessorName(this.name, family, "features", feature.slice(1));
    if (floatAbi !== undefined) checkChoice(`float ABI of ${this.name}`, floatAbi, FLOAT_ABIS[this.arch] ?? ["hard"]);
    const target = new Target(this.#parsed, {
      cpu: cpu ?? this.#options.cpu,
      features: [...(this.#options.features ?? []), ...signed],
      floatAbi: floatAbi ?? this.#options.floatAbi,
    });
    checkConsistent(target);
    return target;
  }
}

const isRiscv = (arch: Architecture) => FAMILIES[arch] === "riscv";

function floatAbiFeatures(arch: Architecture, floatAbi: FloatAbi | undefined): readonly string[] {
  if (floatAbi === undefined) return [];
  if (floatAbi === "soft") return SOFT_FLOAT_FEATURES[arch] ?? [];
  return isRiscv(arch) ? [`+${RISCV_FLOAT_EXTENSION[floatAbi]}`] : [];
}

function defaultFloatAbi(target: Target): FloatAbi {
  if (!isRiscv(target.arch) || target.hasFeature("d")) return "hard";
  return target.hasFeature("f") ? "single" : "soft";
}

/** The size of the widest vector register of an x86-64 target. */
export function widestX86Vector(target: Target): number {
  if (target.hasFeature("avx512f")) return 64;
  return target.hasFeature("avx") ? 32 : 16;
}

/** The parts of the data model that depend on features or on the C library. */
function modelChanges(target: Target): Partial<DataModel> {
  if (target.arch === "i686") return { hasFloat16: target.hasFeature("sse2"), hasBFloat16: target.hasFeature("sse2") };
  if (target.arch === "x86_64" && target.os === "macos") return { maxVectorAlign: widestX86Vector(target) };
  if (target.arch === "armv7") return { hasBFloat16: target.floatAbi !== "soft" };
  if (target.arch === "s390x" && target.hasFeature("vector")) return { maxVectorAlign: 8 };
  if (target.arch === "powerpc64le") {
    return { hasFloat128: target.hasFeature("float128"), ...(target.environment === "musl" && LONG_DOUBLE_IS_DOUBLE) };
  }
  return {};
}

function functionAttributes(target: Target): Record<string, string> {
  const attributes: Record<string, string> = {};
  if (target.cpu !== undefined) attributes["target-cpu"] = target.cpu;
  if (target.features.length > 0) attributes["target-features"] = target.features.join(",");
  if (target.floatAbi === "soft" && !isRiscv(target.arch)) attributes["use-soft-float"] = "true";
  return attributes;
}

function moduleFlags(target: Target): TargetModuleFlag[] {
  if (!isRiscv(target.arch)) return [];
  const abi = (target.pointerBits === 64 ? "lp64" : "ilp32") + RISCV_FLOAT_EXTENSION[target.floatAbi];
  return [{ behavior: 1, key: "target-abi", value: abi }];
}

/** Refuses a CPU or features under which the back end would not follow the convention that we lower to. */
function checkConsistent(target: Target): void {
  const { arch, floatAbi } = target;
  const hard = floatAbi === "hard";
  const rules: [applies: boolean, feature: string, wanted: boolean][] = [
    [arch === "x86_64" || arch === "riscv64", "64bit", true],
    [arch === "x86_64", "sse2", true],
    [arch === "riscv32", "64bit", false],
    [isRiscv(arch), "e", false],
    [isRiscv(arch) && floatAbi !== "soft", RISCV_FLOAT_EXTENSION[floatAbi], true],
    [FAMILIES[arch] === "aarch64", "fp-armv8", true],
    [arch === "armv7" && hard, "fpregs", true],
    [arch === "powerpc64le", "hard-float", hard],
    [floatAbi !== "soft", "soft-float", false],
  ];
  for (const [applies, feature, wanted] of rules) {
    if (!applies || target.hasFeature(feature) === wanted) continue;
    const abi = FLOAT_ABIS[arch] ? ` with the "${floatAbi}" float ABI` : "";
    throw new UsageError(
      `${target.name}${abi} ${wanted ? "needs" : "cannot have"} the feature "${feature}", ` +
        `which this CPU and these features turn ${wanted ? "off" : "on"}.`,
    );
  }
}

const defaults = new Map<string, Target>();

/** The target that a triple names, with default options, or `undefined` if irsmith does not support it. */
export function findTarget(triple: string): Target | undefined {
  if (typeof triple !== "string") throw new UsageError("findTarget takes a triple, as a string.");
  const parsed = parseTriple(triple);
  if (!parsed) return undefined;
  const key = `${parsed.triple} ${parsed.floatAbi}`;
  let target = defaults.get(key);
  if (!target) {
    target = new Target(parsed, { floatAbi: parsed.floatAbi });
    defaults.set(key, target);
  }
  return target;
}

/**
 * The target that a triple names, in any common spelling. Given a `Target`, it adds the options to that target's own.
 *
 * @example
 * getTarget("aarch64-apple-darwin").name; // "arm64-apple-macosx"
 * getTarget("x86_64-linux-gnu", { features: ["+avx2"] }).hasFeature("avx"); // true
 */
export function getTarget(spec: string | Target, options?: TargetOptions): Target {
  const target = typeof spec === "string" ? findTarget(spec) : spec;
  if (!(target instanceof Target)) {
    const hint = didYouMean(String(spec), targetNames);
    throw new UsageError(`"${spec}" is not a supported target.${hint} The targets are: ${targetNames.join(", ")}.`);
  }
  return options === undefined ? target : target.withOptions(options);
}
