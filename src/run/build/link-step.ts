// The steps that join objects into the output: Clang as the linker's driver, the archiver, and dsymutil.

import type { Module } from "../../build/module.ts";
import type { Platform } from "../../target/platforms.ts";
import { computesWithBfloat, findMain } from "../checks.ts";
import { cpuFlags, targetFlags } from "../compile-flags.ts";
import type { Content, Step } from "../compiler.ts";
import { ToolError } from "../errors.ts";
import { bfloatHelpersIR } from "../jit/runtime/bfloat.ts";
import { libraryArguments, toLinker } from "../link.ts";
import { LIBC_FLAGS, STACK_FLAGS } from "../wasm/flags.ts";
import { mainAdapter } from "../wasm/start-up.ts";
import { libraryFlags } from "./c-library.ts";
import { declaredFunctions, modulesOf } from "./inputs.ts";
import type { Plan } from "./plan.ts";

/** Part of a link: arguments, and the files beside the output that they cause. */
interface LinkPart {
  readonly args: readonly string[];
  readonly sideOutputs?: readonly string[];
}

interface Lld {
  readonly name: string;
  /** With a folder appended, says where to keep ThinLTO's objects. */
  readonly cacheFlag?: string;
  llvmOption(option: string): string[];
}

const GNU_LLD: Lld = { name: "ld.lld", cacheFlag: "--thinlto-cache-dir=", llvmOption: (option) => ["-mllvm", option] };
/** How lld is called for each kind of target. */
const LLD: Readonly<Record<Platform["toolchain"], Lld>> = {
  gnu: GNU_LLD,
  bare: GNU_LLD,
  mingw: GNU_LLD,
  wasm: { ...GNU_LLD, name: "wasm-ld" },
  apple: { ...GNU_LLD, name: "ld64.lld", cacheFlag: undefined },
  msvc: { name: "lld-link", cacheFlag: "/lldltocache:", llvmOption: (option) => [`/mllvm:${option}`] },
};

/** The C libraries that keep the maths apart. `frem` and the maths intrinsics become calls that the module never named. */
const HAS_LIBM: readonly Platform["libc"][] = ["glibc", "musl", "bionic", "freebsd", "other"];
const NEEDS_CXX_RUNTIME = /^(__gxx_personality_(v0|seh0)|__cxa_throw)$/;
/** Microsoft's headers define these inline, so its C library has them only in a library for old code. */
const INLINE_IN_MSVC = /(printf|scanf)(_[slp])*$/;

/** The name by which steps know the output, or a file beside it. */
export function productName(name: string): string {
  return `out/${name}`;
}

/** Whether the user has named a linker, in whichever way. */
export function namesLinker({ linker, linkArgs = [] }: Plan): boolean {
  return linker !== undefined || linkArgs.some((arg) => /^(-fuse-ld|--ld-path)=/.test(arg));
}

/** Whether there is an lld that can read this Clang's bitcode. */
export function hasLld({ toolchain, target }: Plan): boolean {
  return toolchain.compiler.installation?.hasLld(LLD[target.platform.toolchain].name) ?? true;
}

/** Whether this machine has a linker of its own for the target. Xcode's and Microsoft's serve every processor. */
function hasOwnLinker({ toolchain, target }: Plan): boolean {
  const style = target.platform.toolchain;
  if (style === "apple" || style === "msvc") return toolchain.hostTarget?.platform.toolchain === style;
  // Clang picks lld by itself for WebAssembly, and a cross toolchain's linker for Linux.
  return toolchain.isNative || style === "wasm" || (style === "gnu" && target.platform.libc === "glibc");
}

/** The linker to ask for, or undefined to leave it to Clang. */
function chooseLinker(plan: Plan, usesLto: boolean): string | undefined {
  if (namesLinker(plan) || plan.target.family === "wasm") return plan.linker;
  const isXcode = plan.target.platform.toolchain === "apple" && hasOwnLinker(plan);
  if (usesLto && !isXcode) {
    if (hasLld(plan)) return "lld";
    throw new ToolError(`LTO needs lld ${plan.toolchain.compiler.llvm} or later, and none was found. Install it.`);
  }
  if (hasOwnLinker(plan) && (plan.toolchain.isNative || !plan.freestanding)) return undefined;
  // A cross toolchain of GNU's may be installed in place of lld. For the other targets there is nothing else.
  return hasLld(plan) || !["gnu", "mingw"].includes(plan.target.platform.toolchain) ? "lld" : undefined;
}

function linkerFlags(plan: Plan, linker: string | undefined): string[] {
  if (linker === undefined) return [];
  return [/[\\/]/.test(linker) ? `--ld-path=${plan.host.locate(linker).path}` : `-fuse-ld=${linker}`];
}

function hasDebugInfo(module: Module): boolean {
  return (module.namedMetadata.get("llvm.dbg.cu")?.length ?? 0) > 0;
}

function wantsDebugInfo({ inputs, compileArgs = [] }: Plan): boolean {
  return modulesOf(inputs).some(hasDebugInfo) || compileArgs.some((arg) => /^-g[1-3]?$/.test(arg));
}

