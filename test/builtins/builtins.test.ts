import { readFileSync } from "node:fs";
import {
  type Builder,
  DebugInfo,
  double,
  float,
  getTarget,
  i8,
  i32,
  i64,
  i128,
  intType,
  Module,
  ppc_fp128,
  ptr,
  type Target,
  verify,
} from "irsmith";
import { builtins, type CLibrary, c, callBuiltin, importC } from "irsmith/c";
import { expect, test } from "vitest";
import { currentPage, PAGE } from "../../scripts/builtins-reference.ts";
import { BUILTIN_FAMILIES } from "../../src/builtins/index.ts";
import { builtinCases } from "../support/builtin-cases.ts";

type Use = (b: Builder, libc: CLibrary) => unknown;

const HEADER = "struct s { float f; int bits : 3; }; struct __attribute__((packed)) p { char c; int wide : 20; };";

function build(target: string | Target, use: Use, attributes = {}): Module {
  const module = new Module("test", { target });
  const libc = importC(module, HEADER);
  module.define("f", { attributes: { function: attributes } }, (b) => {
    use(b, libc);
    b.ret();
  });
  return module;
}

function debugged(b: Builder): DebugInfo {
  const debug = new DebugInfo(b.module, { file: "test.c" });
  debug.function(b);
  return debug;
}

const error = (name: string, message: string) =>
  expect.objectContaining({ name, message: expect.stringContaining(message) });
const X86 = "x86_64-linux-gnu";
const ARM = "armv7-linux-gnueabihf";
const AARCH64 = "aarch64-linux-gnu";
const one = i32.const(1);
const nowhere = ptr.null();

test.each<[string, Use, string?]>([
  [
    "__builtin_clzll: the value must be 'unsigned long long' (i64), but is a value of type i32",
    (b) => builtins.clzll(b, one),
  ],
  ["must be a value of integer type", (b) => builtins.popcount(b, double.const(1))],
  ["Give it a type, as in i32.const(3)", (b) => builtins.bswap(b, 3)],
  ["a multiple of 16, but is 24", (b) => builtins.bswap(b, intType(24).const(1))],
  ["to rotate an i24", (b) => builtins.rotateleft(b, intType(24).const(1), one)],
  ["must be an integer of known sign", (b) => builtins.add_overflow(b, one, one, c.int)],
  ["the result's signedness is unknown", (b) => builtins.add_overflow(b, 1, 1, b.variable(one))],
  ["differ in type: i32 and i64", (b) => builtins.sadd_overflow(b, one, i64.const(1))],
  ["holds 0 to 255", (b) => builtins.uadd_overflow(b, i8.const(1), -1)],
  ["differ in type: float and double", (b) => builtins.pow(b, float.const(1), double.const(1))],
  ["the locality must be from 0 to 3, but is 4", (b) => builtins.prefetch(b, nowhere, 0, 4)],
  ["the level must be an integer constant", (b) => builtins.frame_address(b, b.variable(one).get())],
  ["must be a power of two, but is 24", (b) => builtins.assume_aligned(b, nowhere, 24)],
  ["a load cannot have the memory order release", (b) => builtins.atomic_load_n(b, b.variable(one), "release")],
  ["does not say what it points to", (b) => builtins.atomic_load_n(b, nowhere)],
  ["the object's signedness is unknown", (b) => builtins.atomic_fetch_max(b, nowhere, one)],
  ["is written to, but is 'const int'", (b, libc) => builtins.atomic_store_n(b, libc.as("const int *", nowhere), 1)],
  ["it cannot work on float", (b) => builtins.atomic_fetch_or(b, nowhere, float.const(1))],
  ["must be i32, like the object", (b) => builtins.atomic_compare_exchange_n(b, nowhere, b.variable(i8), one)],
  ["it takes (b, value, fallback?), but was given 0", (b) => callBuiltin(b, "__builtin_clzg")],
  ['Did you mean "__builtin_popcount"?', (b) => callBuiltin(b, "__builtin_popcnt")],
  ["takes the builder first", () => builtins.trap(one as never)],
  ["of 1, 2, 4, 8 bytes, but is i128", (b) => builtins.arm_strex(b, i128.const(1), nowhere), ARM],
  [
    "must be aligned to its 4 bytes",
    (b, libc) => builtins.arm_ldrex(b, libc.object(b, "int", nowhere, { align: 1 })),
    ARM,
  ],
  ["the option must be from 0 to 15", (b) => builtins.arm_dmb(b, 16), AARCH64],
  [
    "Call debug.function first",
    (b) => builtins.btf_type_id(b, new DebugInfo(b.module, { file: "a.c" }), c.int, 0),
    "bpfel",
  ],
  [
    "must be a typedef or have a tag",
    (b) => builtins.preserve_type_info(b, debugged(b), c.voidPointer, "size"),
    "bpfel",
  ],
  [
    "'float' has no sign",
    (b, libc) => builtins.preserve_field_info(b, debugged(b), libc.as("struct s *", nowhere), "f", "signed"),
    "bpfel",
  ],
  [
    "is a bit-field",
    (b, libc) => builtins.preserve_access_index(b, debugged(b), libc.as("struct s *", nowhere), "bits"),
    "bpfel",
  ],
  [
    "must be read_only",
    (b) => builtins.read_pipe(b, { handle: nowhere, packet: c.int, access: "write_only" }, nowhere),
  ],
])("a mistake is refused: %s", (message, use, target = X86) => {
  expect(() => build(target, use)).toThrow(error("UsageError", message));
});

