// The baseline for the arithmetic workload (workload.ts): it builds the module with LLVM's IRBuilder, and prints it.
// Usage: arithmetic-baseline SIZE FILE.
#include <cstdio>
#include <llvm/IR/IRBuilder.h>
#include <llvm/IR/Module.h>
#include <llvm/Support/raw_ostream.h>
#include <sys/resource.h>
#include <unistd.h>

using namespace llvm;

static void buildFunction(Module &module, std::vector<Function *> &functions, int n) {
  LLVMContext &context = module.getContext();
  IRBuilder<> b(context);
  Type *i32 = b.getInt32Ty(), *f64 = b.getDoubleTy();
  auto *type = FunctionType::get(i32, {i32, b.getPtrTy(), f64}, false);
  Function *fn = Function::Create(type, Function::ExternalLinkage, "f" + Twine(n), module);
  functions.push_back(fn);
  Value *a = fn->getArg(0), *p = fn->getArg(1), *x = fn->getArg(2);
  a->setName("a");
  p->setName("p");
  x->setName("x");
  auto addBlock = [&](const Twine &name) { return BasicBlock::Create(context, name, fn); };

  BasicBlock *from = addBlock("entry"), *head = addBlock("head0");
  b.SetInsertPoint(from);
  Value *acc = b.CreateAlloca(i32, nullptr, "acc"), *facc = b.CreateAlloca(f64, nullptr, "facc");
  b.CreateStore(a, acc);
  b.CreateStore(x, facc);
  b.CreateBr(head);

  for (int k = 0; k < 3; k++) {
    BasicBlock *body = addBlock("body" + Twine(k)), *then = addBlock("then" + Twine(k));
    BasicBlock *latch = addBlock("latch" + Twine(k));
    BasicBlock *after = k < 2 ? addBlock("head" + Twine(k + 1)) : addBlock("exit");

    b.SetInsertPoint(head);
    PHINode *i = b.CreatePHI(i32, 2, "i" + Twine(k));
    i->addIncoming(b.getInt32(0), from);
    b.CreateCondBr(b.CreateICmpSLT(i, a), body, after);

    b.SetInsertPoint(body);
    Value *g = b.CreateInBoundsGEP(i32, p, b.CreateSExt(i, b.getInt64Ty()));
    Value *v = b.CreateLoad(i32, g, "v" + Twine(k));
    Value *t = b.CreateLoad(i32, acc);
    Value *s = b.CreateAdd(b.CreateMul(v, b.getInt32((7 * n + k) % 1000 + 2)), t);
    Value *z = b.CreateSub(b.CreateXor(b.CreateShl(s, k + 1), s), i);
    b.CreateStore(z, acc);
    Value *d = b.CreateSIToFP(z, f64);
    Value *f = b.CreateLoad(f64, facc);
    Value *fa = b.CreateFAdd(b.CreateFMul(d, ConstantFP::get(f64, n % 64 + 0.5)), f);
    b.CreateStore(fa, facc);
    b.CreateCondBr(b.CreateICmpEQ(b.CreateAnd(z, 255), b.getInt32(k)), then, latch);

    b.SetInsertPoint(then);
    Value *g2 = b.CreateInBoundsGEP(i32, p, b.getInt64(k + 1));
    Value *r = b.CreateCall(functions[n * (k + 1) / 4], {z, g2, fa}, "r" + Twine(k));
    Value *u = b.CreateAdd(r, v);
    b.CreateStore(u, g);
    b.CreateBr(latch);

    b.SetInsertPoint(latch);
    PHINode *w = b.CreatePHI(i32, 2);
    w->addIncoming(z, body);
    w->addIncoming(u, then);
    b.CreateStore(b.CreateOr(w, 1), acc);
    i->addIncoming(b.CreateAdd(i, b.getInt32(1), "next" + Twine(k)), latch);
    b.CreateBr(head);
    from = head;
    head = after;
  }
  b.SetInsertPoint(head);
  b.CreateRet(b.CreateLoad(i32, acc));
}

int main(int, char **argv) {
  LLVMContext context;
  Module module("workload", context);
  std::vector<Function *> functions;
  for (int n = 0, size = atoi(argv[1]); n < size; n++) buildFunction(module, functions, n);
  std::error_code error;
  raw_fd_ostream out(argv[2], error);
  module.print(out, nullptr);
  out.close();

  rusage usage;
  getrusage(RUSAGE_SELF, &usage);
  auto seconds = [](timeval time) { return time.tv_sec + time.tv_usec / 1e6; };
  printf("{\"cpu\": %f, \"peakKiB\": %ld}\n", seconds(usage.ru_utime) + seconds(usage.ru_stime), usage.ru_maxrss);
  fflush(stdout);
  // Leaves at once, so that the baseline does not pay for freeing the module.
  _exit(0);
}
