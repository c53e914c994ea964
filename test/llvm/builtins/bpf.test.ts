import { type Builder, DebugInfo, i64, Module, ptr, type Value, verify } from "irsmith";
import { builtins, type CLibrary, importC } from "irsmith/c";
import { expect, test } from "vitest";
import { bodiesOf, clangIR } from "../../support/builtin-ir.ts";
import { llvmTool } from "../../support/llvm-tools.ts";
import { tool } from "../../support/tools.ts";

const HEADER = `
  struct s { int a; long b; };
  enum e { A = 2, B = -7 };
  typedef enum { HIGH = 0x80000000 } high_t;
  enum wide { ALL = 0xffffffffffffffffULL };
  typedef struct task {
    char c; int : 3; int x : 5; unsigned y : 20;
    union { int u; struct { short j, k; } grid[3][4]; };
    const struct s inner; enum e kind; long tail[];
  } task_t;
  union either { int whole; struct s parts; unsigned bits : 9; };
  struct __attribute__((packed)) tight { char c; long l; unsigned char low : 3; };
`;

interface Case {
  c: string;
  build(b: Builder, debug: DebugInfo, library: CLibrary, pointer: Value): Value;
}

const MEMBERS = {
  "struct s": ["a", "b", "[2].b"],
  task_t: ["c", "x", "y", "u", "grid[1][2].k", "inner.b", "kind", "tail[2]"],
  "union either": ["whole", "parts.b", "bits"],
  "struct tight": ["l", "low"],
};
const BIT_FIELDS = ["x", "y", "bits", "low"];
const FIELD_QUERIES = ["byte_offset", "byte_size", "exists", "signed", "lshift_u64", "rshift_u64"] as const;

function memberCases(type: string, path: string): Case[] {
  const member = `((${type} *)p)${path.startsWith("[") ? "" : "->"}${path}`;
  const queries = FIELD_QUERIES.map(
    (query, flag): Case => ({
      c: `__builtin_preserve_field_info(${member}, ${flag})`,
      build: (b, debug, library, p) => builtins.preserve_field_info(b, debug, library.object(b, type, p), path, query),
    }),
  );
  const address: Case = {
    c: `(long)__builtin_preserve_access_index(&${member})`,
    build: (b, debug, library, p) =>
      b.ptrtoint(builtins.preserve_access_index(b, debug, library.as(`${type} *`, p), path).address, i64),
  };
  return BIT_FIELDS.includes(path) ? queries : [...queries, address];
}

function typeCases(type: string): Case[] {
  const about = (builtin: "preserve_type_info" | "btf_type_id", flag: number): Case => ({
    c: `__builtin_${builtin}(*(${type} *)0, ${flag})`,
    build: (b, debug, library) => builtins[builtin](b, debug, library.type(type), flag),
  });
  return [
    ...[0, 1, 2].map((flag) => about("preserve_type_info", flag)),
    ...[0, 1].map((flag) => about("btf_type_id", flag)),
  ];
}

function enumCases(type: string, name: string): Case[] {
  return (["exists", "value"] as const).map((query, flag) => ({
    c: `__builtin_preserve_enum_value(*(${type} *)${name}, ${flag})`,
    build: (b, debug, library) => builtins.preserve_enum_value(b, debug, library.type(type), name, query),
  }));
}

const CASES = [
  ...Object.entries(MEMBERS).flatMap(([type, paths]) => paths.flatMap((path) => memberCases(type, path))),
  ...["struct s", "task_t", "union either", "enum e"].flatMap(typeCases),
  ...Object.entries({ "enum e": "B", high_t: "HIGH", "enum wide": "ALL" }).flatMap(([type, name]) =>
    enumCases(type, name),
  ),
];

function ourIR(): string {
  const module = new Module("core", { target: "bpfel" });
  const library = importC(module, HEADER);
  const debug = new DebugInfo(module, { file: "core.c" });
  for (const [index, { build }] of CASES.entries()) {
    module.define(`f${index}`, { returns: i64, params: [ptr] }, (b, pointer) => {
      debug.function(b, { line: index + 1 });
      b.ret(b.zext(build(b, debug, library, pointer), i64));
    });
  }
  expect(verify(module)).toEqual([]);
  return module.toString();
}

function theirIR(): string {
  const functions = CASES.map(({ c }, index) => `unsigned long f${index}(void *p) { return ${c}; }\n`);
  return clangIR(HEADER + functions.join(""), ["--target=bpfel", "-g"]);
}

/** The instructions and relocations of the object file. Type numbers depend on the order of the debug info. */
function disassembly(ir: string): string {
  const object = tool(llvmTool("clang"), ["--target=bpfel", "-O2", "-c", "-xir", "-", "-o-"], { input: ir }).bytes;
  const { stdout } = tool(llvmTool("llvm-objdump"), ["-dr", "--no-show-raw-insn", "-"], { input: object });
  return stdout
    .replace(/> \[\d+\]/g, ">")
    .replace(/<anon \d+>/g, "<anon>")
    .replace(/0x\w+( ll\n.*_type_id>)/g, "ID$1");
}

test("the object holds Clang's CO-RE relocations, on the same instructions", () => {
  const ours = disassembly(ourIR());
  expect(ours).toBe(disassembly(theirIR()));
  expect(ours.match(/CO-RE </g)?.length).toBeGreaterThanOrEqual(CASES.length);
});

test("the IR calls what Clang's calls", () => {
  // The IR structs, the fields in them that stand for bit-fields, and the names of strings are each compiler's own.
  const calls = (ir: string) =>
    Array.from(bodiesOf(ir), ([name, body]) =>
      `${name}\n${body}`.replace(/elementtype\([^)]*\) |@\d+/g, "").replace(/(struct\.access.*), i32 \d+,/g, "$1,"),
    );
  expect(calls(ourIR())).toEqual(calls(theirIR()));
});
