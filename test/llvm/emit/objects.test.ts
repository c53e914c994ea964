// Runs the code of C objects and temporaries. Each expected value is what the same statements give in C.
import { spawnSync } from "node:child_process";
import { join } from "node:path";
import { type Builder, double, i1, i8, i32, i64, Module, structType, type Value } from "irsmith";
import { type CLibrary, importC } from "irsmith/c";
import { build, run } from "irsmith/run";
import { expect, test } from "vitest";
import { scratchFolder } from "../../support/tools.ts";

const HOST = "x86_64-linux-gnu";
const HEADER = `int printf(const char *, ...); typedef struct { long a, b, c; } triple; struct pair { triple left, right; };
  triple rotate(const triple *); triple from(long); struct node { struct node *next; long value, *list; };
  struct mixed { _Bool flag; double part; }; struct mixed flip(struct mixed);
  struct big { long a[128]; }; struct big make(int);`;

async function printed(emit: (b: Builder, lib: CLibrary) => Value[], level: 0 | 2 = 0): Promise<string> {
  const lib = importC(new Module("test", { target: HOST }), HEADER);
  const attributes = { noinline: true };
  lib.define("rotate", { attributes }, (b, address) => {
    const old = lib.object(b, "triple", address);
    lib.ret(b, [old.at("b"), old.at("c"), old.at("a")]);
  });
  lib.define("from", { attributes }, (b, n) => lib.ret(b, [n, b.add(n, 1), b.add(n, 2)]));
  lib.module.define("main", { returns: i32 }, (b) => {
    const values = emit(b, lib);
    lib.call(b, "printf", [values.map(() => "%ld").join(" "), ...values]);
    b.ret(0);
  });
  return (await run(lib.module, { capture: true, engine: "clang", level })).stdout;
}

test("get takes a value, into may be an argument, and paths follow pointers", async () => {
  const output = await printed((b, lib) => {
    const pair = lib.alloca(b, "struct pair", { left: [1, 2, 3], right: [4, 5, 6] });
    const saved = pair.get("left");
    pair.set("left", pair.get("right"));
    pair.set("right", saved);
    const left = pair.at("left");
    lib.call(b, "rotate", [left.address], { into: left });
    const last = lib.alloca(b, "struct node", { value: 7, list: lib.alloca(b, "long[2]", [8, 9]) });
    const first = lib.alloca(b, "struct node", { next: last.address });
    const chained = [first.get("next->value"), first.get("next->list[1]"), first.at("next->list").get(i32.const(0))];
    return [left.get("a"), left.get("c"), pair.get("right.a"), ...chained];
  });
  expect(output).toBe("5 4 1 7 9 8");
});

test("a loop may hand a call or an initialiser its own last result", async () => {
  const output = await printed((b, lib) => {
    const [called, made] = [0, 1].map(() => b.variable(lib.alloca(b, "triple", [1, 2, 3]).address));
    b.forRange(i32.const(0), 2, () => {
      called.set(lib.call(b, "rotate", [called.get()]).address);
      const old = lib.object(b, "triple", made.get());
      made.set(lib.alloca(b, "triple", [old.at("b"), old.at("c"), old.at("a")]).address);
    });
    return [called, made].flatMap((last) =>
      ["a", "b", "c"].map((name) => lib.object(b, "triple", last.get()).get(name)),
    );
  });
  expect(output).toBe("3 1 2 3 1 2");
});

test("a result that is used in a later loop or branch keeps its stack", async () => {
  const output = await printed((b, lib) => {
    const total = b.variable(i64.const(0));
    const add = (value: Value) => total.set(b.add(total.get(), value));
    const [early, other] = [100, 1000].map((n) => lib.call(b, "from", [n]));
    b.forRange(i64.const(0), 3, (n) => {
      add(early.get("b"));
      b.if(b.icmp("eq", n, 1), () => add(other.get("c")));
      add(lib.call(b, "from", [n]).get("a"));
    });
    return [total.get()];
  }, 2);
  expect(output).toBe(String(3 * 101 + 1002 + 3));
});

