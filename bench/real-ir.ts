// `npm run bench:real-ir`: whole `irsmith` processes against LLVM's tools, on what clang++ -g makes of the C++ library.
import { existsSync, mkdirSync, statSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { CLI, type Command, capture, compare, moduleDigest, printTable, WORK } from "./measure.ts";

const RECORDS = 44;
const inWork = (name: string): string => join(WORK, name);
const input = inWork("real.ll");

const TEMPLATE = `
#include <algorithm>
#include <functional>
#include <map>
#include <memory>
#include <string>
#include <vector>
template <int N> struct Record { int key; std::string text; bool operator<(const Record &other) const { return key < other.key; } };
template <int N> int use(std::vector<Record<N>> &records) {
  std::map<int, std::shared_ptr<Record<N>>> byKey;
  std::stable_sort(records.begin(), records.end());
  for (auto &record : records) byKey[record.key] = std::make_shared<Record<N>>(record);
  records.insert(records.begin(), Record<N>{N, "first"});
  return std::function<int()>([&] { return int(byKey.size()); })();
}
`;

if (!existsSync(input)) {
  const instances = Array.from({ length: RECORDS }, (_, n) => `template int use<${n}>(std::vector<Record<${n}>> &);`);
  mkdirSync(WORK, { recursive: true });
  writeFileSync(inWork("real.cpp"), TEMPLATE + instances.join("\n"));
  capture(["clang++-22", "-w", "-g", "-S", "-emit-llvm", inWork("real.cpp"), "-o", input]);
}

const BASELINES: Record<string, Command> = {
  "out.ll": ["opt-22", "-S", "-disable-verify"],
  "out.bc": ["llvm-as-22", "-disable-verify"],
};
const expected = moduleDigest(input);
const rows = Object.entries(BASELINES).map(([name, tool]) => {
  const ours: Command = [process.execPath, CLI, "fmt", input, "-o", inWork(name)];
  const [theirs, result] = compare([[...tool, input, "-o", inWork(`llvm-${name}`)], ours], 5);
  if (moduleDigest(inWork(name)) !== expected) throw new Error(`${name} is another module than the input`);
  return [
    `fmt -o ${name}`,
    tool.join(" "),
    ...[result.ratio, result.wall, theirs.wall].map((figure) => figure.toFixed(2)),
  ];
});
console.log(`${(statSync(input).size / 1e6).toFixed(1)} MB of text`);
printTable(["irsmith", "Against", "Ratio", "Wall s", "LLVM's wall s"], rows);
