import {
  arrayType,
  assertValid,
  formatValue,
  i8,
  i32,
  i64,
  Module,
  namedStruct,
  parseConstant,
  parseInto,
  parseModule,
  parseType,
  ptr,
  SourceError,
  structType,
  usesOf,
  verify,
} from "irsmith";
import { describe, expect, test } from "vitest";

function host() {
  const module = new Module("m", { target: "x86_64-linux-gnu" });
  const point = namedStruct("point", [i32, i64]);
  const origin = module.variable("origin", point, { initializer: [1, 2], linkage: "internal" });
  const twice = module.declare("twice", { returns: i32, params: [i32] });
  const main = module.define("main", { returns: i32 }, (b) =>
    b.ret(b.call(twice, [b.intrinsic("ctpop", [i32.const(7)])])),
  );
  return { module, point, origin, twice, main };
}

describe("a type or a constant", () => {
  test("is read by itself", () => {
    expect(parseType("{ i32, [4 x i8*] }")).toBe(structType([i32, arrayType(ptr, 4)]));
    expect(parseConstant("i8 -1")).toBe(i8.const(-1));
    expect(formatValue(parseConstant('[2 x i8] c"a\\00"'))).toBe('[2 x i8] c"a\\00"');
  });

  test("sees a module's structs and globals", () => {
    const { module, point, origin } = host();
    expect(parseType("[2 x %point]", module)).toBe(arrayType(point, 2));
    expect(parseConstant("ptr @origin", module)).toBe(origin);
    expect(parseConstant("ptr getelementptr (%point, ptr @origin, i32 0, i32 1)", module).operands[0]).toBe(origin);
  });

  test("sees a struct that a body has come to use since the last look", () => {
    const { module } = host();
    const late = namedStruct("late", [i8]);
    module.define("f", {}, (b) => {
      expect(() => parseType("%late", module)).toThrow("the type %late is not defined");
      b.alloca(late);
      expect(parseType("%late", module)).toBe(late);
    });
  });

  test.each([
    [() => parseType("i32 i32"), "<type>:1:5: error: expected the end of the file"],
    [() => parseConstant("ptr @missing"), "<constant>:1:5: error: @missing is not defined"],
    [() => parseConstant("i32 1.5"), "<constant>:1:5: error: '1.5' is not a constant of type i32"],
  ])("is refused with its position: %#", (parse, message) => expect(parse).toThrow(message));
});