test("results that are used across branches share stack", async () => {
  const lib = importC(new Module("test", { target: HOST }), HEADER);
  lib.module.define("f", {}, (b) => {
    for (let n = 0; n < 40; n++) {
      const result = lib.call(b, "make", [n]);
      b.if(b.icmp("eq", result.get("a[0]"), 1), () => lib.call(b, "printf", ["%ld", result.get("a[9]")]));
    }
  });
  const assembly = Buffer.from(await build(lib.module, { emit: "asm", level: 2 })).toString();
  expect(Number(/subq\s+\$(\d+), %rsp/.exec(assembly)?.[1])).toBeLessThan(2048);
});

test("an IR struct of the same layout goes to C and comes back", async () => {
  const output = await printed((b, lib) => {
    lib.define("flip", (inner, m) => lib.ret(inner, [inner.xor(m.get("flag"), true), inner.fneg(m.get("part"))]));
    const type = structType([i1, double]);
    const result = lib.call(b, "flip", [type.const([false, 2])]).load(type);
    return [b.zext(b.extractValue(result, 0), i64), b.fptosi(b.extractValue(result, 1), i64)];
  });
  expect(output).toBe("1 -2");
});

const CROSS = [
  [HOST, "gcc", undefined],
  ["aarch64-linux-gnu", "aarch64-linux-gnu-gcc", "qemu-aarch64"],
  ["armv7-linux-gnueabihf", "arm-linux-gnueabihf-gcc", "qemu-arm"],
  ["riscv64-linux-gnu", "riscv64-linux-gnu-gcc", "qemu-riscv64"],
] as const;

async function statusOn([, gcc, qemu]: (typeof CROSS)[number], module: Module): Promise<number | null> {
  const cwd = scratchFolder();
  await build(module, { output: join(cwd, "m.o") });
  expect(spawnSync(gcc, ["-static", "m.o", "-o", "m"], { cwd, timeout: 60_000 }).status).toBe(0);
  return spawnSync(qemu ?? "./m", qemu ? ["m"] : [], { cwd, timeout: 60_000 }).status;
}

test.each(CROSS)("a struct parameter that is partly on the stack reaches a C object on %s", async (...row) => {
  const lib = importC(new Module("test", { target: row[0] }), "struct s { char tag; double part; };");
  const type = structType([i8, double]);
  const params = [...Array(8).fill(i32), type];
  const second = lib.module.define("second", { returns: double, params }, (b, ...args) => {
    b.ret(lib.alloca(b, "struct s", args[8]).get("part"));
  });
  lib.module.define("main", { returns: i32 }, (b) => {
    b.ret(b.fptosi(b.call(second, [1, 2, 3, 4, 5, 6, 7, 8, type.const([1, 42])]), i32));
  });
  expect(await statusOn(row, lib.module)).toBe(42);
});

test.each(CROSS.slice(0, 3))("musttail calls with records take no stack on %s", async (...row) => {
  const header = `typedef struct { int n, sum; } small; typedef struct { int n, sum, unused[6]; } large;
    small count_small(small); large count_large(large);`;
  const lib = importC(new Module("test", { target: row[0] }), header);
  for (const name of ["count_small", "count_large"]) {
    lib.define(name, (b, state) => {
      b.if(b.icmp("eq", state.get("n"), 0), () => lib.ret(b, state));
      const next = { n: b.sub(state.get("n"), 1), sum: b.add(state.get("sum"), 1) };
      lib.ret(b, lib.call(b, name, [next], { tail: "musttail" }));
    });
  }
  lib.module.define("main", { returns: i32 }, (b) => {
    const [small, large] = ["count_small", "count_large"].map((name) => lib.call(b, name, [{ n: 1e6 }]).get("sum"));
    b.ret(b.sdiv(b.add(small, large), 1e5));
  });
  expect(await statusOn(row, lib.module)).toBe(20);
});
