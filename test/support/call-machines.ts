// How a program of generated calls is linked and started for each target that can run here. Where no C library is at
// hand, the program gets `write` and a few helpers from this file, and calls the emulator's system directly.

import { GCC_TARGETS } from "./c-gcc.ts";
import { CURRENT_NODE } from "./installed.ts";
import { llvmTool } from "./llvm-tools.ts";
import { tool, tryTool } from "./tools.ts";
import { runOnWine } from "./wine.ts";

export interface Machine {
  /** The prefix of the target's GCC, if there is one. */
  readonly gcc?: string;
  /** C that is linked into the program. */
  readonly runtime?: string;
  /** The command that links objects into `program.exe`, where GCC does not. */
  link?(objects: string[]): string[];
  run(program: string): { stdout: string; status: number | null };
}

export const PROGRAM = "program.exe";

/** Runs a program by a command that ends in its path. */
const under =
  (...launcher: string[]) =>
  (program: string) => {
    const [command, ...args] = [...launcher, program];
    return tryTool(command, args);
  };

/** The tests compare only ordinary numbers, so bits can stand for floats. */
const HELPERS = `
typedef __SIZE_TYPE__ size;
#define HELPER __attribute__((weak, no_builtin))
HELPER void *memcpy(void *to, const void *from, size n) { while (n--) ((char *)to)[n] = ((char *)from)[n]; return to; }
HELPER void *memmove(void *to, const void *from, size n) { return memcpy(to, from, n); }
HELPER void *memset(void *to, int byte, size n) { while (n--) ((char *)to)[n] = byte; return to; }
static int differ(const void *a, const void *b, size n) { while (n--) if (((char *)a)[n] != ((char *)b)[n]) return 1; return 0; }
static unsigned long long widen(unsigned long long f) { return f >> 31 << 63 | ((f & 0x7fffffff) + (896ULL << 23)) << 29; }
static unsigned narrow(unsigned long long d) { return d >> 63 << 31 | ((d << 1 >> 30) - (896ULL << 23)); }
#if __LDBL_MANT_DIG__ == 113
HELPER int __netf2(long double a, long double b) { return differ(&a, &b, 16); }
#endif
#ifdef __arm__
int __aeabi_fcmpeq(unsigned a, unsigned b) { return a == b; }
int __aeabi_dcmpeq(unsigned long long a, unsigned long long b) { return a == b; }
unsigned long long __aeabi_f2d(unsigned f) { return widen(f); }
unsigned __aeabi_d2f(unsigned long long d) { return narrow(d); }
#define SIZED(n) \\
  void __aeabi_memcpy##n(void *to, const void *from, size count) { memcpy(to, from, count); } \\
  void __aeabi_memclr##n(void *to, size count) { memset(to, 0, count); }
SIZED() SIZED(4) SIZED(8)
#elif defined __riscv_float_abi_soft
int __nesf2(float a, float b) { return differ(&a, &b, 4); }
int __nedf2(double a, double b) { return differ(&a, &b, 8); }
unsigned long long __extendsfdf2(unsigned f) { return widen(f); }
unsigned __truncdfsf2(unsigned long long d) { return narrow(d); }
#endif
int main(void);
`;

/** Linux's system calls: the instruction, the registers of the number and of three arguments, and the two numbers. */
function linuxRuntime(instruction: string, registers: string, [write, exit]: readonly number[]): string {
  const [number, first, second, third, result = first] = registers.split(" ");
  return `${HELPERS}
    static long system_call(long n, long a, long b, long c) {
      register long rn __asm__("${number}") = n, ra __asm__("${first}") = a, rb __asm__("${second}") = b;
      register long rc __asm__("${third}") = c, result __asm__("${result}");
      __asm__ volatile("${instruction}" : "=r"(result) : "r"(rn), "r"(ra), "r"(rb), "r"(rc) : "memory" CLOBBERS);
      return result;
    }
    long write(int file, const void *from, unsigned long n) { return system_call(${write}, file, (long)from, n); }
    __attribute__((force_align_arg_pointer)) void _start(void) { system_call(${exit}, main(), 0, 0); }
  `.replace("CLOBBERS", instruction === "syscall" ? ', "rcx", "r11"' : "");
}

const GENERIC_NUMBERS = [64, 93];
const AARCH64 = linuxRuntime("svc 0", "x8 x0 x1 x2", GENERIC_NUMBERS);
const RISCV = linuxRuntime("ecall", "a7 a0 a1 a2", GENERIC_NUMBERS);
const LOONGARCH = linuxRuntime("syscall 0", "$a7 $a0 $a1 $a2", GENERIC_NUMBERS);
const X86_64 = linuxRuntime("syscall", "rax rdi rsi rdx rax", [1, 60]);
const ARM = linuxRuntime("svc 0", "r7 r0 r1 r2", [4, 1]);

const lld = (objects: string[]) => [llvmTool("ld.lld"), "-static", ...objects, "-o", PROGRAM];
const bare = (runtime: string, ...launcher: string[]): Machine => ({ runtime, link: lld, run: under(...launcher) });

/** GCC's own library lacks the conversions of `_Float16` and `__bf16` that Clang's code may call. */
export function x86Builtins(): string {
  return tool(llvmTool("clang"), ["--rtlib=compiler-rt", "-print-libgcc-file-name"]).stdout.trim();
}

const bareX86: Machine = { ...bare(X86_64), link: (objects) => lld([...objects, x86Builtins()]) };

