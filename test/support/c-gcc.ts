// Passes values between code built by two compilers, to find the types on which they disagree.

import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { c } from "../../src/c/constructors.ts";
import { recordLayout, sizeOf } from "../../src/c/layout.ts";
import { floatFormat } from "../../src/c/resolve.ts";
import { spell } from "../../src/c/spell.ts";
import { type CType, isRecord } from "../../src/c/types.ts";
import { knownDifferences } from "../../src/clib/report/differences.ts";
import { getTarget, type Target } from "../../src/target/target.ts";
import { type TypeFeature, TypeGenerator } from "./c-types.ts";
import { llvmTool } from "./llvm-tools.ts";
import { tool } from "./tools.ts";

/** The prefix of each target's GCC, and its emulator. */
export const GCC_TARGETS: Record<string, [prefix: string, emulator?: string]> = {
  "x86_64-linux-gnu": [""],
  "i686-linux-gnu": ["i686-linux-gnu-", "qemu-i386"],
  "aarch64-linux-gnu": ["aarch64-linux-gnu-", "qemu-aarch64"],
  "armv7-linux-gnueabihf": ["arm-linux-gnueabihf-", "qemu-arm"],
  "riscv64-linux-gnu": ["riscv64-linux-gnu-", "qemu-riscv64"],
  "powerpc64le-linux-gnu": ["powerpc64le-linux-gnu-", "qemu-ppc64le"],
  "s390x-linux-gnu": ["s390x-linux-gnu-", "qemu-s390x"],
};

const LARGEST_VALUE = 160;

/** Each case runs in its own process, so that a crash or a hang counts as a difference and the rest still run. */
const DRIVER = `
#include <signal.h>
#include <stdio.h>
#include <sys/wait.h>
#include <unistd.h>
extern int (*const cases[])(void);
static void crashed(int number) { _exit(number); }
void fill(unsigned char *bytes, const char *mask) {
  for (int i = 0; mask[i]; i++) bytes[i] = mask[i] == 'b' ? 1 : 0x21 + i % 29;
}
static int digit(char c) { return c <= '9' ? c - '0' : c - 'A' + 10; }
int differ(const unsigned char *a, const unsigned char *b, const char *mask) {
  for (int i = 0; mask[2 * i]; i++) if ((a[i] ^ b[i]) & (digit(mask[2 * i]) << 4 | digit(mask[2 * i + 1]))) return 1;
  return 0;
}
int main(void) {
  signal(SIGSEGV, crashed), signal(SIGBUS, crashed), signal(SIGILL, crashed);
  for (int i = 0, status; cases[i]; i++) {
    if (fork() == 0) alarm(2), _exit(cases[i]());
    wait(&status);
    if (status != 0) printf("%d\\n", i);
  }
}
`;

