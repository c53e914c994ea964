import { readFileSync } from "node:fs";
import { join } from "node:path";
import {
  Module,
  ModuleStream,
  parseInto,
  parseModule,
  parseType,
  printModule,
  UnsupportedError,
  UsageError,
} from "irsmith";
import { describe, expect, test } from "vitest";
import { NEWEST_LLVM, OLDEST_LLVM } from "../../src/ir/versions.ts";
import { irsmith } from "../support/cli.ts";
import { debugProgram } from "../support/debug-program.ts";
import { scratchFolder } from "../support/tools.ts";

const X86_64 = 'target triple = "x86_64-unknown-linux-gnu"\n';
const print = (text, llvm) => parseModule(text).toString({ llvm });
const body = (code) => `define void @f(ptr %p, i32 %n) {\nentry:\n${code}\nret void\n}\n`;

test.each([
  ["declare void @f(ptr captures(none))", 21, "ptr captures(none)", "(ptr nocapture)"],
  ["declare void @f(ptr captures(address))", 21, "ptr captures(address)", "(ptr)"],
  [
    "declare void @f() memory(errnomem: write)",
    21,
    "errnomem: write",
    "memory(write, argmem: none, inaccessiblemem: none)",
  ],
  ["declare void @f() memory(target_mem0: read)", 22, "target_mem0: read", "memory(inaccessiblemem: read)"],
  ['declare void @f() "frame-pointer"="non-leaf-no-reserve"', 22, "no-reserve", '"non-leaf"'],
  ['declare void @f() "target-features"="+avx512f"', 22, '"+avx512f"', '"+avx512f,+evex512"'],
  ["@g = global <2 x i8> splat (i8 1)", 18, "splat", "<i8 1, i8 1>"],
  [body("or disjoint i32 %n, 1"), 18, "or disjoint", "or i32"],
  [body("icmp samesign ult i32 %n, 1"), 20, "samesign", "icmp ult"],
  [body("getelementptr inbounds nuw i8, ptr %p, i32 %n"), 19, "inbounds nuw", "inbounds i8"],
  [body("ptrtoaddr ptr %p to i64"), 22, "ptrtoaddr", "ptrtoint"],
  [body("call void @llvm.va_end(ptr %p)"), 19, "va_end.p0(", "va_end("],
  [
    body("%a = alloca i32, i32 3\ncall void @llvm.lifetime.end(ptr %a)"),
    22,
    "end.p0(ptr %a)",
    "end.p0(i64 12, ptr %a)",
  ],
  [
    body("%a = alloca i32, i32 %n\ncall void @llvm.lifetime.end(ptr %a)"),
    22,
    "end.p0(ptr %a)",
    "end.p0(i64 -1, ptr %a)",
  ],
  [body("call float @llvm.tan(float 1.0)"), 19, "@llvm.tan.f32(", "@tanf("],
])("%s changed in LLVM %i", (text, since, newer, older) => {
  expect(print(text, since)).toContain(newer);
  expect(print(text, since - 1)).toContain(older);
});

