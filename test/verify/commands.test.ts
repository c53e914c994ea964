import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { irsmith } from "../support/cli.ts";
import { scratchFolder } from "../support/tools.ts";

const PROGRAM = `%pair = type { i32, i32 }
@count = global i32 0
@table = global [1 x ptr] [ptr getelementptr (i8, ptr @count, i32 1)]
define i32 @next(i32 %count) {
entry:
  %p = alloca %pair
  %old = load i32, ptr @count
  switch i32 %count, label %"a \\22b\\22" [ i32 7, label %done ]
"a \\22b\\22":
  br label %done
done:
  ret i32 %old
}
`;

function folderWith(files) {
  const cwd = scratchFolder();
  for (const [name, text] of Object.entries(files)) writeFileSync(join(cwd, name), text);
  return { cwd };
}

test("verify reports the violations of every file, each at its line", () => {
  const files = {
    "good.ll": PROGRAM,
    "syntax.ll": "define",
    "bad.ll": "define i32 @f() {\n  %x = add i32 %x, 1\n  ret i32 %x\n}",
  };
  const { status, stdout, stderr } = irsmith(
    ["verify", "syntax.ll", "good.ll", "missing.ll", "bad.ll"],
    folderWith(files),
  );
  expect([status, stdout]).toEqual([1, ""]);
  expect(stderr).toMatch(/^syntax\.ll:1:7: error: [\s\S]*^missing\.ll: error: cannot read/m);
  expect(stderr).toContain(
    "bad.ll:2:3: error: in function @f, block %0: %x uses its own result, which only a phi may do\n  %x = add i32 %x, 1\n  ^",
  );
});

test("verify passes broken debug info with a warning", () => {
  const { status, stderr } = irsmith(["verify", "-"], { input: "!llvm.dbg.cu = !{}" });
  expect([status, stderr]).toEqual([
    0,
    '<stdin>: warning: debug info needs the module flag "Debug Info Version" to be 3\n',
  ]);
});

test("refs groups lines by file, and goes on after a bad one", () => {
  const files = { "a.ll": PROGRAM, "b.ll": "@count = external global i32\n", "c.ll": "nonsense", "d.txt": PROGRAM };
  const { status, stdout, stderr } = irsmith(["refs", "count", "."], folderWith(files));
  expect(stdout).toBe(`a.ll: 5 references
2 @count = global i32 0  global
3 @table = global [1 x ptr] [ptr getelementptr (i8, ptr @count, i32 1)]
4 define i32 @next(i32 %count) {  in next()  argument
7   %old = load i32, ptr @count  in next()
8   switch i32 %count, label %"a \\22b\\22" [ i32 7, label %done ]  in next()

b.ll: 1 reference
1 @count = external global i32
`);
  expect([status, stderr.split("\n")[0].slice(0, 16)]).toEqual([1, "c.ll:1:1: error:"]);
});

test.each([
  ["%count", [4, "argument", 8, null]],
  ["pair", [1, "type", 6, null]],
  ["@next", [4, "function"]],
  ["done", [8, null, 10, null, 11, "local"]],
])("refs --json finds %s", (name, expected) => {
  const [{ hits, count }] = JSON.parse(irsmith(["refs", name, "-", "--json"], { input: PROGRAM }).stdout);
  expect([count, hits.flatMap(({ line, definition }) => [line, definition])]).toEqual([expected.length / 2, expected]);
});

test("cfg labels edges and escapes text", () => {
  const { stdout } = irsmith(["cfg", "-", "--function", "next"], { input: PROGRAM });
  expect(stdout).toContain('  b0 -> b1 [label="default"];\n  b0 -> b2 [label="7"];\n  b1 -> b2;\n}\n');
  expect(stdout).toContain('b1 [label="\\"a \\\\22b\\\\22\\":\\l"');
  const { status, stderr } = irsmith(["cfg", "-", "--function", "nxt"], { input: PROGRAM });
  expect([status, stderr]).toEqual([1, '<stdin>: error: there is no function @nxt. Did you mean "next"?\n']);
});
