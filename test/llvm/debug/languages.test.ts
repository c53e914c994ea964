// What gdb shows of the features that languages other than C have.

import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import {
  assertValid,
  bfloat,
  DebugInfo,
  double,
  float,
  fp128,
  half,
  i8,
  i32,
  i64,
  Module,
  parseModule,
  ptr,
  structType,
  TaggedUnion,
  vectorType,
  x86_fp80,
} from "../../../src/index.ts";
import { llvmTool } from "../../support/llvm-tools.ts";
import { canonical, scratchFolder, tool, tryTool } from "../../support/tools.ts";

const target = "x86_64-linux-gnu";

function debugged(module: Module, commands: string[]): string {
  assertValid(module);
  canonical(String(module));
  const folder = scratchFolder();
  const [source, object, program] = ["p.ll", "p.o", "p"].map((name) => join(folder, name));
  writeFileSync(source, String(module));
  tool(llvmTool("clang"), ["-c", source, "-o", object]);
  tool(llvmTool("llvm-dwarfdump"), ["--verify", object]);
  tool(llvmTool("clang"), [object, "-o", program]);
  const { stdout, stderr } = tryTool("gdb", ["-q", "-batch", "-nx", ...commands.flatMap((c) => ["-ex", c]), program]);
  return stdout + stderr;
}

function addMain(debug: DebugInfo): void {
  debug.module.define("main", { returns: i32 }, (b) => {
    debug.function(b, { line: 90 });
    b.ret(0);
  });
}

test.each(["C", "C_plus_plus_14", "Rust", "D", "Go"])("gdb finds things by their source names in %s", (language) => {
  const module = new Module("p.toy", { target });
  const debug = new DebugInfo(module, { language });
  debug.global(module.variable("shapes.count", i32, { initializer: 7 }), debug.basicType("int", i32), {
    name: "count",
  });
  module.define("shapes.area.i32", { returns: i32 }, (b) => {
    debug.function(b, { name: "area", line: 2 });
    debug.at(b, 3);
    b.ret(6);
  });
  addMain(debug);
  const output = debugged(module, ["break area", language === "Rust" ? "print p::count" : "print count"]);
  expect(output).toMatch(/Breakpoint 1 at .*line 3/);
  expect(output).toContain("$1 = 7\n");
});

test("gdb prints every float type, whatever its name", () => {
  const module = new Module("p.toy", { target });
  const debug = new DebugInfo(module);
  const types = [half, bfloat, float, double, x86_fp80, fp128];
  for (const [index, type] of types.entries())
    debug.global(module.variable(`v${index}`, type, { initializer: 1.5 }), debug.basicType(`real${index}`, type));
  const pair = structType([fp128, fp128]);
  const complex = debug.basicType("wide", pair, { encoding: "complex_float" });
  debug.global(module.variable("z", pair, { initializer: [1.5, 2] }), complex);
  addMain(debug);
  const output = debugged(module, [...types.map((_, index) => `print v${index}`), "print z", "whatis v5"]);
  expect(output).toBe(`${types.map((_, index) => `$${index + 1} = 1.5\n`).join("")}$7 = 1.5 + 2i\ntype = real5\n`);
});

test.each([
  ["Rust", ["Option::Some(42)", "Option::None", "Option::Rect{w: 1.5, h: -3}"]],
  [
    "C",
    [
      "{1 '\\001', Some = {__0 = 42}}",
      "{0 '\\000', None = {<No data fields>}}",
      "{2 '\\002', Rect = {w = 1.5, h = -3}}",
    ],
  ],
])("gdb prints only the variant that a tagged union holds, in %s", (language, expected) => {
  const module = new Module("p.toy", { target });
  const debug = new DebugInfo(module, { language });
  const [int, real] = [debug.basicType("i32", i32), debug.basicType("f64", double)];
  const option = new TaggedUnion(module, "Option", { None: [], Some: [i32], Rect: [double, i32], Link: [ptr] });
  const type = debug.taggedUnionType("Option", option, (self) => ({
    Some: [int],
    Rect: { w: real, h: int },
    Link: [debug.pointerType(self)],
  }));
  module.define("main", { returns: i32 }, (b) => {
    debug.function(b, { line: 1 });
    const values = [option.make(b, "Some", [42]), option.make(b, "None"), option.make(b, "Rect", [1.5, -3])];
    for (const [index, value] of values.entries()) debug.local(b, `v${index}`, type, b.variable(value));
    debug.at(b, 5);
    b.ret(0);
  });
  const output = debugged(module, ["break p.toy:5", "run", "print v0", "print v1", "print v2"]);
  expect(output).toContain(expected.map((text, index) => `$${index + 1} = ${text}\n`).join(""));
});

