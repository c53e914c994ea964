import { readFileSync } from "node:fs";
import { expect, test } from "vitest";
import { classify } from "../../../src/abi/classify.ts";
import { type CHeader, externalFunctions } from "../../../src/c/header.ts";
import { alignOf, sizeOf } from "../../../src/c/layout.ts";
import { parseC } from "../../../src/c/parse/index.ts";
import { isSigned } from "../../../src/c/resolve.ts";
import { preprocess } from "../../../src/run/preprocess.ts";
import { getTarget, type Target } from "../../../src/target/target.ts";
import { differences } from "../../support/abi-oracle.ts";
import { GCC_TARGETS } from "../../support/c-gcc.ts";
import { factsAbout, factsAboutMacros, objections } from "../../support/c-headers.ts";
import { C_TARGETS } from "../../support/c-types.ts";
import { llvmTool } from "../../support/llvm-tools.ts";
import { scratchFolder, tool } from "../../support/tools.ts";

const EVERYWHERE = `stdlib stdio math zlib sqlite3 stddef stdint inttypes limits float string time complex fenv wchar
  locale stdatomic errno fcntl dirent unistd sys/stat sys/socket netinet/in`;
const ON_LINUX = "signal setjmp pthread ucontext elf regex sys/epoll sys/ioctl sys/mman netinet/ip netinet/tcp link";

function includes(names: string): string {
  return names.replace(/(\S+)\s*/g, "#include <$1.h>\n");
}

/** Checks types, layouts, constants and the list of functions against Clang. */
function expectAgreement(text: string, header: CHeader, target: Target, flags: string[]): void {
  const expanded = tool(llvmTool("clang"), [...flags, "-E", "-P", "-xc", "-"], { input: text }).stdout;
  const facts = factsAbout(header, target);
  expect(facts.length).toBeGreaterThan(100);
  expect(objections(expanded, facts, [...flags, "-x", "cpp-output"])).toBe("");
  expect(objections(text, factsAboutMacros(header, target), [...flags, "-xc"])).toBe("");
}

test.each([...Object.keys(GCC_TARGETS), "wasm32-wasip1"])("the system's headers for %s", async (name) => {
  const target = getTarget(name);
  const text = `#define _GNU_SOURCE\n${includes(target.os === "linux" ? `${EVERYWHERE} ${ON_LINUX}` : EVERYWHERE)}`;
  const flags = [`--target=${name.replace("wasip1", "wasi")}`, "-w"];
  const header = parseC(await preprocess(text, { target }), { target });
  expectAgreement(text, header, target, flags);
  expect(header.macros.get("Z_BEST_COMPRESSION")?.value).toBe(9n);

  const expanded = tool(llvmTool("clang"), [...flags, "-E", "-P", "-xc", "-"], { input: text }).stdout;
  const dump = tool(llvmTool("clang"), [...flags, "-fsyntax-only", "-Xclang", "-ast-dump", "-xc", "-"], {
    input: expanded,
  });
  const declared = [...dump.stdout.matchAll(/^[|`]-FunctionDecl (?!.* implicit ).*? (\w+) '/gm)].map(
    ([, found]) => found,
  );
  expect(new Set(header.functions.keys())).toEqual(new Set(declared));

  const functions = externalFunctions(header).filter(({ hasBody }) => !hasBody);
  const samples = functions.map(({ name, type, asmLabel }) => ({ name, type, asmLabel, options: {} }));
  const sole = samples.filter(
    ({ name, asmLabel }) => !asmLabel || !samples.some((other) => other.name === asmLabel && other.name !== name),
  );
  expect(differences(expanded, sole, target, ["-Uva_list"])).toEqual([]);
});

test.each(C_TARGETS)("awkward declarations on %s", (name) => {
  const target = getTarget(name);
  const whole = readFileSync(new URL("../../fixtures/c/dialect.h", import.meta.url), "utf8");
  // Clang has no variable-length arrays on NVPTX.
  const text = target.family === "nvptx" ? whole.replace(/^int variable_length.*/m, "") : whole;
  const header = parseC(text, { target });
  expectAgreement(text, header, target, [`--target=${name}`]);
  expect([...header.unusable.keys()]).toEqual(["WIDE_SUFFIX", "QUOTE", "QUOTE_VALUE", "FIRST"]);

  const functions = externalFunctions(header).filter(({ name, hasBody }) => !hasBody && name !== "variable_length");
  const samples = functions.map(({ name, type, asmLabel }) => ({ name, type, asmLabel, options: {} }));
  expect(differences(text, samples, target, [])).toEqual([]);
});

test("the predefined names match the real headers", async () => {
  for (const name of [...Object.keys(GCC_TARGETS), "wasm32-wasip1"]) {
    const target = getTarget(name);
    const names = `size_t ssize_t ptrdiff_t wchar_t wint_t intptr_t uintmax_t int8_t uint64_t int_least16_t int_fast8_t
      int_fast16_t uint_fast32_t int_fast64_t char16_t char32_t max_align_t va_list bool`.split(/\s+/);
    const bare = parseC("", { target });
    const facts = names.map((type) => {
      const [size, align] = [sizeOf(bare.type(type), target), alignOf(bare.type(type), target)];
      const sign =
        bare.type(type).kind === "integer" ? `((${type})-1 < 0) == ${+isSigned(bare.type(type), target)}` : 1;
      return `sizeof(${type}) == ${size} && _Alignof(${type}) == ${align} && ${sign}`;
    });
    const text = includes("stddef stdint stdarg stdbool wchar uchar unistd");
    expect(objections(text, facts, [`--target=${name.replace("wasip1", "wasi")}`, "-xc"])).toBe("");
  }
});

test.each([
  ["x86_64-linux-gnu", "immintrin"],
  ["aarch64-linux-gnu", "arm_neon"],
  ["x86_64-pc-windows-msvc", "intrin0"],
])("Clang's own headers for %s", async (name, names) => {
  const text = includes(names);
  const header = parseC(await preprocess(text, { target: name }), { target: name });
  expect(header.functions.size).toBeGreaterThan(20);
});

test("GCC's preprocessor serves too", () => {
  const input = `#define _GNU_SOURCE\n${includes("stdlib stdio math complex")}`;
  const header = parseC(tool("gcc", ["-E", "-dD", "-xc", "-"], { input }).bytes, { target: "x86_64-linux-gnu" });
  const { result } = classify(header.functions.get("strtof128").type, "x86_64-linux-gnu");
  expect(`${result.irType}`).toBe("fp128");
  expect(header.macros.get("EOF").value).toBe(-1n);
  expect(header.macros.has("__GNUC__")).toBe(false);
});

test("Csmith's programs", async () => {
  const target = getTarget("x86_64-linux-gnu");
  for (const seed of ["1", "2", "3"]) {
    const text = tool("csmith", ["--seed", seed, "--max-funcs", "2"], { cwd: scratchFolder() }).stdout;
    const header = parseC(await preprocess(text, { target, includeDirs: ["/usr/include/csmith"] }), { target });
    const expanded = tool(llvmTool("clang"), ["-I/usr/include/csmith", "-E", "-P", "-xc", "-"], { input: text }).stdout;
    expect(objections(expanded, factsAbout(header, target), ["-x", "cpp-output"])).toBe("");
  }
});