function withExtension(name: string, extension: string): string {
  return productName(name.replace(/\.[^.]*$/, "") + extension);
}

function sharedLibraryPart({ target, name }: Plan): LinkPart {
  const importLibrary = productName(`${name}.a`);
  switch (target.platform.toolchain) {
    case "wasm": {
      const model = target.platform.libc === "wasi" ? "-mexec-model=reactor" : "-Wl,--no-entry";
      return { args: [model, "-Wl,--export-dynamic,--import-undefined"] };
    }
    case "apple":
      return { args: ["-shared", ...toLinker("-install_name", `@rpath/${name}`)] };
    case "msvc":
      return { args: ["-shared"], sideOutputs: [withExtension(name, ".lib")] };
    case "mingw":
      return { args: ["-shared", ...toLinker("--out-implib", importLibrary)], sideOutputs: [importLibrary] };
    default:
      // One argument, or a name that starts with "@" would be read as a file of options.
      return { args: ["-shared", ...toLinker(`-soname=${name}`)] };
  }
}

function debugPart(plan: Plan): LinkPart {
  if (plan.target.platform.debugFormat !== "codeview" || !wantsDebugInfo(plan)) return { args: [] };
  // The program then looks for its .pdb beside itself, and not in our temporary folder.
  const args = ["-g", ...toLinker("/pdbaltpath:%_PDB%", "/incremental:no")];
  return { args, sideOutputs: [withExtension(plan.name, ".pdb")] };
}

/** The C library's extra parts, and the C++ runtime for code that throws or catches. */
function runtimeFlags(plan: Plan, targetArgs: readonly string[]): string[] {
  const { target, toolchain, inputs, libraries = [] } = plan;
  if (plan.freestanding) {
    const helpers = toolchain.compiler.installation?.helperLibrary(targetArgs);
    const isStatic = plan.emit === "exe" && target.objectFormat === "elf";
    return ["-nostdlib", ...(isStatic ? ["-static"] : []), ...(helpers === undefined ? [] : [helpers])];
  }
  const { libc } = target.platform;
  const declared = inputs.flatMap(declaredFunctions);
  const declares = (pattern: RegExp) => declared.some((name) => pattern.test(name));
  if (libc === "wasi") return [...LIBC_FLAGS, ...(declares(/^(setjmp|longjmp)$/) ? ["-lsetjmp"] : [])];
  if (libc === "msvcrt") return declares(INLINE_IN_MSVC) ? ["-llegacy_stdio_definitions"] : [];

  const isCxx = declares(NEEDS_CXX_RUNTIME) || inputs.some(({ kind }) => kind === "c++");
  const addsCxxRuntime = isCxx && !libraries.some((name) => /(^|lib)(std)?c\+\+/.test(name));
  const flags = [...libraryFlags(plan, addsCxxRuntime), ...(HAS_LIBM.includes(libc) ? ["-lm"] : [])];
  if (addsCxxRuntime) flags.push("--driver-mode=g++");
  const hasTrampolines = declares(/^llvm\.init\.trampoline$/) && target.platform.toolchain === "gnu";
  return hasTrampolines ? [...flags, "-Wl,-z,execstack"] : flags;
}

/** IR of our own that is linked in: start-up code, and helpers that the system's libraries may lack. */
function supportFiles({ emit, target, inputs, startUp = "", freestanding }: Plan): Record<string, Content> {
  const startsInWasi = emit === "exe" && target.platform.libc === "wasi" && !freestanding;
  const main = startsInWasi ? modulesOf(inputs).map(findMain).find(Boolean) : undefined;
  const needsHelpers =
    target.family === "x86" && modulesOf(inputs).some(({ functions }) => functions.some(computesWithBfloat));
  const text = startUp + (main ? mainAdapter(main) : "") + (needsHelpers ? bfloatHelpersIR(target) : "");
  return text === "" ? {} : { "support.ll": text };
}

function commonFlags(plan: Plan): string[] {
  const flags = targetFlags(plan.toolchain, modulesOf(plan.inputs)[0], plan.chosenTarget);
  return plan.sysroot === undefined ? flags : [...flags, `--sysroot=${plan.host.locate(plan.sysroot).path}`];
}

/** What a joining step starts from: its operands in order, the objects that earlier steps make, and any other files. */
export interface Operands {
  readonly args: readonly string[];
  readonly needs: readonly string[];
  readonly inputs: Readonly<Record<string, Content>>;
}

/** The part of ThinLTO that runs in the linker. */
function ltoFlags(plan: Plan): string[] {
  const { target } = plan;
  const toLlvm = (option: string) => toLinker(...LLD[target.platform.toolchain].llvmOption(option));
  const flags = ["-flto=thin", `-O${plan.level}`, ...cpuFlags(target, plan.cpu)];
  // Units that were split for speed come with the functions that they can inline: see link/split/lending.ts.
  const isAutomatic = !plan.lto && !plan.compileArgs?.some((arg) => arg.startsWith("-flto"));
  if (isAutomatic) flags.push(...toLlvm("-import-instr-limit=0"));
  // A back end that is told the name of its ABI checks that against the features of the whole object, and records them.
  if (target.moduleFlags.length > 0) flags.push(...toLlvm(`-mattr=${target.features.join(",")}`));
  // The debug info stays in the objects, which the linker would otherwise keep only in memory.
  return target.objectFormat === "macho" ? [...flags, ...toLinker("-object_path_lto", "lto-objects")] : flags;
}

