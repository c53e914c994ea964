import { createHash } from "node:crypto";
import { type Module, parseModule, verify } from "irsmith";
import { expect, test } from "vitest";
import { splitModule } from "../../src/link/split/split.ts";

const unitsOf = (module: Module, unitSize = 1, id?: string) =>
  splitModule(module, { unitSize, id }).map((unit) => unit.toModule());
const definers = (units: Module[], name: string) =>
  units.filter((unit) => unit.getGlobal(name)?.isDeclaration === false);

/** Functions that each print a string of their own and call the one before. */
function chain(names: string[], edited?: string): Module {
  const parts = names.map(
    (name, index) => `
      @.str.${index} = private unnamed_addr constant [${name.length}  x i8] c"${name}"
      define internal i32 @${name}(i32 %x) {
        call i32 @puts(ptr @.str.${index})
        %y = ${index === 0 ? "add i32 %x, 0" : `call i32 @${names[index - 1]}(i32 %x)`}
        %z = add i32 %y, ${name === edited ? 2 : 1}
        ret i32 %z
      }`,
  );
  return parseModule(`declare i32 @puts(ptr)\n${parts.join("")}\n@main = alias i32 (i32), ptr @${names.at(-1)}`);
}
const NAMES = Array.from({ length: 200 }, (_, index) => `f${index}`);

test("units are valid and of about the size asked for, and the module is only read", () => {
  const module = chain(NAMES);
  const before = module.toString();
  const units = splitModule(module, { unitSize: 100 });
  expect(units.length).toBeGreaterThan(8);
  for (const unit of units) {
    expect(unit.size).toSatisfy((size) => size >= 75 && size <= 160);
    expect(verify(unit.toModule())).toEqual([]);
  }
  expect(module.toString()).toBe(before);
  expect(unitsOf(parseModule(before), 100).map(String)).toEqual(unitsOf(module, 100).map(String));
});

test("a global that is added after the split is not lost", () => {
  const module = chain(NAMES);
  const [unit] = splitModule(module, { unitSize: 100 });
  module.define("late", {}, () => {});
  expect(() => unit.toModule()).toThrow("Split it again");
});

test("changing a function changes one unit, and adding one changes few", () => {
  const old = new Set(unitsOf(chain(NAMES), 100).map(String));
  const changed = (module: Module) => unitsOf(module, 100).filter((unit) => !old.has(String(unit))).length;
  for (const index of [3, 77, 191]) {
    expect(changed(chain(NAMES, `f${index}`))).toBe(1);
    expect(changed(chain(NAMES.toSpliced(index, 0, "added")))).toBeLessThanOrEqual(4);
  }
});

test("what a unit prints changes exactly when its copy does", () => {
  const digestOf = (unit) => {
    const hash = createHash("sha1");
    unit.print((bytes) => hash.update(bytes), 22);
    return hash.digest("hex");
  };
  const text = `
    %inner = type { i8 }
    %outer = type { %inner }
    $c = comdat any
    @g = internal global %outer zeroinitializer, align 4, !dbg !4
    @s = private constant [1 x i8] c"a"
    define internal i32 @a() #0 { load i8, ptr @s, !note !7
      ret i32 1 }
    define linkonce_odr void @c() comdat { store i8 1, ptr @g
      ret void }
    define i32 @main() { call void @c()
      %n = call i32 @a()
      store i8 2, ptr @g
      ret i32 %n }
    attributes #0 = { nounwind }
    !llvm.dbg.cu = !{!0}
    !llvm.module.flags = !{!3}
    !0 = distinct !DICompileUnit(language: DW_LANG_C, file: !1, emissionKind: FullDebug, globals: !2)
    !1 = !DIFile(filename: "a.c", directory: "/")
    !2 = !{!4}
    !3 = !{i32 2, !"Debug Info Version", i32 3}
    !4 = !DIGlobalVariableExpression(var: !5, expr: !DIExpression())
    !5 = distinct !DIGlobalVariable(name: "g", scope: !0, line: 5, type: !6, isLocal: true, isDefinition: true)
    !6 = !DIBasicType(name: "byte", size: 8)
    !7 = !{!"first"}`;
  const edits = [
    ["", ""],
    ["{ i8 }", "{ i16 }"],
    ["comdat any", "comdat largest"],
    ["align 4", "align 8"],
    ['c"a"', 'c"b"'],
    ["@s", "@t"],
    ["nounwind", "cold"],
    ["ret i32 1", "ret i32 2"],
    ["call void @c()", ""],
    ["store i8 2, ptr @g", ""],
    ["line: 5", "line: 6"],
    ["a.c", "b.c"],
    ["first", "second"],
  ];
  const units = edits.flatMap(([from, to]) => {
    return splitModule(parseModule(text.replaceAll(from, to)), { unitSize: 2 });
  });
  const [texts, digests] = [units.map((unit) => String(unit.toModule())), units.map(digestOf)];
  expect(digests.map((digest) => digests.indexOf(digest))).toEqual(texts.map((each) => texts.indexOf(each)));
});

