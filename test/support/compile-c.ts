// Builds a C file twice, with `compileC` and with Clang, and runs the programs.

import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { Module } from "../../src/build/module.ts";
import { type CompileCOptions, compileC } from "../../src/c.ts";
import { assertValid } from "../../src/index.ts";
import { llvmTool } from "./llvm-tools.ts";
import { tool, tryTool } from "./tools.ts";

const WASI_LAUNCHER = `
  const wasi = new (require("node:wasi").WASI)({ version: "preview1", args: process.argv.slice(1), returnOnExit: true });
  const code = new WebAssembly.Module(require("node:fs").readFileSync(process.argv[1]));
  process.exitCode = wasi.start(new WebAssembly.Instance(code, wasi.getImportObject()));`;

const underQemu = (gcc: string, qemu: string) => ({
  link: [`${gcc}-gcc`, "-static", "-lm", "-latomic"],
  launch: [qemu],
});

/** For each target, the command that links (its libraries go last) and the one that starts a program. */
const MACHINES: Record<string, { link: string[]; launch: string[]; headers?: string[] }> = {
  "x86_64-linux-gnu": { link: ["gcc", "-lm", "-latomic"], launch: [] },
  "aarch64-linux-gnu": underQemu("aarch64-linux-gnu", "qemu-aarch64"),
  "armv7-linux-gnueabihf": underQemu("arm-linux-gnueabihf", "qemu-arm"),
  "s390x-linux-gnu": underQemu("s390x-linux-gnu", "qemu-s390x"),
  "wasm32-wasip1": {
    link: [
      llvmTool("clang"),
      "--target=wasm32-wasi",
      "--sysroot=/usr",
      "-Wl,-z,stack-size=1048576",
      "-lc-printscan-long-double",
    ],
    launch: [process.execPath, "--no-warnings", "-e", WASI_LAUNCHER],
    // Clang would otherwise find the headers of this machine's C library first.
    headers: ["-nostdlibinc", "-isystem/usr/include/wasm32-wasi"],
  },
};

export const COMPILED_TARGETS = Object.keys(MACHINES);

export interface Build extends Pick<CompileCOptions, "standard" | "debug"> {
  readonly target: string;
  readonly folder: string;
  /** For the preprocessor. */
  readonly flags?: readonly string[];
  /** How hard LLVM optimises; "0" unless given. */
  readonly level?: string;
}

function clang({ target, standard = "c17", flags = [] }: Build, ...args: string[]) {
  const { headers = [] } = MACHINES[target];
  return tool(llvmTool("clang"), [
    `--target=${target}`,
    `-std=gnu${standard.slice(1)}`,
    "-w",
    ...headers,
    ...flags,
    ...args,
  ]);
}

function link({ target, folder }: Build, name: string): string {
  const [command, ...args] = MACHINES[target].link;
  tool(command, [join(folder, `${name}.o`), ...args, "-o", join(folder, name)]);
  return join(folder, name);
}

export function buildWithClang(file: string, build: Build): string {
  clang(build, `-O${build.level ?? 0}`, "-c", file, "-o", join(build.folder, "clang.o"));
  return link(build, "clang");
}

export function buildWithIrsmith(file: string, build: Build): string {
  const { target, folder, standard, debug, level = "0" } = build;
  const module = new Module(file, { target });
  compileC(module, clang(build, "-E", file).bytes, { file, standard, debug });
  assertValid(module);
  const ir = join(folder, "irsmith.ll");
  writeFileSync(ir, module.toString());
  // LLVM drops broken debug info with only a warning.
  tool(llvmTool("clang"), [`--target=${target}`, "-Werror", `-O${level}`, "-c", ir, "-o", join(folder, "irsmith.o")]);
  return link(build, "irsmith");
}

/** What a program prints, and how it ends. It is stopped after `seconds` of CPU time. */
export function runProgram(program: string, target: string, args: string[] = [], seconds = 60) {
  const limits = [`--cpu=${seconds}`, "--core=0"];
  const { stdout, status, signal } = tryTool("prlimit", [...limits, ...MACHINES[target].launch, program, ...args]);
  return { stdout, ending: status ?? signal };
}

type CsmithOutcome = "same" | "different" | "endless" | "crashes with Clang too";

/**
 * Compares the checksums of the csmith program of a seed. Some of those never end, and give "endless". Odd seeds get
 * debug info, and every third is optimised.
 */
export function compareCsmith(seed: number, target: string, folder: string): CsmithOutcome {
  const file = join(folder, "random.c");
  tool("csmith", ["--seed", String(seed), "--output", file], { cwd: folder });
  const build = { target, folder, flags: ["-I/usr/include/csmith", "-Wno-incompatible-pointer-types"] };
  const expected = runProgram(buildWithClang(file, build), target, [], 1);
  if (expected.ending !== 0) return "endless";
  const level = seed % 3 === 0 ? "2" : "0";
  const { stdout, ending } = runProgram(buildWithIrsmith(file, { ...build, debug: seed % 2 === 1, level }), target);
  if (ending === 0) return stdout === expected.stdout && stdout.startsWith("checksum = ") ? "same" : "different";
  // csmith takes the addresses of packed members, and optimised code on Arm may trap on them.
  const optimized = runProgram(buildWithClang(file, { ...build, level }), target);
  return optimized.ending === ending ? "crashes with Clang too" : "different";
}
