// Pairs our callers and callees with a C compiler's: by running them where that can be done, and else by folding.

import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { dataLayoutOf } from "../../src/abi/ir-types.ts";
import { hasFlexibleArray, isAggregate, isEmptyRecord } from "../../src/abi/shapes.ts";
import { Module } from "../../src/build/module.ts";
import { naturalAlignOf } from "../../src/c/layout.ts";
import { type CType, c, classify, importC, sizeOf, spell } from "../../src/c.ts";
import { i128 } from "../../src/ir/types.ts";
import { getTarget, type Target } from "../../src/target/target.ts";
import type { Variant } from "./abi-oracle.ts";
import { C_TARGETS } from "./c-types.ts";
import {
  type Case,
  CaseGenerator,
  type CaseOptions,
  fetchedType,
  headerOf,
  lvalues,
  ourSide,
  sideInC,
} from "./call-cases.ts";
import { MACHINES, PROGRAM, x86Builtins } from "./call-machines.ts";
import { llvmTool } from "./llvm-tools.ts";
import { tool } from "./tools.ts";

/** The targets whose code runs here. */
export const RUNNING_TARGETS = Object.keys(MACHINES);

/** Some whose `va_list` is a pointer that plain IR moves. */
export const POINTER_LIST_TARGETS = [
  ...C_TARGETS.filter((name) => name.includes("windows")),
  "arm64-apple-macosx",
  "riscv32-unknown-elf",
  "nvptx64-nvidia-cuda",
];

export interface Outcome {
  /** The calls that lost a value though Clang's code, put in the place of ours, does not. */
  readonly failures: string[];
  /** How many calls lose a value with Clang's code too, or could not be folded. */
  readonly excused: number;
}

export interface Batch {
  readonly target: string;
  readonly variant?: Variant;
  readonly seed: number;
  readonly count: number;
  readonly folder: string;
  /** Pair with Clang even where there is a GCC, which brings in the types that only Clang has. */
  readonly againstClang?: boolean;
  readonly optimize?: boolean;
  /** Builds our side in place of `ourSide`, from cases that keep to `caseOptions`. */
  readonly build?: typeof ourSide;
  readonly caseOptions?: Partial<CaseOptions>;
}

/** The calls of a batch: each case from our side, and then from the other. */
const callNames = (cases: readonly Case[]) => cases.flatMap((_, n) => [`ours_call${n}`, `peer_call${n}`]);

/** Writes a mark for each call. */
function driver(names: readonly string[]): string {
  const calls = names.map((name) => `int ${name}(void); write(1, ${name}() ? "x" : ".", 1);`);
  return `int bad; long write(int, const void *, unsigned long);\nint main(void) {\n${calls.join("\n")}\nreturn 0;\n}\n`;
}

function prepare(
  { target: name, variant: [options, ...flags] = [{}], seed, count, folder, build = ourSide, caseOptions }: Batch,
  forGcc: boolean,
  runs: boolean,
) {
  // Debian's QEMU has no LoongArch vector unit.
  const lacksVectors = runs && name.startsWith("loongarch");
  const target = getTarget(name, lacksVectors ? { ...options, features: ["-lsx"] } : options);
  const generator = new CaseGenerator(seed, target, { forGcc, runs, ...caseOptions });
  const cases = Array.from({ length: count }, () => generator.case());
  const header = headerOf(generator.source, cases);
  const files = {
    "ours.ll": build(header, cases, target).toString(),
    "control.c": header + sideInC("ours", cases, target),
    "peer.c": header + sideInC("peer", cases, target),
  };
  for (const [file, text] of Object.entries(files)) writeFileSync(join(folder, file), text);
  const extra = lacksVectors ? ["-mno-lsx"] : [];
  const clang = (...args: string[]) =>
    tool(llvmTool("clang"), [`--target=${name}`, ...extra, ...flags, "-w", ...args], { cwd: folder });
  return { target, cases, clang };
}

/** Sorts the calls that failed by whether they also fail with Clang's code for our side. */
function judge(cases: readonly Case[], failedWith: (file: string) => number[]): Outcome {
  const failed = failedWith("ours.ll");
  const alsoInClang = new Set(failed.length > 0 ? failedWith("control.c") : []);
  const names = callNames(cases);
  const describe = (at: number) => {
    const { type, args } = cases[at >> 1];
    return `${spell(type, names[at])} with ${args
      .slice(type.params.length)
      .map((arg) => spell(arg.type))
      .join(", ")}`;
  };
  const failures = failed.filter((at) => !alsoInClang.has(at)).map(describe);
  return { failures, excused: failed.length - failures.length };
}