/** Arm's "Semihosting for AArch32 and AArch64": SYS_OPEN is 1, SYS_WRITE 5 and SYS_EXIT 0x18. */
const CORTEX_M = `${HELPERS}
  static long host(long operation, const void *block) {
    register long r0 __asm__("r0") = operation; register const void *r1 __asm__("r1") = block;
    __asm__ volatile("bkpt 0xab" : "+r"(r0) : "r"(r1) : "memory");
    return r0;
  }
  static long console;
  long write(int file, const void *from, unsigned long n) { return n - host(5, (long[]){ console, (long)from, n }); }
  static void fault(void) { host(0x18, (void *)0x20023); }
  void _start(void) {
  #ifdef __ARM_FP
    *(volatile unsigned *)0xe000ed88 = 0xf << 20;
    __asm__ volatile("dsb; isb");
  #endif
    console = host(1, (long[]){ (long)":tt", 4, 3 });
    main();
    host(0x18, (void *)0x20026);
  }
  __attribute__((section(".vectors"))) void *const vectors[] = { (void *)0x20040000, _start, fault, fault };
`;

function cortexM(...board: string[]): Machine {
  const places = [".vectors=0", ".text=0x1000", ".bss=0x20000000"].map((place) => `--section-start=${place}`);
  const quiet = ["-display", "none", "-monitor", "none", "-serial", "none", "-semihosting"];
  return {
    runtime: CORTEX_M,
    link: (objects) => lld(["--image-base=0", "--nmagic", ...places, ...objects]),
    run: under("qemu-system-arm", "-M", ...board, ...quiet, "-kernel"),
  };
}

const WASI = `const wasi = new (require("node:wasi").WASI)({ version: "preview1", args: ["program"] });
WebAssembly.instantiate(require("node:fs").readFileSync(process.argv[1]), wasi.getImportObject())
  .then(({ instance }) => wasi.start(instance));`;

const WASM_HOST = `const fs = require("node:fs");
const env = { put: (byte) => fs.writeSync(1, Buffer.of(byte)) };
WebAssembly.instantiate(fs.readFileSync(process.argv[1]), { env }).then(({ instance }) => instance.exports.start());`;

/** Node 20 has no 64-bit tables. */
const bareWasm = (emulation: string, node = process.execPath): Machine => ({
  runtime: `${HELPERS} void put(int);
    long write(int file, const void *from, unsigned long n) { put(*(char *)from); return 1; }
    void start(void) { main(); }`,
  link: (objects) => [
    llvmTool("wasm-ld"),
    "-m",
    emulation,
    "--entry=start",
    "--import-undefined",
    ...objects,
    "-o",
    PROGRAM,
  ],
  run: under(node, "-e", WASM_HOST),
});

/** With no Microsoft SDK, a program takes its imports from MinGW's libraries. Its stack is committed, so needs no probes. */
const MSVC: Machine = {
  runtime: `int _fltused; int main(void); void exit(int); void start(void) { exit(main()); }
    __attribute__((naked)) void __chkstk(void) { __asm__("ret"); }`,
  link: (objects) => [
    ...[llvmTool("lld-link"), "/nodefaultlib", "/entry:start", "/subsystem:console", "/stack:1048576,1048576"],
    ...[...objects, "/usr/x86_64-w64-mingw32/lib/libmsvcrt.a", `/out:${PROGRAM}`],
  ],
  run: runOnWine,
};

const withGcc = Object.entries(GCC_TARGETS).map(([name, [gcc, emulator]]): [string, Machine] => [
  name,
  { gcc, run: emulator ? under(emulator) : under() },
]);

/** The targets whose code runs here. Android's and FreeBSD's conventions are run on Linux's system calls. */
export const MACHINES: Readonly<Record<string, Machine>> = {
  ...Object.fromEntries(withGcc),
  "x86_64-w64-windows-gnu": { gcc: "x86_64-w64-mingw32-", run: runOnWine },
  "x86_64-pc-windows-msvc": MSVC,
  "x86_64-unknown-uefi": MSVC,
  "x86_64-linux-android": bareX86,
  "x86_64-unknown-freebsd": bareX86,
  "x86_64-none-elf": bareX86,
  "aarch64_be-linux-gnu": bare(AARCH64, "qemu-aarch64_be"),
  "aarch64-linux-android": bare(AARCH64, "qemu-aarch64"),
  "aarch64-unknown-freebsd": bare(AARCH64, "qemu-aarch64"),
  "aarch64-none-elf": bare(AARCH64, "qemu-aarch64"),
  "armv7a-linux-androideabi": bare(ARM, "qemu-arm"),
  "riscv32-unknown-elf": bare(RISCV, "qemu-riscv32"),
  "riscv64-none-elf": bare(RISCV, "qemu-riscv64"),
  "loongarch64-linux-gnu": bare(LOONGARCH, "qemu-loongarch64"),
  "thumbv6m-none-eabi": cortexM(
    ...["microbit", "-global", "nrf51-soc.flash-size=0x400000", "-global", "nrf51-soc.sram-size=0x40000"],
  ),
  "thumbv7m-none-eabi": cortexM("mps2-an385"),
  "thumbv7em-none-eabihf": cortexM("mps2-an386"),
  "wasm32-wasip1": {
    link: (objects) => [llvmTool("clang"), "--target=wasm32-wasi", ...objects, "-o", PROGRAM],
    run: under(process.execPath, "--no-warnings", "-e", WASI),
  },
  "wasm32-unknown-unknown": bareWasm("wasm32"),
  "wasm32-unknown-emscripten": bareWasm("wasm32"),
  "wasm64-unknown-unknown": bareWasm("wasm64", CURRENT_NODE),
};
