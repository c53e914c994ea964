import { assertValid, i1, i32, Module, parseModule, VerifyError, verify } from "irsmith";
import { expect, test } from "vitest";

/** A module that a pass has broken after it was read, since the builder refuses most violations at once. */
function edited(edit) {
  const text = `
    @g = global i32 0
    define i32 @f(i32 %a) {
    entry:
      %x = add i32 %a, 1
      br label %exit
    exit:
      ret i32 %x
    }
    define i32 @other(i32 %b) {
      %y = load i32, ptr @g
      %z = call i32 @f(i32 %y)
      ret i32 %z
    }`;
  const module = parseModule(text, { positions: false });
  edit(module.getFunction("f"), module.getFunction("other"), module);
  return module;
}

test.each([
  ["has no terminator", (f) => f.entry.last.erase()],
  ["is empty", (f) => f.addBlock("spare")],
  ["instructions follow it", (f) => f.entry.first.moveAfter(f.entry.last)],
  ["%b belongs to another function, @other", (f, other) => f.entry.first.setOperand(0, other.params[0])],
  ["%y belongs to another function, @other", (f, other) => f.entry.first.setOperand(0, other.entry.first)],
  ["%0 belongs to another function, @other", (f, other) => f.entry.last.setOperand(0, other.entry)],
  ["is not in a block", (f) => f.entry.first.detach()],
  ["ret ends its block, but instructions follow", (_, other) => other.entry.insert(other.entry.first.clone())],
  [
    "@f belongs to another module",
    (_, other) => other.entry.last.previous.setOperand(0, edited(() => {}).getGlobal("f")),
  ],
  ["belongs to another module", (_, other) => other.entry.first.setOperand(0, edited(() => {}).getGlobal("g"))],
  ["a declaration cannot be internal; give it a body", (f) => Object.assign(f, { linkage: "internal" }).deleteBody()],
  ["cannot have common linkage", (f) => Object.assign(f, { linkage: "common" })],
  ["must return void", (f) => Object.assign(f, { attributes: { params: [{ sret: i32 }] } })],
  ["builtin is allowed only on a call", (f) => Object.assign(f, { attributes: { function: { builtin: true } } })],
])("an edit is found: %s", (words, edit) => {
  expect(verify(edited(edit)).join("\n")).toContain(words);
});

test("every violation is reported, with its function, block and instruction", () => {
  const module = new Module("demo");
  const owner = module.define("f", { returns: i32, params: { c: i1, n: i32 } }, (b, c, n) => {
    const [then, join] = [b.addBlock("step"), b.addBlock("step")];
    b.condBr(c, then, join);
    b.positionAtEnd(then);
    const doubled = b.add(n, n, "doubled");
    b.br(join);
    b.positionAtEnd(join);
    b.phi(i32, [[doubled, then]]);
    b.ret(b.mul(doubled, 2));
  });
  const use = owner.instructions.at(-2);
  const [phi, dominance] = verify(module);
  expect(phi.message).toBe("the phi has no value for %entry, from which control can come");
  expect([dominance.function, dominance.block, dominance.instruction]).toEqual([owner, use.block, use]);
  expect(String(dominance)).toMatch(
    /^demo: error: in function @f, block %step\.1: %doubled does not dominate .* passing %step,.*\n {2}%1 = mul i32 %doubled, 2$/,
  );
  expect(verify(owner).map(String)).toEqual([String(phi), String(dominance)]);
  expect(() => assertValid(module)).toThrow(VerifyError);
});

test("a function is verified alone, whatever state the others are in", () => {
  const module = edited((_, other) => other.entry.last.erase());
  expect(verify(module.getFunction("f"))).toEqual([]);
  expect(verify(module)).toHaveLength(1);
});

test("long chains of blocks, scopes and aliases take no stack", () => {
  const lines = (line) => Array.from({ length: 30_000 }, (_, index) => line(index, index + 1)).join("\n");
  const module = parseModule(`
    ${lines((at, next) => `@a${at} = alias i8, ptr @a${next}`)}
    @a30000 = global i8 0
    define void @f(i1 %c) !dbg !30000 {
      br label %b0
      ${lines((at, next) => `b${at}: br i1 %c, label %b${next}, label %b0`)}
      b30000: ret void, !dbg !DILocation(scope: !0)
    }
    ${lines((at, next) => `!${at} = distinct !DILexicalBlock(scope: !${next})`)}
    !30000 = distinct !DISubprogram(unit: !30001, spFlags: DISPFlagDefinition)
    !30001 = distinct !DICompileUnit(language: DW_LANG_C, file: !DIFile(filename: "a.c", directory: ""))
    !30002 = !{i32 2, !"Debug Info Version", i32 3}
    !llvm.dbg.cu = !{!30001}
    !llvm.module.flags = !{!30002}`);
  expect(verify(module)).toEqual([]);
});
