import {
  assertValid,
  type Builder,
  DebugInfo,
  double,
  i8,
  i32,
  i64,
  type MetadataNode,
  Module,
  ModuleStream,
  metadataTuple,
  parseModule,
  replaceAllUses,
  structType,
} from "irsmith";
import { type CType, c, debugTypeOf } from "irsmith/c";
import { expect, test } from "vitest";
import { debugProgram } from "../support/debug-program.ts";

function start(target = "x86_64-linux-gnu") {
  const module = new Module("demo.toy", { target });
  const debug = new DebugInfo(module);
  const inFunction = (emit: (b: Builder) => unknown) =>
    module.define(module.uniqueName("f"), {}, (b) => {
      debug.function(b, { line: 1 });
      emit(b);
    });
  return { module, debug, int: debug.basicType("int", i32), inFunction };
}

test("the module flags suit the target", () => {
  const flags = (target: string) =>
    ["Dwarf Version", "CodeView", "Debug Info Version"].map((key) => start(target).module.getFlag(key));
  expect(flags("x86_64-linux-gnu")).toEqual([5, undefined, 3]);
  expect(flags("aarch64-pc-windows-msvc")).toEqual([undefined, 1, 3]);
  expect(flags("x86_64-w64-windows-gnu")).toEqual([4, undefined, 3]);
});

test("a module is valid with no last step, and reads back", () => {
  const module = debugProgram("x86_64-linux-gnu", "/project");
  assertValid(module);
  assertValid(parseModule(String(module)));
});

test("a stream takes functions one by one, and types and globals that are completed later", () => {
  const { module, debug, int, inFunction } = start();
  const pieces: string[] = [];
  const stream = new ModuleStream(module, (bytes) => pieces.push(new TextDecoder().decode(bytes)), { verify: true });
  const late = debug.structType("Late");
  const shared = debug.inlineFunction("shared", { line: 9 });
  for (const name of ["first", "second"]) {
    const declare = (b: Builder) => debug.local(b, name, debug.pointerType(late), b.variable(i64.const(0)));
    stream.write(inFunction((b) => debug.inlined(b, shared, () => debug.block(b, { line: 10 }, () => declare(b)))));
    debug.global(module.variable(name, i32, { initializer: 0 }), int);
  }
  debug.setFields(late, { value: int });
  stream.end();
  const text = pieces.join("");
  assertValid(parseModule(text));
  expect(text).toContain('DW_TAG_member, name: "value"');
  expect(text.match(/DIGlobalVariableExpression|DISubroutineType|DW_TAG_pointer_type/g)).toHaveLength(4);
});

test("a stream defines a location that two functions' loops share, whatever walks it between them", () => {
  const { module, debug, inFunction } = start();
  const pieces: Uint8Array[] = [];
  const stream = new ModuleStream(module, (bytes) => pieces.push(bytes.slice()), { verify: true });
  let loopStart: MetadataNode | undefined;
  for (let count = 0; count < 2; count++) {
    const fn = inFunction((b) => {
      debug.at(b, 7, 3);
      loopStart ??= b.location as MetadataNode;
      const loop = metadataTuple([null, loopStart], { distinct: true });
      loop.fields[0] = loop;
      const head = b.addBlock();
      b.br(head);
      b.positionAtEnd(head);
      b.br(head).setMetadata("llvm.loop", loop);
    });
    stream.write(fn);
  }
  stream.end();
  const starts = parseModule(Buffer.concat(pieces)).functions.map(
    (fn) => fn.blocks[1].terminator?.getMetadata("llvm.loop")?.fields[1] as MetadataNode,
  );
  expect(starts.map((node) => `${node.get("line")}:${node.get("column")}`)).toEqual(["7:3", "7:3"]);
  expect(starts[0].get("scope")).toBe(starts[1].get("scope"));
});