test("debug records become calls before LLVM 19, and are read back as they were", () => {
  const module = debugProgram("x86_64-linux-gnu", "/src");
  const before = String(module);
  const text = module.toString({ llvm: 18 });
  expect(text).toContain("call void @llvm.dbg.declare(metadata ptr");
  expect(text).not.toContain("#dbg_");
  expect(String(module)).toBe(before);
  const records = (ir) => ir.match(/#dbg_\w+\([^,]*/g);
  expect(records(String(parseModule(text)))).toEqual(records(before));
});

describe("refusals", () => {
  const SPILLED = "(i64, i64, i64, i64, i64, i128)";
  test.each([
    [
      body("atomicrmw usub_sat ptr %p, i32 1 monotonic"),
      19,
      "atomicrmw usub_sat needs LLVM 20 or later (in function @f, block %entry)",
    ],
    [
      body("call i32 @llvm.clmul(i32 %n, i32 %n)"),
      21,
      "llvm.clmul.i32 needs LLVM 22 or later (in function @f, block %entry)",
    ],
    [
      "declare preserve_nonecc void @f()",
      18,
      "the calling convention preserve_nonecc needs LLVM 19 or later (in function @f)",
    ],
    ["declare void @f() sanitize_type", 19, "the attribute sanitize_type needs LLVM 20"],
    ['@g = global i8 0, code_model "large"', 17, "code_model needs LLVM 18 or later (in variable @g)"],
    ["@g = global { i8, i128 } zeroinitializer", 19, "Give the module a target"],
    [`${X86_64}define { i128, i128 } @f(i64, i64, i64, i64, i128) { unreachable }`, 17, "argument 5"],
    [`${X86_64}@g = global [2 x i129] zeroinitializer`, 17, "an array of i129 would have elements of 24 bytes, not 32"],
    [
      `${X86_64}define void @f${SPILLED} { ret void }`,
      17,
      "argument 6, of type i128, is passed as the ABI demands only since LLVM 18",
    ],
    [X86_64 + body("va_arg ptr %p, i128"), 17, "a variadic argument of type i128"],
    [
      'target triple = "i686-unknown-linux-gnu"\ndefine void @f(i32, fp128) { ret void }',
      20,
      "argument 2, of type fp128",
    ],
  ])("%s is refused for LLVM %i alone", (text, llvm, message) => {
    expect(() => print(text, llvm)).toThrow(UnsupportedError);
    expect(() => print(text, llvm)).toThrow(message);
    expect(print(text, llvm + 1)).toContain("@");
  });

  test("a local function may take anything until its address is taken", () => {
    const text = `${X86_64}define internal void @f${SPILLED} { ret void }\n`;
    expect(print(text, 16)).toContain("i128");
    expect(() => print(`${text}@address = global ptr @f`, 16)).toThrow(UnsupportedError);
  });

  test("nothing is written before one", () => {
    const chunks = [];
    const module = parseModule(`@g = constant [99999 x i8] c"${"a".repeat(99999)}"\ndeclare void @f() sanitize_type`);
    expect(() => printModule(module, (bytes) => chunks.push(bytes), { llvm: 16 })).toThrow(UnsupportedError);
    expect(chunks).toEqual([]);
  });

  test.each([{ llvm: OLDEST_LLVM - 1 }, { llvm: NEWEST_LLVM + 1 }, { llvm: 16.5 }, { llvm: "16" }, { version: 16 }])(
    "of the options %j",
    (options) => {
      expect(() => new Module("m").toString(options)).toThrow(UsageError);
    },
  );
});

test("fmt --llvm prints text, and refuses bitcode and unknown versions", () => {
  const input = "declare void @f(ptr captures(none))";
  const folder = scratchFolder();
  expect(irsmith(["fmt", "-", "--llvm", "16", "-o", join(folder, "a.ll")], { input }).status).toBe(0);
  expect(readFileSync(join(folder, "a.ll"), "utf8")).toContain("nocapture");
  const bitcode = irsmith(["fmt", "-", "--llvm", "16", "-o", join(folder, "a.bc")], { input });
  expect(bitcode).toMatchObject({ status: 2, stderr: expect.stringContaining("Bitcode is written only for LLVM 22") });
  expect(irsmith(["fmt", "-", "--llvm", "15"], { input }).status).toBe(2);
});

test("newer syntax in a data layout is read, and taken out or refused for older versions", () => {
  const withLayout = (layout) => parseModule(`target datalayout = "${layout}"\n@g = addrspace("A") global i8 0`);
  const named = parseModule('target datalayout = "e-pz2(shared):32:32"\n@g = addrspace("shared") global i8 0');
  expect(String(named)).toMatch(/"e-p2\(shared\):32:32"[^@]*@g = addrspace\(2\)/);
  expect(named.toString({ llvm: 19 })).toContain('"e-p2:32:32"');
  expect(withLayout("e-ve").dataLayout.alignOf(parseType("<4 x i32>"))).toBe(4);
  expect(withLayout("e-ve").toString({ llvm: 23 })).toContain('"e-ve"');
  expect(() => String(withLayout("e-ve"))).toThrow('"ve" in the data layout needs LLVM 23');
  expect(() => String(withLayout("e-po1:32:32"))).toThrow('"po1:32:32" in the data layout needs LLVM 23');
});

describe("a feature of LLVM 23 is noticed, however it gets into a function", () => {
  const define = (name, line) => `define void @${name}(i32 %n, ptr %p) {\n  ${line}\n  ret void\n}\n`;
  const [PLAIN, RECENT] = ["%x = sitofp i32 %n to float", "%x = sitofp nnan i32 %n to float"];
  const firstOf = (module) => module.getFunction("f").entry.first;
  const ways = {
    "a new flag": (module) => firstOf(module).setFlag("nnan"),
    "an inserted instruction": (module) => {
      const copy = firstOf(module).clone();
      copy.setFlag("nnan");
      copy.moveBefore(firstOf(module));
    },
    "a body for a declaration": (module) => parseInto(module, define("g", RECENT)),
  };

  test.each(Object.keys(ways))("%s", (way) => {
    const module = parseModule(`${define("f", PLAIN)}declare void @g(i32, ptr)`);
    ways[way](module);
    expect(module.toString({ llvm: 23 })).toContain("sitofp nnan");
    expect(module.toString()).not.toContain("nnan");
  });

  test("a call's new attribute", () => {
    const module = parseModule(define("f", "call void @f(i32 %n, ptr %p)"));
    firstOf(module).attributes = { params: [{}, { dead_on_return: "8" }] };
    expect(module.toString({ llvm: 23 })).toContain("dead_on_return(8)");
    expect(module.toString()).not.toContain("dead_on_return");
  });

  test("and a stream accepts the function once it is gone", () => {
    const module = parseModule(define("f", RECENT));
    firstOf(module).setFlag("nnan", false);
    const pieces = [];
    new ModuleStream(module, (bytes) => pieces.push(bytes)).end();
    expect(String(Buffer.concat(pieces))).toContain("sitofp i32");
  });
});
