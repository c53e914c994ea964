// Reading what the newest LLVM writes, and writing for it.

import { fileURLToPath } from "node:url";
import { assertValid, parseModule, UnsupportedError, writeBitcode } from "irsmith";
import { describe, expect, test } from "vitest";
import { DEFAULT_LLVM, NEWEST_LLVM, OLDEST_LLVM } from "../../../src/ir/versions.ts";
import { textFixtures } from "../../support/text-fixtures.ts";
import { canonical } from "../../support/tools.ts";
import { newestClang, quietly } from "../../support/versions.ts";

const LINUX = "x86_64-linux-gnu";
const llvm = NEWEST_LLVM;

/** The newest LLVM's own text for a module, once it has verified it. */
function reprinted(module, target = LINUX) {
  const args = ["-xir", "-", "-S", "-emit-llvm", "-Xclang", "-disable-llvm-passes", "-fno-discard-value-names", "-o-"];
  const { stdout } = newestClang(target, args, module);
  return stdout.replace(/^(;|source_filename).*\n/gm, "").replace(/ +; preds = .*/g, "");
}

function compile(file, target, options, form) {
  const path = fileURLToPath(new URL(`../../fixtures/programs/${file}`, import.meta.url));
  return newestClang(target, [...options, "-w", "-g", form, "-emit-llvm", "-o-", path]).bytes;
}

const PROGRAMS = [
  ...["-O0", "-O2"].flatMap((level) => [
    ["features.c", LINUX, [level]],
    ["newest.c", LINUX, [level]],
    ["features.cpp", LINUX, [level, "-std=c++20"]],
  ]),
  ["features.cpp", "x86_64-pc-windows-msvc", ["-O2", "-std=c++20"]],
  ["features.cpp", "arm64-apple-macosx13", ["-O2", "-std=c++20", "-Xclang", "-disable-llvm-passes"]],
  ["newest.c", LINUX, ["-O2", "-ffast-math", "-fdenormal-fp-math=preserve-sign", "-falign-functions=32"]],
  ["newest.c", "aarch64-linux-gnu", ["-O2"]],
  ["newest.c", "s390x-linux-gnu", ["-O2"]],
  ["newest.c", "powerpc64le-linux-gnu", ["-O2"]],
];

test.each(PROGRAMS)("%s for %s with %s comes through text and bitcode unchanged", (file, target, options) => {
  const bitcode = compile(file, target, options, "-c");
  const expected = reprinted(bitcode, target);
  for (const input of [bitcode, expected]) {
    const module = parseModule(input);
    expect(assertValid(module)).toEqual([]);
    expect(reprinted(module.toString({ llvm }), target)).toBe(expected);
    expect(reprinted(writeBitcode(module, { llvm }), target)).toBe(expected);
  }
  // What is written by default is read, debug info and all, by the default version, and its bitcode by the newest.
  const module = parseModule(bitcode);
  expect(canonical(writeBitcode(module))).toBe(canonical(String(module)));
  expect(reprinted(writeBitcode(module), target)).toContain("DICompileUnit");
});

