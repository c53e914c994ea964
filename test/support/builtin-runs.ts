// A C program that runs Clang's and our form of each case on edge values, and prints where they differ.
import { type BuiltinCase, declarationsOf, parametersOf, sourceOf, titleOf } from "./builtin-cases.ts";

const SUPPORT = `
int printf(const char *, ...), memcmp(const void *, const void *, size_t);
void *memset(void *, int, size_t), *memcpy(void *, const void *, size_t);
#ifdef __SIZEOF_INT128__
typedef unsigned __int128 bits;
#else
typedef unsigned long long bits;
#endif
enum { EDGES = 14 };
static bits integer(int width, int edge) {
  bits top = (bits)1 << (width - 1), half = (bits)1 << width / 2, mixed = 0x0123456789abcdefull * ((bits)-1 / 251);
  bits edges[EDGES] = { 0, 1, 2, -1, -2, top, top - 1, top + 1, half, half - 1, -half / 2, 37, mixed, top / 2 };
  return edges[edge];
}
#define FLOAT(name, T, P) static T name(int edge) { \\
  T edges[EDGES] = { 0, -0.0, 1, -1, 0.5, -2.5, 3.5, 1e9 / 7, P##_MAX__, -P##_MIN__, P##_DENORM_MIN__, \\
    __builtin_inf(), -__builtin_inf(), __builtin_nan("") }; return edges[edge]; }
FLOAT(float_edge, float, __FLT) FLOAT(double_edge, double, __DBL) FLOAT(long_edge, long double, __LDBL)
static _Alignas(64) char memory[3][64], before[3][64], after[3][64];
static long calls;
`;

const FLOAT_EDGES: Record<string, string> = { float: "float_edge", double: "double_edge", "long double": "long_edge" };

function edgeOf(type: string, edge: string): string {
  if (type in FLOAT_EDGES) return `${FLOAT_EDGES[type]}(${edge})`;
  const width = /_BitInt\((\d+)/.exec(type)?.[1] ?? `sizeof(${type}) * 8`;
  return `(${type})${type.endsWith("*") ? "(size_t)" : ""}integer(${width}, ${edge})`;
}

function setUp(type: string, index: number, edge: string): string {
  if (!type.endsWith("*")) return `${type} p${index} = ${edgeOf(type, edge)};`;
  const pointee = type.slice(0, -1).trim();
  const fill = pointee.startsWith("struct")
    ? `memset(p${index}, ${edge}, 12)`
    : `*p${index} = ${edgeOf(pointee, edge)}`;
  return `${type} p${index} = (void *)memory[${index}]; ${fill};`;
}

/** A function that compares two others of one signature. */
function checkerOf(each: BuiltinCase): string {
  const { returns, when = "1" } = each;
  const params = parametersOf(each);
  const edges = ["n % EDGES", "n / EDGES % EDGES", "n / EDGES / EDGES"];
  const args = params.map((_, index) => `p${index}`);
  const call = (side: string) =>
    returns === "void" ? `int r_${side} = 0; ${side}(${args});` : `${returns} r_${side} = ${side}(${args});`;
  const floatsAgree = "(r_clang != r_clang ? r_ours != r_ours : r_clang == r_ours && 1 / r_clang == 1 / r_ours)";
  const pointer = (name: string) => `${returns} (*${name})(${params.join(", ") || "void"})`;
  return `(const char *title, ${pointer("clang")}, ${pointer("ours")}) {
  for (int n = 0; n < ${params.map(() => "EDGES * ").join("")}1; n++) {
    memset(memory, 0x55, sizeof memory);
    ${params.map((type, index) => setUp(type, index, edges[index])).join(" ")}
    if (!(${when})) continue;
    memcpy(before, memory, sizeof memory); ${call("clang")} memcpy(after, memory, sizeof memory);
    memcpy(memory, before, sizeof memory); ${call("ours")} calls++;
    if (${returns in FLOAT_EDGES ? floatsAgree : "r_clang == r_ours"} && !memcmp(memory, after, sizeof memory)) continue;
    printf("%s differs on edges %d\\n", title, n);
    return;
  }
}\n`;
}

/** Clang's side and `main`, which ends by printing how many calls it compared. */
export function driverOf(cases: readonly BuiltinCase[]): string {
  const checkers = new Map<string, string>();
  const calls = cases.map((each, index) => {
    if (each.when === "0") return "";
    const text = checkerOf(each);
    if (!checkers.has(text)) checkers.set(text, `check${checkers.size}`);
    return `  ${checkers.get(text)}("${titleOf(each)}", clang${index}, ours${index});\n`;
  });
  // Unoptimised, the checkers compile quickly. The cases need registers between an exclusive load and its store.
  const definitions = Array.from(
    checkers,
    ([text, name]) => `__attribute__((optnone, noinline)) static void ${name}${text}`,
  );
  const main = `__attribute__((optnone, noinline)) int main(void) {\n${calls.join("")}  printf("%ld calls\\n", calls);\n}\n`;
  return [sourceOf(cases, "results"), declarationsOf(cases, "ours"), SUPPORT, ...definitions, main].join("");
}