export function linkStep(plan: Plan, operands: Operands, usesLto: boolean): Step {
  const { host, toolchain, target, libraries = [], libraryDirs = [], frameworks = [], linkerScript, sanitize } = plan;
  const common = commonFlags(plan);
  const linker = chooseLinker(plan, usesLto);
  const support = supportFiles(plan);
  const linked = libraryArguments(host, toolchain.compiler, libraries, target);
  const inputs = { ...operands.inputs, ...support, ...linked.inputs };
  const hasInputs = Object.keys(inputs).length > 0;
  const parts = [debugPart(plan), ...(plan.emit === "shared" ? [sharedLibraryPart(plan)] : [])];
  const args = [
    ...common,
    ...linkerFlags(plan, linker),
    ...(usesLto ? ltoFlags(plan) : []),
    ...(sanitize === undefined ? [] : [`-fsanitize=${sanitize}`]),
    ...(linkerScript === undefined ? [] : ["-T", host.locate(linkerScript).path]),
    ...libraryDirs.map((folder) => `-L${host.locate(folder).path}`),
    ...(hasInputs ? ["-Wno-override-module"] : []),
    ...operands.args,
    ...Object.keys(support),
    ...linked.args,
    ...frameworks.flatMap((framework) => ["-framework", framework]),
    ...parts.flatMap((part) => part.args),
    // WebAssembly's linker only warns of a call with the wrong signature, which then traps.
    ...(target.family === "wasm" ? [...STACK_FLAGS, "-Wl,--fatal-warnings"] : []),
    ...(plan.linkArgs ?? []),
    ...runtimeFlags(plan, common),
  ];
  const cachesLto = usesLto && linker === "lld";
  return {
    action: "link",
    progress: "linking",
    args,
    needs: operands.needs,
    inputs,
    scratch: args.filter((arg) => arg === "lto-objects"),
    output: productName(plan.name),
    sideOutputs: parts.flatMap((part) => part.sideOutputs ?? []),
    // For other systems Clang also sets the linker's environment, and the user's arguments may ask anything of Clang.
    isPlainLink: target.platform.toolchain === "gnu" && !plan.linkArgs?.length && !usesLto && !hasInputs,
    ltoCacheFlag: cachesLto ? LLD[target.platform.toolchain].cacheFlag : undefined,
  };
}

/** Mach-O leaves debug info in the objects, which are about to be removed. dsymutil gathers it into a bundle. */
export function debugBundleSteps(plan: Plan): Step[] {
  if (plan.target.objectFormat !== "macho" || !wantsDebugInfo(plan)) return [];
  const [program, output] = [productName(plan.name), productName(`${plan.name}.dSYM`)];
  const args = [program, "-o", output];
  const action = "gather the debug info";
  return [{ tool: "dsymutil", action, progress: "gathering debug info", args, needs: [program], inputs: {}, output }];
}

/**
 * Makes one object of the units of a module that was split only for speed, so that the link sees what it would of the
 * whole module. With ThinLTO in the link itself, lld would replace the usual linker, and drop symbols that only
 * assembly uses.
 */
export function rejoinStep(plan: Plan, units: readonly string[], output: string): Step {
  // With no program in sight, lld would take the code to be for a fixed address.
  const linkerArgs = toLinker("--build-id=none", ...GNU_LLD.llvmOption("-relocation-model=pic"));
  return {
    action: "join the units",
    progress: "joining units",
    args: [...commonFlags(plan), "-r", "-nostdlib", "-fuse-ld=lld", ...ltoFlags(plan), ...linkerArgs, ...units],
    needs: units,
    inputs: {},
    output,
    ltoCacheFlag: GNU_LLD.cacheFlag,
  };
}

export function relocatableStep(plan: Plan, operands: Operands): Step {
  const isOwn = plan.toolchain.isNative || plan.target.family === "wasm" || !hasLld(plan);
  const linker = linkerFlags(plan, plan.linker ?? (isOwn ? undefined : "lld"));
  const args = [...commonFlags(plan), "-r", "-nostdlib", ...linker, ...operands.args, ...(plan.linkArgs ?? [])];
  return { ...operands, action: "link", progress: "linking", args, output: productName(plan.name) };
}

export function archiveStep(plan: Plan, operands: Operands): Step {
  const output = productName(plan.name);
  // Another ar may not know the members' format, and would leave the archive with no index.
  const tool = plan.toolchain.isNative && !plan.lto ? "ar" : "llvm-ar";
  // "q" keeps two members of one name, where "r" would replace the first.
  const args = ["qcs", output, ...operands.args];
  return { ...operands, tool, action: "make the archive", progress: "archiving", args, output };
}