test("a function's statics and enums move to the compile unit for older versions, and back for the newest", () => {
  const older = parseModule(compile("newest.c", LINUX, [], "-S")).toString({ llvm: DEFAULT_LLVM });
  expect(canonical(older)).toMatch(/DICompileUnit\(.*enums: .*globals: /);
  expect(reprinted(parseModule(older).toString({ llvm }))).toMatch(/name: "calls"[\s\S]*name: "choice"/);
  quietly("llvm-as", OLDEST_LLVM, [], parseModule(older).toString({ llvm: OLDEST_LLVM }));
});

test("a subprogram with no type keeps its debug info", () => {
  const module = parseModule(`define void @f() !dbg !2 { ret void }
    !llvm.dbg.cu = !{!0}
    !llvm.module.flags = !{!3}
    !0 = distinct !DICompileUnit(language: DW_LANG_C, file: !1)
    !1 = !DIFile(filename: "f.c", directory: "")
    !2 = distinct !DISubprogram(name: "f", unit: !0, spFlags: DISPFlagDefinition)
    !3 = !{i32 2, !"Debug Info Version", i32 3}`);
  expect(reprinted(module.toString({ llvm }))).toContain("DISubroutineType");
  expect(reprinted(writeBitcode(module, { llvm }))).toContain("DISubroutineType");
});

describe("floats", () => {
  const LITERALS = [
    "0.1",
    "-1.5e-3",
    "65504.0",
    "1.0e-7",
    "0x1.8p3",
    "-0x0.3p-2",
    "+inf",
    "-inf",
    "-qnan",
    "+nan(0x1)",
    "-snan(0x2)",
  ];
  const BITS = {
    half: "3555",
    bfloat: "0001",
    float: "3EAAAAAB",
    double: "3FD5555555555555",
    x86_fp80: "3FFDAAAAAAAAAAAAAAAB",
    fp128: "3FFF0000000000000000000000000001",
  };

  test.each(Object.entries(BITS))("each spelling of a %s has LLVM's value", (type, bits) => {
    const literals = [...LITERALS, `f0x${bits}`];
    const text = `@all = global [${literals.length} x ${type}] [${literals.map((each) => `${type} ${each}`)}]
      ${literals.map((each, index) => `define ${type} @f${index}() {\n  ret ${type} ${each}\n}`).join("\n")}`;
    const module = parseModule(text);
    expect(reprinted(module.toString({ llvm }))).toBe(reprinted(text));
    expect(reprinted(String(module))).toBe(reprinted(text));
    expect(module.toString({ llvm })).not.toMatch(/ 0x/);
  });
});

const inBody = (body) => `define void @f(ptr %p, i32 %n, <2 x i32> %v, <2 x i1> %m) {\n${body}\nret void\n}`;

// Each with what the default version gets in its place, or its refusal.
test.each([
  ["declare void @f() flatten noipa nooutline", '{ "nooutline" }'],
  ["declare void @f(ptr dead_on_return(8), ptr dead_on_return)", "(ptr, ptr dead_on_return)"],
  ["declare void @f() memory(read, target_mem: none)", "target_mem0: none, target_mem1: none"],
  ["declare void @f() denormal_fpenv(preservesign)", '"denormal-fp-math"="preserve-sign,preserve-sign" }'],
  ["declare void @f() denormal_fpenv(dynamic|ieee, float: positivezero)", '"denormal-fp-math-f32"="positive-zero,'],
  ['declare void @f() "uniform-work-group-size"', '="true"'],
  ["define void @f() align 4 prefalign(16) { ret void }", "align 4 {"],
  ['module asm "a:"\nmodule asm(target_cpu: "znver3") "b:" "c:"\nmodule asm "d:"', 'module asm "c:"'],
  [inBody("%a = uitofp nnan nneg i32 %n to float\n%b = sitofp fast i32 %n to float"), "uitofp nneg i32"],
  [inBody("%a = atomicrmw elementwise fadd ptr %p, <2 x float> zeroinitializer monotonic"), "atomicrmw fadd"],
  [inBody("%a = call <2 x i32> @llvm.masked.udiv.v2i32(<2 x i32> %v, <2 x i32> %v, <2 x i1> %m)"), "splat (i32 1)"],
  [inBody("%a = atomicrmw fmaximumnum ptr %p, float 1.0 monotonic"), /atomicrmw fmaximumnum needs LLVM 23/],
  [inBody("%a = atomicrmw add ptr %p, <2 x i32> %v monotonic"), /atomicrmw add on a vector needs LLVM 23/],
  [inBody("call void @llvm.looptrap()"), /llvm.looptrap needs LLVM 23/],
  [inBody("%a = call i32 @llvm.pext.i32(i32 %n, i32 %n)"), /feature bmi2/],
  ['declare target("wasm.externref") @f()', /needs LLVM 23/],
])("%s", (text, older) => {
  const module = parseModule(text);
  assertValid(module);
  const bitcode = newestClang(
    LINUX,
    ["-xir", "-", "-c", "-emit-llvm", "-Xclang", "-disable-llvm-passes", "-fno-discard-value-names", "-o-"],
    text,
  ).bytes;
  for (const output of [writeBitcode(module, { llvm }), parseModule(bitcode).toString({ llvm })]) {
    expect(reprinted(output)).toBe(reprinted(text));
  }
  if (typeof older === "string") expect(canonical(String(module))).toContain(older);
  else expect(() => writeBitcode(module)).toThrow(older);
});

test("the strings that the newest version ignores in text become its attributes", () => {
  const module = parseModule('define void @f() "denormal-fp-math-f32"="preserve-sign" "nooutline" { ret void }');
  expect(reprinted(module.toString({ llvm }))).toBe(reprinted(writeBitcode(module)));
  expect(module.toString({ llvm })).toContain("nooutline denormal_fpenv(float: preservesign)");
});

test("a pointer that was a WebAssembly reference is refused", () => {
  const module = parseModule('target triple = "wasm32-wasip1"\ndeclare ptr addrspace(10) @get()');
  expect(() => module.toString({ llvm })).toThrow(UnsupportedError);
});

test.each(textFixtures.filter(({ name }) => name === "debug-info.ll"))("it reads $name as we write it", ({ text }) => {
  expect(reprinted(parseModule(text).toString({ llvm }))).toContain("DICompileUnit");
});

test("input that cannot be read is refused with the later version that wrote it", () => {
  const later = NEWEST_LLVM + 1;
  const note = `The file was written by LLVM ${later}, and irsmith reads LLVM ${OLDEST_LLVM} to ${NEWEST_LLVM}`;
  const ident = `!llvm.ident = !{!0}\n!0 = !{!"Homebrew clang version ${later}.1.0"}`;
  expect(() => parseModule(`declare void @f() brand_new\n${ident}`)).toThrow(note);
  expect(() => parseModule(ident)).not.toThrow();

  // A byte type stands for a record that is unknown. Each flip of a bit is tried until the producer's version changes.
  const bitcode = newestClang(LINUX, ["-xir", "-", "-c", "-emit-llvm", "-o-"], "@g = global b8 0").bytes;
  const messages = Array.from({ length: 16 * 8 * 16 }, (_, attempt) => {
    const edited = bitcode.slice();
    const view = new DataView(edited.buffer);
    const [offset, shift, mask] = [12 + (attempt >> 7), (attempt >> 4) & 7, attempt & 15];
    view.setUint16(offset, view.getUint16(offset, true) ^ (mask << shift), true);
    try {
      return String(parseModule(edited));
    } catch (error) {
      return error.message;
    }
  });
  expect(messages).toContainEqual(
    expect.stringContaining(`byte type of LLVM 23, which irsmith does not support. ${note}`),
  );
});
