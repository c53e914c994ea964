// The workload on llvm-bindings. Usage: bindings SIZE FILE.
const { writeFileSync } = require("node:fs");
const llvm = require("llvm-bindings");

const context = new llvm.LLVMContext();
const unit = new llvm.Module("workload", context);
const b = new llvm.IRBuilder(context);
const i32 = b.getInt32Ty();
const double = b.getDoubleTy();
const type = llvm.FunctionType.get(i32, [i32, llvm.PointerType.get(i32, 0), double], false);
const functions = [];

function buildFunction(n) {
  const fn = llvm.Function.Create(type, llvm.Function.LinkageTypes.ExternalLinkage, `f${n}`, unit);
  functions.push(fn);
  const [a, p, x] = ["a", "p", "x"].map((name, index) => {
    const param = fn.getArg(index);
    param.setName(name);
    return param;
  });
  const addBlock = (name) => llvm.BasicBlock.Create(context, name, fn);
  let from = addBlock("entry");
  let head = addBlock("head0");
  b.SetInsertPoint(from);
  const acc = b.CreateAlloca(i32, null, "acc");
  const facc = b.CreateAlloca(double, null, "facc");
  b.CreateStore(a, acc);
  b.CreateStore(x, facc);
  b.CreateBr(head);

  for (let k = 0; k < 3; k++) {
    const [body, then, latch, after] = [`body${k}`, `then${k}`, `latch${k}`, k < 2 ? `head${k + 1}` : "exit"].map(
      addBlock,
    );
    b.SetInsertPoint(head);
    const i = b.CreatePHI(i32, 2, `i${k}`);
    i.addIncoming(b.getInt32(0), from);
    b.CreateCondBr(b.CreateICmpSLT(i, a), body, after);

    b.SetInsertPoint(body);
    const g = b.CreateInBoundsGEP(i32, p, b.CreateSExt(i, b.getInt64Ty()));
    const v = b.CreateLoad(i32, g, `v${k}`);
    const t = b.CreateLoad(i32, acc);
    const s = b.CreateAdd(b.CreateMul(v, b.getInt32(((7 * n + k) % 1000) + 2)), t);
    const z = b.CreateSub(b.CreateXor(b.CreateShl(s, b.getInt32(k + 1)), s), i);
    b.CreateStore(z, acc);
    const d = b.CreateSIToFP(z, double);
    const f = b.CreateLoad(double, facc);
    const fa = b.CreateFAdd(b.CreateFMul(d, llvm.ConstantFP.get(double, (n % 64) + 0.5)), f);
    b.CreateStore(fa, facc);
    b.CreateCondBr(b.CreateICmpEQ(b.CreateAnd(z, b.getInt32(255)), b.getInt32(k)), then, latch);

    b.SetInsertPoint(then);
    const g2 = b.CreateInBoundsGEP(i32, p, b.getInt64(k + 1));
    const u = b.CreateAdd(b.CreateCall(functions[Math.floor((n * (k + 1)) / 4)], [z, g2, fa], `r${k}`), v);
    b.CreateStore(u, g);
    b.CreateBr(latch);

    b.SetInsertPoint(latch);
    const w = b.CreatePHI(i32, 2);
    w.addIncoming(z, body);
    w.addIncoming(u, then);
    b.CreateStore(b.CreateOr(w, b.getInt32(1)), acc);
    i.addIncoming(b.CreateAdd(i, b.getInt32(1), `next${k}`), latch);
    b.CreateBr(head);
    from = head;
    head = after;
  }
  b.SetInsertPoint(head);
  b.CreateRet(b.CreateLoad(i32, acc));
}

for (let n = 0; n < Number(process.argv[2]); n++) buildFunction(n);
writeFileSync(process.argv[3], unit.print());
const { userCPUTime, systemCPUTime, maxRSS } = process.resourceUsage();
console.log(JSON.stringify({ cpu: (userCPUTime + systemCPUTime) / 1e6, peakKiB: maxRSS }));