/** The indexes of the types that do not arrive whole when Clang's code calls GCC's, or whose sizes differ. */
export function disagreements(source: string, types: readonly CType[], name: string, folder: string): number[] {
  const target = getTarget(name);
  const [prefix, emulator] = GCC_TARGETS[name];
  let callee = source;
  let caller = `${source}void fill(void *, const char *); int differ(const void *, const void *, const char *);\n`;
  for (const [n, type] of types.entries()) {
    const shared = `typedef ${spell(type, `T${n}`)}; extern T${n} got${n}, sent${n}; extern int size${n}, intact${n};
      T${n} f${n}(int before, T${n} value, int after, double last)`;
    callee += `${shared} { got${n} = value; intact${n} = before == 5 && after == 7 && last == 2.5; return sent${n}; }
      int size${n} = sizeof(T${n}), intact${n};\n`;
    const mask = new Uint8Array(sizeOf(type, target));
    const booleans = new Set<number>();
    markData(type, 0, mask, booleans, target);
    const hex = Buffer.from(mask).toString("hex").toUpperCase();
    const pattern = Array.from(mask, (_, at) => (booleans.has(at) ? "b" : "x")).join("");
    caller += `${shared}; T${n} got${n}, sent${n};
      static int case${n}(void) {
        if (size${n} != sizeof(T${n})) return 1;
        fill(&sent${n}, "${pattern}");
        T${n} back = f${n}(5, sent${n}, 7, 2.5);
        return !intact${n} || differ(&got${n}, &sent${n}, "${hex}") || differ(&back, &sent${n}, "${hex}");
      }\n`;
  }
  caller += `int (*const cases[])(void) = { ${types.map((_, n) => `case${n}, `).join("")}0 };\n`;

  for (const [file, text] of Object.entries({ callee, caller, driver: DRIVER }))
    writeFileSync(join(folder, `${file}.c`), text);
  const options = { cwd: folder };
  tool(llvmTool("clang"), [`--target=${name}`, "-w", "-fno-pic", "-c", "caller.c"], options);
  const flags = ["-w", "-Wno-psabi", "-Wno-packed-bitfield-compat", "-static"];
  tool(`${prefix}gcc`, [...flags, "callee.c", "driver.c", "caller.o", "-latomic", "-o", "program"], options);
  const program = join(folder, "program");
  const { stdout } = emulator ? tool(emulator, [program]) : tool(program, []);
  return stdout.split("\n").filter(Boolean).map(Number);
}

/** Sets the bits of `mask` that hold data. */
function markData(type: CType, offset: number, mask: Uint8Array, booleans: Set<number>, target: Target): void {
  if (isRecord(type)) {
    for (const field of recordLayout(type, target).fields) {
      if (field.bits === undefined) markData(field.type, offset + field.offset, mask, booleans, target);
      else if (field.name !== undefined) markBits(offset * 8 + field.offsetBits, field.bits, mask, target);
    }
  } else if (type.kind === "array" || type.kind === "complex" || type.kind === "vector") {
    const length = type.kind === "complex" ? 2 : (type.length ?? 0);
    const stride = sizeOf(type.element, target);
    for (let index = 0; index < length; index++)
      markData(type.element, offset + index * stride, mask, booleans, target);
  } else if (type.kind === "atomic") {
    markData(type.value, offset, mask, booleans, target);
  } else {
    if (type.kind === "bool") booleans.add(offset);
    const isX87 = type.kind === "float" && floatFormat(type, target) === "x86_fp80";
    mask.fill(0xff, offset, offset + (isX87 ? 10 : sizeOf(type, target)));
  }
}

function markBits(first: number, count: number, mask: Uint8Array, target: Target): void {
  for (let bit = first; bit < first + count; bit++)
    mask[bit >> 3] |= target.bigEndian ? 0x80 >> (bit & 7) : 1 << (bit & 7);
}

/** Passes random types from Clang's code to GCC's. It gives how many came to harm, and those that we fail to warn of. */
export function compareWithGcc(name: string, seed: number, count: number, folder: string) {
  // GCC 12 lacks these.
  const without: TypeFeature[] = ["bitint", "bfloat16", "ms_struct", "odd vector"];
  if (!/^(x86_64|aarch64)/.test(name)) without.push("float16");
  const generator = new TypeGenerator(seed, name, { without });
  const types: CType[] = [];
  while (types.length < count) {
    const type = generator.chance(85) ? generator.record() : generator.scalar();
    if (sizeOf(type, name) <= LARGEST_VALUE) types.push(type);
  }
  const harmed = disagreements(generator.source, types, name, folder).map((index) => types[index]);
  const unwarned = harmed.filter((type) => knownDifferences(c.function(type, [type]), generator.target).length === 0);
  const definitions = generator.source.split("\n");
  const definitionOf = (type: CType) => definitions.find((line) => line.includes(` ${spell(type).split(" ").at(-1)} `));
  return { harmed: harmed.length, unwarned: unwarned.map((type) => definitionOf(type) ?? spell(type)) };
}