/** Runs calls in both directions and through `va_arg`. */
export function runCalls(batch: Batch): Outcome {
  const { gcc: prefix, runtime = "", link, run } = MACHINES[batch.target];
  const forGcc = prefix !== undefined && !batch.againstClang;
  const { target, cases, clang } = prepare(batch, forGcc, true);
  const inFolder = ([command, ...args]: string[]) => tool(command, args, { cwd: batch.folder });
  const gcc = (...args: string[]) =>
    inFolder([`${prefix}gcc`, "-w", "-Wno-psabi", "-Wno-packed-bitfield-compat", ...args]);
  (forGcc ? gcc : clang)("-c", "peer.c", "-o", "peer.o");

  const runFrom = (first: number) => {
    writeFileSync(join(batch.folder, "driver.c"), driver(callNames(cases).slice(first)) + runtime);
    clang("-c", ...(runtime ? ["-ffreestanding"] : []), "driver.c", "-o", "driver.o");
    const objects = ["driver.o", "ours.o", "peer.o"];
    const builtins = !forGcc && target.name === "x86_64-linux-gnu" ? [x86Builtins()] : [];
    if (link) inFolder(link(objects));
    else gcc("-static", ...objects, ...builtins, "-o", PROGRAM);
    return run(join(batch.folder, PROGRAM));
  };
  return judge(cases, (file) => {
    clang("-c", file, batch.optimize ? "-O2" : "-O0", "-o", "ours.o");
    // After a crash, the program is built again to start at the next call.
    let marks = "";
    while (marks.length < cases.length * 2) {
      marks += runFrom(marks.length).stdout;
      if (marks.length < cases.length * 2) marks += "x";
    }
    return [...marks].flatMap((mark, at) => (mark === "." ? [] : [at]));
  });
}

/** LLVM inlined everything and found nothing amiss, but could not follow some bytes through the stack. */
const UNDECIDED = -1;

/** The constant that each function returns once modules are linked and optimised. */
export function fold(files: readonly string[], folder: string): Map<string, number> {
  const linked = tool(llvmTool("llvm-link"), ["--suppress-warnings", ...files], { cwd: folder }).bytes;
  const passes = "-passes=forceattrs,always-inline,default<O2>,default<O2>";
  const { stdout } = tool(llvmTool("opt"), [passes, "-force-attribute=alwaysinline", "-S"], { input: linked });
  const constants = new Map<string, number>();
  for (const [, name, body] of stdout.matchAll(/^define [^@\n]*@(\w+)\(.*\n((?:.*\n)*?)\}/gm)) {
    const returned = /^ {2}ret i32 (\d+)\n$/m.exec(body);
    if (returned && !body.includes("  br ")) constants.set(name, Number(returned[1]));
    else if (
      body.includes(" = alloca ") &&
      !/unreachable|poison|undef|call (?!void @llvm.(?:lifetime|memset))/.test(body)
    )
      constants.set(name, UNDECIDED);
  }
  return constants;
}

/** Clang's IR for a file, ready to be optimised. */
export const TO_IR = ["-O1", "-Xclang", "-disable-llvm-passes", "-fno-strict-aliasing", "-c", "-emit-llvm"];

