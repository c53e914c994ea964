// The "C++" input of docs/performance.md: template-heavy code, of which `clang++ -g` makes about 30 MB of IR.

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

/** Each instance of the template adds about 1.2 MB. */
export const CPP_SIZE = 25;

export function cppSource(size: number): string {
  const instances = Array.from({ length: size }, (_, n) => `template int use<${n}>(std::vector<Record<${n}>> &);`);
  return TEMPLATE + instances.join("\n");
}