describe("text that is read into a module", () => {
  const TWICE = `
    define internal i32 @twice(i32 %n) {
      %x = load i32, ptr @origin
      %p = getelementptr %point, ptr @origin, i32 0, i32 1
      %bits = call i32 @llvm.ctpop.i32(i32 %n)
      %sum = call i32 @helper(i32 %bits)
      ret i32 %sum
    }
    define i32 @helper(i32 %n) {
      ret i32 %n
    }`;

  test.each([false, true])("defines what the module declares, and uses what it has (uses indexed: %s)", (isIndexed) => {
    const { module, point, origin, twice } = host();
    if (isIndexed) usesOf(origin);
    const [defined, helper] = parseInto(module, TWICE);
    expect(defined).toBe(twice);
    expect(helper).toBe(module.getFunction("helper"));
    expect(twice.linkage).toBe("internal");
    expect(twice.instructions[1].elementType).toBe(point);
    expect(usesOf(origin)).toHaveLength(2);
    expect(usesOf(twice.params[0])).toHaveLength(1);
    expect(module.functions.filter(({ name }) => name.startsWith("llvm."))).toHaveLength(1);
    assertValid(module);
    assertValid(parseModule(String(module)));
  });

  test("can repeat types, declarations, flags and the target", () => {
    const { module, point } = host();
    const piece = (name) => `target triple = "x86_64-pc-linux-gnu"
      %point = type { i32, i64 }
      %line = type { %point, %later }
      %later = type { i8 }
      declare i32 @main()
      @${name} = global %line zeroinitializer
      !llvm.module.flags = !{!0}
      !0 = !{i32 1, !"wchar_size", i32 4}`;
    const [a] = parseInto(module, piece("a"));
    const [b] = parseInto(module, piece("b"));
    expect(a.valueType).toBe(b.valueType);
    expect(a.valueType.fields[0]).toBe(point);
    assertValid(module);
  });

  test("adds the attributes of its declarations to the module's", () => {
    const { module, twice } = host();
    parseInto(module, "declare signext i32 @twice(i32 signext) returns_twice");
    expect(twice.attributes.param(0).has("signext")).toBe(true);
    expect(twice.attributes.function.has("returns_twice")).toBe(true);
  });

  test("has its old intrinsics upgraded, and its block addresses kept", () => {
    const { module, twice } = host();
    const text = `declare i32 @llvm.ctlz.i32(i32)
      define i32 @twice(i32 %n) {
        indirectbr ptr blockaddress(@twice, %next), [label %next]
      next:
        %r = call i32 @llvm.ctlz.i32(i32 %n)
        ret i32 %r
      }
      @address = global ptr blockaddress(@twice, %next)`;
    parseInto(module, text);
    expect(formatValue(twice)).toContain("@llvm.ctlz.i32(i32 %n, i1 false)");
    assertValid(module);
  });

  test("appends to the module's constructors, before or after the builder adds its own", () => {
    const module = new Module("lists");
    const entry = "{ i32, ptr, ptr }";
    const addByText = (name: string) =>
      parseInto(
        module,
        `define void @${name}() { ret void }
        @llvm.global_ctors = appending global [1 x ${entry}] [${entry} { i32 200, ptr @${name}, ptr null }]`,
      );
    addByText("first");
    module.addConstructor(module.define("second", {}, () => {}));
    const [list, third] = addByText("third");
    expect(list).toBe(module.getVariable("llvm.global_ctors"));
    expect(formatValue(list)).toMatch(/\[3 x .*@first.*@second.*@third/);
    expect([...usesOf(third)]).toHaveLength(1);
    assertValid(parseModule(String(module)));
  });

  test.each([
    ['appending global [1 x i8] c"a"', "with type [1 x ptr]"],
    ['appending global [1 x ptr] [ptr null], section "other"', "in another section"],
    ["global [1 x ptr] [ptr null]", "with a definition"],
  ])("does not append %s to a list of pointers", (definition, message) => {
    const module = parseModule("@list = appending global [1 x ptr] zeroinitializer");
    expect(() => parseInto(module, `@list = ${definition}`)).toThrow(`already has @list, ${message}`);
  });

  test("gives the verifier its lines", () => {
    const { module } = host();
    parseInto(module, "define i32 @twice(i32 %n) {\n  %a = add i32 %a, 1\n  ret i32 %a\n}", { file: "one.ll" });
    parseInto(module, "@other = global i8 0", { file: "two.ll" });
    expect(verify(module)[0].position).toMatchObject({ file: "one.ll", line: 2 });
  });

  test.each([
    ["define i32 @main() { ret i32 0 }", "2:1: error: the module already has @main, with a definition"],
    ["declare i64 @twice(i32)", "already has @twice, with type i32 (i32)"],
    ["declare fastcc i32 @twice(i32)", "with the calling convention ccc"],
    ["@twice = external global i8", "already has @twice, as a function"],
    ["%point = type { i32 }", "already has the type %point, with other fields"],
    ["@p = global ptr @missing", "2:17: error: @missing is not defined"],
    ["declare void @f() #0", "the attribute group #0 is not defined in this text"],
    ["@g = global i8 0, !note !3", "!3 is not defined in this text"],
  ])("is refused whole for %s", (text, message) => {
    const { module } = host();
    const before = String(module);
    const parse = () => parseInto(module, `@first = global i8 0\n${text}`);
    expect(parse).toThrow(SourceError);
    expect(parse).toThrow(message);
    expect(String(module)).toBe(before);
  });

  test("is refused for another target", () => {
    expect(() => parseInto(host().module, 'target triple = "aarch64-linux-gnu"')).toThrow("the module is for x86_64");
  });
});

test("a module flag that both have must be the same, even if it is a node", () => {
  const flagged = (value) => `!llvm.module.flags = !{!0}\n!0 = !{i32 1, !"key", !{i32 ${value}}}`;
  const module = parseModule(flagged(1));
  parseInto(module, flagged(1));
  expect(module.namedMetadata.get("llvm.module.flags")).toHaveLength(1);
  expect(() => parseInto(module, flagged(2))).toThrow('another value for the flag "key"');
});