test("gdb shows namespaces, methods, templates, vectors, labels and nodes that were made directly", () => {
  const module = new Module("p.toy", { target });
  const debug = new DebugInfo(module, { language: "C_plus_plus_14" });
  const int = debug.basicType("int", i32);
  const scope = debug.namespace("inner", { scope: debug.namespace("geo") });
  const templateParams = { T: int, N: { type: int, value: 2 } };
  const box = debug.structType("Box<int, 2>", undefined, { scope, templateParams });
  const reference = debug.type(debug.node("DIDerivedType", { tag: "DW_TAG_reference_type", baseType: int, size: 64 }));
  const get = module.define("geo.inner.Box.get", { returns: i32, params: [ptr, ptr] }, (b, self, extra) => {
    const params = { this: debug.pointerType(box), extra: reference };
    const described = debug.function(b, { name: "get", scope: box, line: 3, returns: int, params });
    debug.parameter(b, "this", b.variable(self));
    debug.parameter(b, "extra", b.variable(extra));
    const calls = module.variable("get.calls", i32, { initializer: 11, linkage: "internal" });
    debug.global(calls, int, { name: "calls", scope: described });
    debug.at(b, 4);
    b.place(b.label());
    debug.label(b, "done");
    b.ret(b.add(b.load(i32, self), b.load(i32, calls)));
  });
  debug.setFields(box, { value: int });
  const instance = module.variable("geo.inner.box", i32, { initializer: 42 });
  debug.global(instance, box, { name: "box", scope });
  const lanes = module.variable("lanes", vectorType(i32, 3), { initializer: [1, 2, 3] });
  debug.global(lanes, debug.vectorType(int, 3));
  module.define("main", { returns: i32 }, (b) => {
    debug.function(b, { line: 9 });
    b.ret(b.call(get, [instance, instance]));
  });
  const commands = ["break geo::inner::Box<int, 2>::get", "run", "print value", "print extra", "print calls"];
  const output = debugged(module, [...commands, "print geo::inner::box", "ptype *this", "print lanes", "break done"]);
  expect(output).toMatch(/Breakpoint 1, geo::inner::Box<int, 2>::get \(this=/);
  expect(output).toMatch(/\$1 = 42\n\$2 = \(int &\) @\w+: 42\n\$3 = 11\n\$4 = {value = 42}\n/);
  expect(output).toMatch(/struct geo::inner::Box<int, 2> \[with T = int\] {.*T get\(T &\);/s);
  expect(output).toMatch(/\$5 = {1, 2, 3}\nBreakpoint 2 at/);
});

test("a parsed module's compile unit is adopted, with its types", () => {
  const source = "struct point { char tag; long y; } origin = { 1, 2 }; int main(void) { return 0; }";
  const module = parseModule(
    tool(llvmTool("clang"), ["-g", "-S", "-emit-llvm", "-xc", "-o-", "-"], { input: source }).stdout,
  );
  const debug = new DebugInfo(module, { adopt: true });
  const variable = module.getVariable("origin")?.getMetadata("dbg")?.get("var");
  const point = debug.type(variable.get("type"));
  expect([point.size, point.align]).toEqual([16, 8]);
  debug.global(module.variable("corner", structType([i8, i64]), { initializer: [0, 9] }), point);
  debug.global(module.variable("mood", i32, { initializer: 1 }), debug.enumType("Mood", ["Sad", "Glad"]));
  expect(module.namedMetadata.get("llvm.dbg.cu")).toHaveLength(1);
  expect(debugged(module, ["print corner.y", "print origin.y", "print mood"])).toBe("$1 = 9\n$2 = 2\n$3 = Glad\n");
});
