// Exceptions against C++ and C, stack sharing, generators' frames, and garbage collectors.

import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { importC } from "../../../src/c.ts";
import {
  arrayType,
  type Builder,
  i8,
  i32,
  i64,
  Module,
  parseModule,
  pointerType,
  ptr,
  UnsupportedError,
} from "../../../src/index.ts";
import { build, optimize, run } from "../../../src/run.ts";
import { llvmTool } from "../../support/llvm-tools.ts";
import { scratchFolder, tool, tryTool } from "../../support/tools.ts";
import { linkMsvc, runOnWine } from "../../support/wine.ts";

const LINUX = "x86_64-linux-gnu";
const MSVC = "x86_64-pc-windows-msvc";

/** Links a module with C++ code, and runs the program. */
function runWithCpp(module: Module, cpp: string) {
  const folder = scratchFolder();
  const objects = Object.entries({ "ours.ll": String(module), "theirs.cpp": cpp }).map(([name, text]) => {
    writeFileSync(join(folder, name), text);
    tool(llvmTool("clang"), [`--target=${module.triple}`, "-O1", "-c", name, "-o", `${name}.o`], { cwd: folder });
    return join(folder, `${name}.o`);
  });
  if (module.target?.objectFormat === "coff") return runOnWine(linkMsvc(objects, folder));
  tool(llvmTool("clang++"), [...objects, "-o", join(folder, "program")]);
  return tryTool(join(folder, "program"), []);
}

const HEADER = `
  struct big { long long a[4]; };
  struct big fail(int kind, struct big);
  void catching(void (*)(void));
  int puts(const char *);`;
const CPP = `extern "C" { ${HEADER} }
  struct Noisy { ~Noisy() { puts("destructor"); } };
  big fail(int kind, big) { Noisy noisy; if (kind == 0) throw (void *)"pointer"; throw 7; }
  void catching(void (*body)()) {
    try { Noisy noisy; body(); } catch (void *text) { puts((const char *)text); } catch (int) { puts("int"); }
  }`;

test.each([LINUX, MSVC])("exceptions cross to and from C++ through C calls on %s", (target) => {
  const lib = importC(new Module("m", { target }), HEADER);
  const { module } = lib;
  const say = (b: Builder, text) => lib.call(b, "puts", [text]);
  const fail = (b: Builder, kind) => lib.call(b, "fail", [kind, { a: [1, 2, 3, 4] }]);
  const throwing = module.define("throwing", {}, (b) => b.throw(b.cString("ours")));
  const passing = module.define("passing", {}, (b) => {
    b.defer(() => say(b, "cleanup"));
    b.try(
      () => fail(b, 1),
      () => say(b, "wrong"),
    );
  });
  module.define("main", { returns: i32 }, (b) => {
    for (const kind of [0, 1]) {
      b.try(
        () => fail(b, kind),
        (text) => say(b, text),
        () => say(b, "foreign"),
      );
    }
    for (const body of [throwing, passing]) lib.call(b, "catching", [body]);
    b.ret(0);
  });
  const expected = "destructor pointer destructor foreign destructor ours destructor cleanup destructor int ";
  expect(runWithCpp(module, CPP).stdout.replaceAll("\n", " ")).toBe(expected);
});

test.each([LINUX, MSVC])("an exception that leaves a cleanup during unwinding ends the program on %s", (target) => {
  const module = new Module("m", { target });
  const throwing = module.define("throwing", {}, (b) => b.throw(ptr.null()));
  module.define("main", { returns: i32 }, (b) => {
    const body = () => {
      b.defer(() => b.call(throwing));
      b.call(throwing);
    };
    b.try(body, () => {});
    b.ret(0);
  });
  expect(runWithCpp(module, "").status).not.toBe(0);
});