test.each<[string, Use, string]>([
  ['needs the CPU feature "+crc"', (b) => builtins.arm_crc32w(b, one, one), AARCH64],
  ['"+v8", "+crc"', (b) => builtins.arm_crc32w(b, one, one), ARM],
  ['"+acquire-release"', (b) => builtins.arm_ldaex(b, b.variable(one)), ARM],
  ["not on x86_64-linux-gnu", (b) => builtins.arm_clrex(b), X86],
  ["not on riscv64-linux-gnu", (b) => builtins.xray_customevent(b, "", 0), "riscv64-linux-gnu"],
  ["no table of sleds", (b) => builtins.xray_customevent(b, "", 0), "x86_64-pc-windows-msvc"],
  ["call stack is hidden", (b) => builtins.return_address(b, 0), "wasm32-wasip1"],
  ['"+backchain"', (b) => builtins.frame_address(b, 1), "s390x-linux-gnu"],
  ["missing for ppc_fp128", (b) => builtins.sin(b, ppc_fp128.const(1)), X86],
  ["from 10.9 on", (b) => builtins.exp10(b, 1), "arm64-apple-macosx"],
  ["no floating-point arithmetic", (b) => builtins.sqrt(b, 2), "bpfel"],
  ['needs the CPU "v4"', (b) => builtins.atomic_store_n(b, nowhere, one, "release"), "bpfel"],
  [
    "lies in two of them",
    (b, libc) => builtins.preserve_field_info(b, debugged(b), libc.as("struct p *", nowhere), "wide", 0),
    "bpfel",
  ],
])("what a target lacks is named: %s", (message, use, target) => {
  expect(() => build(target, use)).toThrow(error("UnsupportedError", message));
});

test("a feature may come from the CPU, or from the function's attributes", () => {
  const use: Use = (b) => builtins.arm_crc32cd(b, 0, 1);
  const modules = [
    build("arm64-apple-macosx", use),
    build(getTarget(AARCH64, { cpu: "cortex-a53" }), use),
    build(AARCH64, use, { "target-features": "+crc" }),
  ];
  for (const module of modules) expect(module.toString()).toContain("call i32 @llvm.aarch64.crc32cx(i32 0, i64 1)");
});

test("names without a size keep the width of an IR value, and variables serve as objects", () => {
  const module = build(X86, (b) => {
    const variable = b.variable(i64.const(0));
    builtins.clz(b, variable.get());
    builtins.fmin(b, 2, float.const(1));
    builtins.umul_overflow(b, 3, variable.get(), variable);
    builtins.atomic_compare_exchange_n(b, variable, b.variable(i64), 1, true, "acq_rel");
    builtins.atomic_load_n(b, variable, b.variable(one).get());
  });
  expect(verify(module)).toEqual([]);
  const expected = [
    /ctlz.i64/,
    /minnum.f32/,
    /umul.with.overflow.i64\(i64 3/,
    /cmpxchg weak .* acq_rel acquire/,
    /load atomic i64.* seq_cst/,
  ];
  for (const pattern of expected) expect(module.toString()).toMatch(pattern);
});

test("an error's stack starts at the user's line", () => {
  const inThisFile = expect.objectContaining({ stack: expect.stringMatching(/^.*\n.*builtins\.test\.ts/) });
  expect(() => build(X86, (b) => builtins.clzll(b, one))).toThrow(inThisFile);
});

test("every portable, Arm and XRay builtin has a case to compare with Clang", () => {
  const covered = new Set([X86, ARM].flatMap((name) => builtinCases(getTarget(name))).map(({ builtin }) => builtin));
  const families = BUILTIN_FAMILIES.filter(({ title }) => !/BPF|OpenCL/.test(title));
  expect(families.flatMap(({ rows }) => Object.keys(rows)).filter((name) => !covered.has(name))).toEqual([]);
});

test("the reference is up to date (npm run docs:builtins)", () => {
  expect(readFileSync(PAGE, "utf8")).toBe(currentPage());
});
