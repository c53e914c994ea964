// The header that bench/abi.ts declares: prototypes of up to eight parameters, a third of them records by value.

const RECORDS = 500;
const SCALARS = ["char", "unsigned short", "int", "unsigned", "long", "float", "double", "void *", "const char *"];

export function prototypeHeader(count: number): string {
  let state = 1;
  const below = (limit: number): number => {
    state = (state * 48_271) % 0x7fff_ffff;
    return state % limit;
  };
  const scalar = () => SCALARS[below(SCALARS.length)];
  const value = () => (below(3) === 0 ? `struct record${below(RECORDS)}` : scalar());
  const list = (length: number, item: (index: number) => string) => Array.from({ length }, (_, index) => item(index));

  const records = list(RECORDS, (n) => {
    const members = list(1 + below(5), (index) => `${scalar()} member${index}${below(8) === 0 ? "[3]" : ""};`);
    return `struct record${n} { ${members.join(" ")} };\n`;
  });
  const prototypes = list(count, (n) => {
    const params = list(below(9), (index) => `${value()} argument${index}`);
    return `${below(5) === 0 ? "void" : value()} function${n}(${params.join(", ") || "void"});\n`;
  });
  return [...records, ...prototypes].join("");
}