test.each([MSVC, "i686-pc-windows-msvc", "aarch64-pc-windows-msvc"])(
  "the tables for a throw are Clang's on %s",
  (target) => {
    const module = new Module("m", { target });
    module.define("f", {}, (b) => b.throw(ptr.null()));
    const options = [`--target=${target}`, "-S", "-emit-llvm", "-xc++", "-o-", "-"];
    const clangs = parseModule(tool(llvmTool("clang"), options, { input: "void f(void *p) { throw p; }" }).stdout);
    const flat = (value) => value.operands?.flatMap(flat) ?? [value.name ?? value.signed ?? String(value.type)];
    const tables = ({ variables }: Module) =>
      new Map(variables.filter((it) => it.initializer).map((it) => [it.name, [it.section, ...flat(it.initializer)]]));
    expect(tables(module)).toEqual(tables(clangs));
    expect(module.getFunction("_CxxThrowException").callingConvention).toBe(
      clangs.getFunction("_CxxThrowException").callingConvention,
    );
  },
);

async function assemblyOf(module: Module, level = 2): Promise<string> {
  return Buffer.from(await build(module, { emit: "asm", level })).toString();
}

test("the variables of different scopes share their stack, whichever way each is left", async () => {
  const module = new Module("m", { target: LINUX });
  const use = module.declare("use", { returns: i32, params: [ptr] });
  module.define("f", {}, (b) => {
    for (let index = 0; index < 20; index++) {
      b.loop(() =>
        b.scope(() => {
          const result = b.call(use, [b.variable(arrayType(i8, 1000)).address]);
          b.match(result, [
            [0, () => b.break()],
            [1, () => b.continue()],
          ]);
        }),
      );
    }
  });
  expect(Number(/subq\s+\$(\d+), %rsp/.exec(await assemblyOf(module))[1])).toBeLessThan(2000);
});

test.each(["clang", "jit"])("a generator aligns its frame, and can be stepped by hand on %s", async (engine) => {
  const module = new Module("m", { target: LINUX });
  const printf = module.declare("printf", { returns: i32, params: [ptr], variadic: true });
  const remainders = module.define("remainders", { returns: ptr }, (b) =>
    b.generator(i64, () => {
      const { address } = b.variable(i8, { align: 256 });
      b.yield(5);
      b.yield(b.and(b.ptrtoint(address, i64), 255));
    }),
  );
  module.define("main", { returns: i32 }, (b) => {
    const handle = b.call(remainders);
    for (let step = 0; step < 4; step++) {
      const value = b.ifValue(
        b.generatorNext(handle),
        () => b.generatorValue(handle, i64),
        () => i64.const(-1),
      );
      b.call(printf, [b.cString("%lld "), value]);
    }
    b.generatorDestroy(handle);
    b.ret(0);
  });
  expect((await run(module, { engine, level: 0, capture: true })).stdout).toBe("5 0 -1 -1 ");
});

test("a statepoint collector's function is refused until it has statepoints, and then has stack maps", async () => {
  const module = new Module("m", { target: LINUX });
  const collect = module.declare("collect");
  const managed = pointerType(1);
  module.define("f", { returns: managed, params: [managed], gc: "statepoint-example" }, (b, object) => {
    const variable = b.variable(object);
    b.call(collect);
    b.ret(variable.get());
  });
  await expect(assemblyOf(module)).rejects.toThrow(UnsupportedError);
  const rewritten = await optimize(module, { passes: "function(mem2reg),rewrite-statepoints-for-gc" });
  expect(String(rewritten)).toContain("gc.relocate");
  expect(await assemblyOf(rewritten)).toContain(".llvm_stackmaps");
});

test("LLVM's shadow stack links a function's roots", async () => {
  const module = new Module("m", { target: LINUX });
  const chain = module.variable("llvm_gc_root_chain", ptr);
  const firstRoot = module.define("first_root", { returns: i32 }, (b) =>
    b.ret(b.ptrtoint(b.load(ptr, b.gep(ptr, b.load(ptr, chain), [2])), i32)),
  );
  module.define("main", { returns: i32, gc: "shadow-stack" }, (b) => {
    const root = b.variable(ptr);
    b.intrinsic("gcroot", [root.address, ptr.null()]);
    root.set(b.inttoptr(i64.const(42), ptr));
    b.ret(b.call(firstRoot));
  });
  expect((await run(module, { level: 0 })).status).toBe(42);
});
