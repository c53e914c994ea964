// The baseline for real inputs: LLVM's C++ runs phases on a file, in order, and prints what each used as JSON.
// Usage: phases-baseline INPUT OUTPUT PHASE... The phases are read, verify, print and writeBitcode.
#include <chrono>
#include <cstdio>
#include <llvm/Bitcode/BitcodeWriter.h>
#include <llvm/IR/Module.h>
#include <llvm/IR/Verifier.h>
#include <llvm/IRReader/IRReader.h>
#include <llvm/Support/CommandLine.h>
#include <llvm/Support/SourceMgr.h>
#include <llvm/Support/raw_ostream.h>
#include <sys/resource.h>
#include <unistd.h>

using namespace llvm;

static rusage usage() {
  rusage now;
  getrusage(RUSAGE_SELF, &now);
  return now;
}

static double cpuSeconds() {
  rusage now = usage();
  return now.ru_utime.tv_sec + now.ru_stime.tv_sec + (now.ru_utime.tv_usec + now.ru_stime.tv_usec) / 1e6;
}

int main(int argc, char **argv) {
  // Without this, LLVM's readers also verify any module that has debug info.
  const char *flags[] = {argv[0], "-disable-auto-upgrade-debug-info"};
  cl::ParseCommandLineOptions(2, flags);

  LLVMContext context;
  std::unique_ptr<Module> module;
  for (int index = 3; index < argc; index++) {
    std::string phase = argv[index];
    auto start = std::chrono::steady_clock::now();
    double cpuBefore = cpuSeconds();
    if (phase == "read") {
      SMDiagnostic diagnostic;
      module = parseIRFile(argv[1], diagnostic, context);
      if (!module) return 1;
    } else if (phase == "verify") {
      if (verifyModule(*module, &errs())) return 1;
    } else {
      std::error_code error;
      raw_fd_ostream out(argv[2] + ("." + phase), error);
      if (phase == "print") module->print(out, nullptr);
      else WriteBitcodeToFile(*module, out);
    }
    std::chrono::duration<double> wall = std::chrono::steady_clock::now() - start;
    printf("%s\"%s\": {\"wall\": %f, \"cpu\": %f, \"peakMiB\": %f}", index == 3 ? "{" : ", ", phase.c_str(),
           wall.count(), cpuSeconds() - cpuBefore, usage().ru_maxrss / 1024.0);
  }
  printf("}\n");
  fflush(stdout);
  // Leaves at once, so that the baseline does not pay for freeing the module.
  _exit(0);
}
