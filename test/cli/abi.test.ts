import { describe, expect, test } from "vitest";
import { irsmith } from "../support/cli.ts";

const HEADER = `struct pair { char tag; double value; };
struct pair next(struct pair from, short step);
static int hidden(void);
_Decimal64 odd(void);
`;

/** No Clang is allowed, which shows that plain declarations need none. */
function abi(input, ...args) {
  const target = args.includes("--target") ? [] : ["--target", "x86_64-linux-gnu"];
  return irsmith(["abi", "-", ...target, ...args], { input, env: { ...process.env, IRSMITH_CLANG: "none" } });
}

describe("irsmith abi", () => {
  test("the table sets targets side by side, with layouts and padding", () => {
    const { stdout, status } = abi(HEADER, "--target", "x86_64-linux-gnu", "--target", "i686-linux-gnu");
    expect(status).toBe(0);
    expect(stdout).toContain("IR on x86_64-linux-gnu: { i8, double } @next(i8, double, i16 signext)");
    expect(stdout).toMatch(/value: double +8 bytes at 8 +8 bytes at 4\n +padding +7 bytes at 1 +3 bytes at 1\n/);
    expect(stdout).toContain("cannot be called on i686-linux-gnu: <stdin>:4: the type _Decimal64 is not supported");
    expect(stdout).not.toContain("hidden");
  });

  test("json holds the same as data", () => {
    const [report] = JSON.parse(abi(HEADER, "--emit", "json", "--only", "next").stdout).targets;
    expect(report.functions).toHaveLength(1);
    expect(report.functions[0].params[0]).toMatchObject({
      record: "struct pair",
      ir: ["i8", "double"],
      offsets: [0, 8],
    });
    expect(report.records).toMatchObject([{ size: 16, align: 8, padding: [{ offsetBits: 8, sizeBits: 56 }] }]);
  });

  test("llvm declares what can be called, and says what it leaves out", () => {
    const { stdout, stderr, status } = abi(HEADER, "--emit", "llvm", "--target", "wasm32-wasip1");
    expect(status).toBe(0);
    expect(stdout).toContain('target triple = "wasm32-unknown-wasip1"');
    expect(stdout.match(/^declare.*/gm)).toEqual([
      "declare void @next(ptr sret(%struct.pair) align 8, ptr byval(%struct.pair) align 8, i16 signext) #0",
    ]);
    expect(stderr).toBe("irsmith: warning: odd is left out: <stdin>:4: the type _Decimal64 is not supported\n");
  });

  test("it warns once for each kind of difference", () => {
    const input = `union u { struct { float a; double b; } narrow; double full[2]; }; void lose(union u);
      struct gap { float f; int : 32; }; void a(struct gap), b(struct gap), c(struct gap), d(struct gap), fine(struct gap *);`;
    const { stderr } = abi(input, "--emit", "llvm");
    expect(stderr).toContain("lose on x86_64-linux-gnu: GCC and Clang may disagree on a union");
    expect(stderr).toContain(
      "a, b, c and 1 more on x86_64-linux-gnu: GCC and Clang may disagree on a record with an unnamed",
    );
  });

  test.each([
    [["--only", "nxt"], 1, 'Did you mean "next"?'],
    [["--only", "odd"], 1, "<stdin>:4:1: error: the type _Decimal64 is not supported\n_Decimal64 odd(void);\n^"],
    [["--target", "z80"], 2, "The targets are: x86_64-linux-gnu"],
    [["--emit", "llvm", "--target", "bpfel", "--target", "s390x-linux-gnu"], 2, "Give --target once"],
  ])("%j fails", (args, status, message) => {
    const result = abi(HEADER, ...args);
    expect([result.status, result.stdout]).toEqual([status, ""]);
    expect(result.stderr).toContain(message);
  });
});