test("fields are laid out as in IR, or as given", () => {
  const { debug, int } = start("i686-linux-gnu");
  const fields = { tag: debug.basicType("byte", i8), real: debug.basicType("real", double), count: int };
  expect(debug.structType("Natural", fields)).toMatchObject({ size: 16, align: 4 });
  expect(debug.structType("Packed", fields, { layout: structType([i8, double, i32], { packed: true }) }).size).toBe(13);
  expect(debug.structType("Spread", [{ name: "far", type: int, offset: 60 }]).size).toBe(64);
  expect(debug.unionType("Either", fields).size).toBe(8);
});

test("code after a branch has the location of the branch, not of its last arm", () => {
  const { module, debug, inFunction } = start();
  const tick = module.declare("tick", { returns: i32 });
  const fn = inFunction((b) => {
    debug.at(b, 2);
    const inArm = () => {
      debug.at(b, { line: 3, file: "other.toy" });
      b.call(tick);
    };
    b.if(b.icmp("eq", b.call(tick), 0), inArm, () => b.call(tick));
    b.call(tick);
  });
  assertValid(module);
  const lines = fn.blocks.map((block) => block.instructions.map(({ location }) => location?.get("line") ?? 0));
  expect(lines).toEqual([
    [2, 2, 2],
    [3, 0],
    [2, 0],
    [2, 0],
  ]);
});

test.each([
  ["first to last", (sums) => sums],
  ["last to first", (sums) => sums.toReversed()],
])("records keep their order when instructions are erased from %s", (_, order) => {
  const { module, debug, int, inFunction } = start();
  const names = Array.from({ length: 20_000 }, (_, index) => `v${index}`);
  const fn = inFunction((b) => {
    const x = b.freeze(i32.poison());
    for (const name of names) debug.local(b, name, int, { value: b.add(x, 1) });
  });
  for (const sum of order(fn.instructions.slice(1, -1))) sum.erase();
  expect(fn.instructions).toHaveLength(2);
  const variables = fn.entry.last.debugRecords.map(({ operands }) => operands[1]);
  expect(variables.map(({ fields }) => fields.find((field) => typeof field === "string"))).toEqual(names);
  assertValid(module);
});

test("a record at the end of an open block follows a replacement", () => {
  const { module, debug, int, inFunction } = start();
  inFunction((b) => {
    const [first, second, third] = ["first", "second", "third"].map((name) => b.freeze(i32.poison(), name));
    replaceAllUses(first, second);
    debug.local(b, "v", int, { value: second });
    replaceAllUses(second, third);
    second.erase();
  });
  expect(module.toString()).toContain("#dbg_value(i32 %third,");
});

test("a long chain of C structs converts", () => {
  let type: CType = c.int;
  for (let index = 0; index < 10_000; index++) type = c.struct(`s${index}`, { next: c.pointer(type) });
  const { debug } = start();
  expect(debugTypeOf(debug, type).size).toBe(8);
  expect(debugTypeOf(debug, type)).toBe(debugTypeOf(debug, type));
});

test("mistakes are refused where they are made", () => {
  const { module, debug, int, inFunction } = start();
  expect(() => module.define("g", {}, (b) => debug.at(b, 1))).toThrow("Call debug.function");
  expect(() => inFunction((b) => debug.local(b, "n", int, b.variable(i64)))).toThrow("kept in i64, of 8 bytes");
  expect(() => inFunction((b) => debug.parameter(b, "n", b.variable(i32)))).toThrow('no parameter "n"');
  expect(() => inFunction((b) => debug.at(b, -1))).toThrow("A line must be a whole number");
  expect(() => debug.structType("Loop", (self) => ({ self }))).toThrow("has no size");
  expect(() => debug.enumType("Wide", { Big: 2 ** 31 })).toThrow("signed integer of 32 bits");
  expect(() => new DebugInfo(module, { language: "rust" })).toThrow("Rust");
  expect(() => new DebugInfo(module, { format: "codeview" })).toThrow("CodeView is for Windows");
});
