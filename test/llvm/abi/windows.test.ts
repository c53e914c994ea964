import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { MACHINES, PROGRAM } from "../../support/call-machines.ts";
import { llvmTool } from "../../support/llvm-tools.ts";
import { scratchFolder, tool } from "../../support/tools.ts";
import { libraryFor } from "../../support/with-c.ts";

const HEADER = `
  struct point { double x, y, z; }; struct pair { float a, b; };
  struct point visit(struct point (*callback)(struct pair, struct point), int count);
  struct point shift(struct pair by, struct point from);
  void qsort(void *, unsigned long long, unsigned long long, int (*)(const void *, const void *));
  int compare(const void *, const void *), printf(const char *, ...), main(void);`;

const PEER = `${HEADER}
  struct point visit(struct point (*callback)(struct pair, struct point), int count) {
    struct point at = { 1, 2, 3 };
    while (count--) at = callback((struct pair){ 0.5, 0.25 }, at);
    return at;
  }`;

test.each(["x86_64-w64-windows-gnu", "x86_64-pc-windows-msvc"])("C calls back into our code on %s", (target) => {
  const lib = libraryFor(target, HEADER);
  const shift = lib.define("shift", (b, by, from) => {
    const moved = (axis, step) => b.fadd(from.get(axis), b.fpext(by.get(step), from.get(axis).type));
    lib.ret(b, { x: moved("x", "a"), y: moved("y", "b"), z: from.get("z") });
  });
  const compare = lib.define("compare", (b, left, right) => {
    lib.ret(b, b.sub(lib.object(b, "int", left).get(), lib.object(b, "int", right).get()));
  });
  lib.define("main", (b) => {
    const numbers = lib.alloca(b, "int[3]", [30, 10, 20]);
    lib.call(b, "qsort", [numbers.address, 3, 4, compare]);
    const end = lib.call(b, "visit", [shift, 4]);
    lib.call(b, "printf", ["%g %g %g %d %d", end.get("x"), end.get("y"), end.get("z"), numbers.get(0), numbers.get(2)]);
    lib.ret(b, 0);
  });

  const cwd = scratchFolder();
  const { gcc, runtime = "", link, run } = MACHINES[target];
  writeFileSync(join(cwd, "ours.ll"), String(lib.module));
  writeFileSync(join(cwd, "peer.c"), PEER + runtime);
  tool(llvmTool("clang"), [`--target=${target}`, "-w", "-c", "ours.ll", "-o", "ours.o"], { cwd });
  if (link) {
    tool(llvmTool("clang"), [`--target=${target}`, "-w", "-c", "peer.c", "-o", "peer.o"], { cwd });
    const [linker, ...args] = link(["ours.o", "peer.o"]);
    tool(linker, args, { cwd });
  } else tool(`${gcc}gcc`, ["-w", "peer.c", "ours.o", "-o", PROGRAM], { cwd });
  expect(run(join(cwd, PROGRAM)).stdout).toBe("3 3 3 10 30");
});