/** Links our side with Clang's IR for the other, and has LLVM work out whether every value arrives. */
export function foldCalls(batch: Batch): Outcome {
  const { cases, clang } = prepare(batch, false, false);
  clang(...TO_IR, "peer.c");
  // LLVM's lint finds an access that leaves its alloca, or that claims more alignment than it has.
  const { stderr } = tool(llvmTool("opt"), ["-passes=lint", "-disable-output", "ours.ll"], { cwd: batch.folder });
  // It takes an sret to be aligned as the IR type is, which says nothing of the C type.
  const errors = stderr.replace(/^.* misaligned\n.* sret\(.*\n/gm, "");
  if (errors !== "") return { failures: [errors], excused: 0 };
  let undecided = 0;
  const outcome = judge(cases, (file) => {
    if (file === "control.c") clang(...TO_IR, file);
    const constants = fold([file.replace(/\.c$/, ".bc"), "peer.bc"], batch.folder);
    const results = callNames(cases).map((name) => constants.get(name));
    if (file === "ours.ll") undecided = results.filter((result) => result === UNDECIDED).length;
    return results.flatMap((result, at) => (result === 0 || result === UNDECIDED ? [] : [at]));
  });
  return { ...outcome, excused: outcome.excused + undecided };
}

/** Whether Clang's `va_arg` may look for a type in another place than Clang's callers put it. */
function clangMisreads(type: CType, target: Target): boolean {
  const [passing] = classify(c.function(c.void, [], { variadic: true }), target, { variadicArguments: [type] }).args;
  if (target.arch === "riscv32") return isEmptyRecord(type) && passing.kind !== "ignore";
  const isFloat128 = type.kind === "float" && type.name === "__float128";
  if (target.arch === "i686") return isFloat128 || (passing.kind === "indirect" && !passing.byval);
  if (target.arch !== "aarch64") return hasFlexibleArray(type) && sizeOf(type, target) <= 8;
  if (!("irType" in passing)) return target.abi.isWindows && (passing.kind === "ignore" || type.kind === "vector");
  if (target.abi.isWindows) return passing.irType === i128;
  if (passing.irType.kind === "array" && passing.irType.length > 1) return naturalAlignOf(type, target) > 8;
  return naturalAlignOf(type, target) > Math.max(8, dataLayoutOf(target).alignOf(passing.irType));
}

/**
 * Compares our `va_arg` with Clang's where `va_list` is one pointer. Both read the same constant list, of bytes or of
 * addresses, and have to find the same value and stop at the same place.
 */
export function foldVaArg({ target: name, seed, count, folder }: Batch): string[] {
  const target = getTarget(name);
  const generator = new CaseGenerator(seed, target, { forGcc: false, runs: false });
  const usesInstruction = (type: CType) => target.name === "arm64-apple-macosx" && !isAggregate(type);
  const values = Array.from({ length: count }, () => generator.filled()).filter(({ type, leaves }) => {
    // LLVM folds no load of more than 32 bytes.
    const isTooWide = leaves.some((leaf) => sizeOf(leaf.type, target) > 32);
    return !isTooWide && !usesInstruction(type) && !clangMisreads(type, target) && fetchedType(type, target) === type;
  });
  const declarations = values.map(
    ({ type }, n) => `typedef ${spell(type, `T${n}`)}; void ours${n}(__builtin_va_list *, T${n} *);`,
  );
  const header = `${generator.source}${declarations.join("\n")}\n`;

  const ours = importC(new Module("ours", { target }), header);
  // These make a NaN in no format, not even the x87 one.
  const bytes = Array.from({ length: 512 }, (_, at) => 0xa1 + (at % 29));
  let peer = `${header}static _Alignas(64) const char bytes[] = { ${bytes} };
    static _Alignas(64) const char *const addresses[] = { ${Array.from({ length: 4 }, (_, at) => `bytes + ${64 * at}`)} };\n`;
  for (const [n, { leaves }] of values.entries()) {
    ours.define(`ours${n}`, (b, list, out) => {
      ours.object(b, `T${n}`, out).set(ours.vaArg(b, ours.object(b, "__builtin_va_list", list), `T${n}`));
    });
    // Arbitrary bytes are no value of a _Bool.
    const compared = leaves.filter((leaf) => leaf.type.kind !== "bool").flatMap((leaf) => lvalues("$", leaf));
    const tests = compared.map((lvalue) => ` | (${lvalue.replace("$", "a")} != ${lvalue.replace("$", "b")})`);
    for (const area of ["bytes", "addresses"]) {
      peer += `int ${area}${n}(void) {
        union { __builtin_va_list list; const char *at; } x, y;
        x.at = y.at = (const char *)${area} + sizeof(void *);
        T${n} a = __builtin_va_arg(x.list, T${n}), b;
        ours${n}(&y.list, &b);
        return (x.at != y.at)${tests.join("")};
      }\n`;
    }
  }
  writeFileSync(join(folder, "ours.ll"), ours.module.toString());
  writeFileSync(join(folder, "peer.c"), peer);
  tool(llvmTool("clang"), [`--target=${name}`, "-w", ...TO_IR, "peer.c"], { cwd: folder });
  const constants = fold(["ours.ll", "peer.bc"], folder);
  return values.flatMap(({ type }, n) => {
    const results = [constants.get(`bytes${n}`), constants.get(`addresses${n}`)];
    return results.includes(0) && !results.includes(1) ? [] : [`T${n}, which is ${spell(type)}: ${results}`];
  });
}