test("an internal symbol that two units need is hidden, under a name that no other module has", () => {
  const exported = (id: string) =>
    unitsOf(chain(NAMES.slice(0, 4)), 1, id)
      .flatMap((unit) => unit.functions)
      .filter((func) => !func.isDeclaration && !func.isLocal);
  expect(exported("a").map(({ visibility }) => visibility)).toEqual(["hidden", "hidden", "hidden"]);
  expect(new Set([...exported("a"), ...exported("b")].map(({ name }) => name)).size).toBe(6);
});

test("what a linker needs in one object file stays together", () => {
  const units = unitsOf(
    parseModule(`
      module asm "local_label: call from_asm"
      $pair = comdat largest
      @pair = linkonce_odr global i32 0, comdat
      @first = internal global i32 1, section "table"
      @second = internal global i32 2, section "table"
      @labels = constant ptr blockaddress(@jumps, %there)
      @other = alias void (), ptr @aliased
      declare void @local_label()
      define void @a() { load i32, ptr @first
        load ptr, ptr @labels
        call void @inlined()
        call void @dropped()
        ret void }
      define linkonce_odr void @member() comdat($pair) { ret void }
      define internal void @from_asm() { ret void }
      define void @aliased() { ret void }
      define void @jumps() { br label %there
        there: ret void }
      define internal void @inlined() alwaysinline { ret void }
      define linkonce_odr void @dropped() { ret void }
      define void @to_asm() { call void @local_label()
        ret void }
      define void @b() { load i32, ptr @second
        load i32, ptr @pair
        call void @inlined()
        ret void }`),
  );
  for (const unit of units) expect(verify(unit)).toEqual([]);
  const together = [
    ["pair", "member"],
    ["first", "second", "from_asm", "to_asm"],
    ["labels", "jumps"],
    ["other", "aliased"],
  ];
  for (const names of together) expect(new Set(names.flatMap((name) => definers(units, name))).size).toBe(1);
  expect(definers(units, "from_asm")[0].assembly).toContain("local_label");
  expect(definers(units, "pair")[0].comdats.get("pair")?.selection).toBe("largest");
  expect(definers(units, "inlined").length).toBe(2);
  expect(definers(units, "dropped")[0].getFunction("dropped")?.linkage).toBe("weak_odr");
});

test("a small module stays whole, and bad options are refused", () => {
  const module = chain(NAMES.slice(0, 5));
  expect(splitModule(module).map((unit) => String(unit.toModule()))).toEqual([String(module)]);
  expect(() => splitModule(module, { unitSize: 0 })).toThrow("1 or more");
});

test("for inlining, a unit has copies of the small functions that it calls, and their data is shared", () => {
  const module = parseModule(`
    @count = internal global i32 0
    define internal i32 @small() { %n = load i32, ptr @count
      ret i32 %n }
    define weak i32 @replaceable() { ret i32 1 }
    define i32 @main() { call i32 @small()
      call i32 @replaceable()
      ret i32 0 }`);
  const units = splitModule(module, { unitSize: 1, forInlining: true }).map((unit) => unit.toModule());
  for (const unit of units) expect(verify(unit)).toEqual([]);
  const { globals } = units.find((unit) => unit.getFunction("main"));
  const shown = globals.map((each) => `${each.name.split(".")[0]} ${each.isDeclaration ? "declared" : each.linkage}`);
  expect(shown.sort()).toEqual([
    "count declared",
    "main external",
    "replaceable declared",
    "small available_externally",
  ]);
});
