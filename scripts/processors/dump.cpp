// Prints what each CPU and feature of an LLVM back end implies, for generate.ts.
#include "llvm/MC/MCSubtargetInfo.h"
#include "llvm/MC/TargetRegistry.h"
#include "llvm/Support/TargetSelect.h"
#include "llvm/TargetParser/AArch64TargetParser.h"
#include <cstdio>

template <class Rows> void print(const char *kind, Rows rows, const llvm::MCSubtargetInfo &info) {
  for (const auto &row : rows) {
    printf("%s %s", kind, row.Key);
    for (const auto &feature : info.getAllProcessorFeatures())
      if (row.Implies.getAsBitset().test(feature.Value)) printf(" %s", feature.Key);
    printf("\n");
  }
}

int main(int, char **argv) {
  llvm::InitializeAllTargetInfos();
  llvm::InitializeAllTargetMCs();
  std::string error;
  llvm::Triple triple(argv[1]);
  auto *info = llvm::TargetRegistry::lookupTarget(triple, error)->createMCSubtargetInfo(triple, "", "");
  print("feature", info->getAllProcessorFeatures(), *info);
  print("cpu", info->getAllProcessorDescriptions(), *info);
  // Names such as apple-m1 are missing from the descriptions.
  if (triple.isAArch64())
    for (const auto &alias : llvm::AArch64::CpuAliases)
      if (info->isCPUStringValid(alias.AltName))
        printf("cpu %s @%s\n", alias.AltName.data(), alias.Name.data());
}
