import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { i32, Module, ptr, verify } from "irsmith";
import { builtins, c, importC, type OpenCLPipe, type OpenCLTypeName, openclType } from "irsmith/c";
import { expect, test } from "vitest";
import { bodiesOf, clangIR } from "../../support/builtin-ir.ts";
import { llvmTool } from "../../support/llvm-tools.ts";
import { scratchFolder, tool } from "../../support/tools.ts";

const FIXTURES = join(import.meta.dirname, "../../fixtures/builtins");

/** What pipes.cl does. */
function pipes(target: string): Module {
  const module = new Module("pipes", { target });
  const types = (...names: OpenCLTypeName[]) => names.map((name) => openclType(target, name));
  module.define("rw", { params: types("read_only pipe", "write_only pipe", "global", "global") }, (b, r, w, p, out) => {
    const read: OpenCLPipe = { handle: r, packet: c.int, access: "read_only" };
    const write: OpenCLPipe = { handle: w, packet: c.int, access: "write_only" };
    builtins.read_pipe(b, read, p);
    builtins.write_pipe(b, write, p);
    for (const group of ["", "work_group_", "sub_group_"] as const) {
      for (const [end, pipe] of [
        ["read", read],
        ["write", write],
      ] as const) {
        const reservation = builtins[`${group}reserve_${end}_pipe`](b, pipe, 2);
        if (group === "") builtins[`${end}_pipe`](b, pipe, reservation, 1, p);
        builtins[`${group}commit_${end}_pipe`](b, pipe, reservation);
      }
    }
    const counts = [read, write].flatMap((pipe) => [
      builtins.get_pipe_num_packets(b, pipe),
      builtins.get_pipe_max_packets(b, pipe),
    ]);
    b.store(
      counts.reduce((sum, count) => b.add(sum, count)),
      out,
    );
    b.ret();
  });
  module.define("as", { returns: i32, params: types("generic", "global") }, (b, g, q) => {
    const pointers = [
      builtins.to_global(b, g),
      builtins.to_local(b, g),
      builtins.to_private(b, g),
      builtins.to_global(b, q),
    ];
    b.ret(pointers.map((pointer) => b.load(i32, pointer)).reduce((sum, value) => b.add(sum, value)));
  });
  return module;
}

test.each(["spir64", "spirv64", "x86_64-linux-gnu"])("pipes and address spaces make Clang's calls on %s", (target) => {
  const module = pipes(target);
  expect(verify(module)).toEqual([]);
  const flags = ["-xcl", `--target=${target}`, "-cl-std=CL2.0", "-Xclang", "-cl-ext=+cl_khr_subgroups"];
  const clang = clangIR(readFileSync(join(FIXTURES, "pipes.cl"), "utf8"), flags);
  const calls = (ir: string) => [...bodiesOf(ir).values()].join("").match(/call .*@__.*/g);
  expect(calls(module.toString())).toHaveLength(24);
  expect(calls(module.toString())).toEqual(calls(clang));
});

test("pipe calls run against a C mock", () => {
  const module = new Module("pipes", { target: "x86_64-linux-gnu" });
  const libc = importC(module, "int printf(const char *, ...); struct packet { char tag; long value; };");
  const packet = libc.type("struct packet");
  const read: OpenCLPipe = { handle: ptr.null(), packet, access: "read_only" };
  const write: OpenCLPipe = { ...read, access: "write_only" };
  module.define("main", { returns: i32 }, (b) => {
    const holding = (value: number) => libc.alloca(b, packet, { value }).address;
    builtins.write_pipe(b, write, holding(5));
    const writing = builtins.reserve_write_pipe(b, write, 2);
    builtins.write_pipe(b, write, writing, 1, holding(7));
    builtins.commit_write_pipe(b, write, writing);
    libc.call(b, "printf", [
      "%d of %d\n",
      builtins.get_pipe_num_packets(b, read),
      builtins.get_pipe_max_packets(b, write),
    ]);

    const [first, last] = [libc.alloca(b, packet), libc.alloca(b, packet)];
    builtins.read_pipe(b, read, builtins.to_private(b, first.address));
    const reading = builtins.work_group_reserve_read_pipe(b, read, 2);
    builtins.read_pipe(b, read, reading, 1, last.address);
    builtins.work_group_commit_read_pipe(b, read, reading);
    libc.call(b, "printf", [
      "%ld %ld %d\n",
      first.get("value"),
      last.get("value"),
      builtins.read_pipe(b, read, last.address),
    ]);
    b.ret(0);
  });
  const cwd = scratchFolder();
  writeFileSync(join(cwd, "main.ll"), module.toString());
  tool(llvmTool("clang"), ["main.ll", join(FIXTURES, "pipe-mock.c")], { cwd });
  expect(tool(join(cwd, "a.out"), []).stdout).toBe(
    "write 16 8\nwrite at 16 8\ncommit write 1\n3 of 8\nread 16 8\nread at 16 8\ncommit read 1\n5 7 -1\n",
  );
});
