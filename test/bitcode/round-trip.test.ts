import {
  arrayType,
  cloneModule,
  i8,
  i32,
  Module,
  metadataTuple,
  namedStruct,
  parseModule,
  structType,
  type Type,
  UsageError,
  writeBitcode,
} from "irsmith";
import { expect, test } from "vitest";
import { textFixtures } from "../support/text-fixtures.ts";

const reread = (module: Module) => parseModule(writeBitcode(module), { file: module.name });

test.each(textFixtures)("$name is stable through bitcode", ({ text }) => {
  const module = reread(parseModule(text));
  expect(module.globals.map(({ name }) => name)).toEqual(parseModule(text).globals.map(({ name }) => name));
  expect(String(reread(module))).toBe(String(module));
});

test("integers, floats and strings keep every bit", () => {
  const module = parseModule(String.raw`
    @"\FF\C3\A9" = global i64 -9223372036854775808, section "\80s", !n\FF !0
    @b = global [4 x i64] [i64 -1, i64 9007199254740991, i64 -9007199254740993, i64 4294967296]
    @c = global { i64, i64, i65, i200 } { i64 -9007199254740991, i64 2147483648, i65 -1, i200 9223372036854775808 }
    @d = global { double, x86_fp80, half } { double 0x7FF0000000000001, x86_fp80 0xK4000C90FDAA22168C235, half -0.0 }
    !0 = !{!"\E2\82", !"\AC", !"", !"\F0\9F\98\80"}`);
  expect(String(reread(module))).toBe(String(module));
});

test("a chain of 100,000 nodes and a long array come through", () => {
  const module = new Module();
  let node = metadataTuple([]);
  for (let index = 0; index < 100_000; index++) node = metadataTuple([node], { distinct: index % 1000 === 0 });
  module.addNamedMetadata("chain", node);
  const bytes = Uint8Array.from({ length: 1 << 16 }, (_, index) => index * 7);
  const type = arrayType(i8, bytes.length);
  module.variable("data", type, { initializer: type.const(bytes) });
  const copy = cloneModule(reread(module));
  let length = 0;
  for (let [next] = copy.namedMetadata.get("chain"); next.fields.length > 0; [next] = next.fields) length++;
  expect(length).toBe(100_000);
  expect(copy.getVariable("data").initializer.bytes.join()).toBe(bytes.join());
});

test("absurd nesting is refused, and so is a type whose shared parts make it huge", () => {
  const withType = (levels: number, wrap: (type: Type) => Type) => {
    const module = new Module();
    let type: Type = i8;
    for (let level = 0; level < levels; level++) type = wrap(type);
    module.structTypes.push(namedStruct("outer", [type]));
    return module;
  };
  expect(() => reread(withType(20_000, (type) => namedStruct("", [type])))).toThrow("nests more than 1000 deep");
  expect(() => reread(withType(60, (type) => structType([type, type])))).toThrow("has more than 4194304 parts");
});

test("what bitcode cannot hold is refused", () => {
  const unfinished = new Module();
  unfinished.declare("f", { returns: i32 }).addBlock("entry");
  expect(() => writeBitcode(unfinished)).toThrow("no terminator (in function @f, block %entry)");

  const foreign = parseModule("@p = global ptr null");
  foreign.getVariable("p").initializer = parseModule("@other = global i8 0").getVariable("other");
  expect(() => writeBitcode(foreign)).toThrow("@other is used, but was erased or belongs to another module");
  expect(() => writeBitcode("text")).toThrow(UsageError);
});

test("bitcode is read from any place in a buffer", () => {
  const text = 'define i32 @f(i32 %a) {\n  ret i32 %a\n}\n\n!named = !{!0}\n\n!0 = !{!"text"}\n';
  const bitcode = writeBitcode(parseModule(text));
  for (const offset of [1, 4, 6]) {
    const buffer = new Uint8Array(bitcode.length + 16).fill(0xff);
    buffer.set(bitcode, offset);
    expect(String(parseModule(buffer.subarray(offset, offset + bitcode.length)))).toContain(text);
  }
});

test("instructions in one place share a location, even where another scope has the same line and column", () => {
  const module = reread(
    parseModule(`
      define void @f() !dbg !0 {
        fence seq_cst, !dbg !2
        fence seq_cst, !dbg !3
        fence seq_cst, !dbg !2
        ret void, !dbg !3
      }
      !0 = distinct !DISubprogram(name: "f")
      !1 = distinct !DILexicalBlock(scope: !0)
      !2 = !DILocation(line: 4, column: 7, scope: !0)
      !3 = !DILocation(line: 4, column: 7, scope: !1)`),
  );
  const locations = module.getFunction("f").instructions.map(({ location }) => location);
  expect(locations.map((location) => locations.indexOf(location))).toEqual([0, 1, 0, 1]);
});
