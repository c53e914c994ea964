// A module that uses every instruction and every kind of global, made through the public API.
import {
  arrayType,
  blockAddress,
  double,
  float,
  functionType,
  i1,
  i8,
  i16,
  i32,
  i64,
  inlineAsm,
  metadataTuple,
  namedStruct,
  pointerType,
  ptr,
  structType,
  targetType,
  tokenType,
  vectorType,
  voidType,
} from "irsmith";
import { x86Module } from "./building.ts";

function addGlobals(module) {
  const node = namedStruct("list node");
  node.setBody([i32, ptr]);
  const head = module.variable("head", node, { linkage: "internal", align: 16, section: ".data.list" });
  head.initializer = node.const([1, head]);
  module.variable("perThread", i32, { initializer: 0, threadLocal: "initialexec", visibility: "hidden" });
  module.variable("shared", i8, { initializer: 1, linkage: "linkonce_odr", comdat: "shared", constant: true });
  module.variable("far", arrayType(i16, 2), { addressSpace: 3, externallyInitialized: true });
  module.alias("first", head, { linkage: "weak" });
  const chosen = module.define("chosen", {}, () => undefined);
  module.ifunc(
    "dispatch",
    chosen.functionType,
    module.define("resolve", { returns: ptr }, (b) => b.ret(chosen)),
  );
  module.declare("image", { params: [targetType("spirv.Image", [voidType], [1, 0])], callingConvention: "spir_func" });
  module.assembly = ".globl marker\nmarker:\n";
  module.setFlag("wchar_size", 4);
}

function addScalars(module) {
  module.define("scalars", { params: { n: i32, x: double, p: ptr } }, (b, n, x, p) => {
    for (const name of ["add", "sub", "mul", "shl"]) b[name](n, 3, { nsw: true, nuw: true });
    for (const name of ["sdiv", "udiv", "lshr", "ashr"]) b[name](n, 3, { exact: true });
    for (const name of ["srem", "urem", "and", "xor"]) b[name](n, 3);
    for (const name of ["fadd", "fsub", "fmul", "fdiv", "frem"]) b[name](x, 0.1, { nnan: true, contract: true });
    b.or(b.not(b.neg(b.freeze(n))), 1, { disjoint: true });
    b.select(b.icmp("ult", n, 4, { samesign: true }), b.fneg(x, { fast: true }), 2, { nsz: true });
    b.fcmp("une", b.fpext(b.fptrunc(x, float), double), b.uitofp(b.fptoui(x, i8), double, { nneg: true }));
    b.bitcast(b.sitofp(b.fptosi(x, i32), float), i32);
    b.sext(b.zext(b.trunc(n, i8, { nuw: true }), i16, { nneg: true }), i64);
    b.addrspacecast(b.inttoptr(b.add(b.ptrtoint(p, i64), b.ptrtoaddr(p, i64)), ptr), pointerType(1));
  });
}

function addMemory(module) {
  const record = structType([i8, arrayType(i32, 4)], { packed: true });
  module.define("memory", { params: { n: i32, p: ptr }, variadic: true }, (b, n, p) => {
    const local = b.alloca(record, { align: 32 });
    const element = b.gep(record, local, [0, 1, n], { inbounds: true, nuw: true });
    b.store(b.load(i32, element, { volatile: true, align: 1 }), b.ptrAdd(p, 4), {
      ordering: "release",
      syncScope: "singlethread",
    });
    b.load(ptr, p, { ordering: "acquire", volatile: true }).setMetadata("nonnull", metadataTuple([]));
    b.cmpxchg(p, n, 1, { weak: true, ordering: "acq_rel" });
    b.atomicrmw("umax", p, n, { volatile: true });
    b.fence("acquire");
    b.memcpy(local, p, 17, { align: 4, sourceAlign: 1 });
    b.memmove(b.alloca(i8, { count: n }), b.structGep(record, local, 1), n);
    b.memset(p, 0, 8, { volatile: true });
    b.vaArg(p, i32);
    b.extractValue(b.insertValue(b.load(record, local), 5, [1, 2]), [1, 0]);
    const lanes = b.aggregate(vectorType(i32, 2), [n, 1]);
    b.extractElement(b.shuffleVector(lanes, b.add(lanes, 1), [3, -1, 0]), n);
    b.gep(i32, p, [lanes]);
    b.intrinsic("vector.reduce.add", [b.splat(vectorType(i32, 4, { scalable: true }), n)]);
  });
}

function addControl(module) {
  module.define("control", { returns: i32, params: { n: i32 } }, (b, n) => {
    const [again, jump, far, done, never] = ["again", "jump", "far", "done", "never"].map((name) => b.addBlock(name));
    b.call(inlineAsm(functionType(i32, [i32]), "bswap $0", "=r,0"), [n]);
    b.switch(n, never, [[1, again]]).addCase(2, jump);
    b.at(never, () => b.unreachable());
    b.at(jump, () => b.indirectBr(blockAddress(far), [far]));
    const goto = inlineAsm(functionType(voidType), "jmp $0", "!i", { sideEffects: true });
    b.at(far, () => b.callbr(goto, [], { normal: done, indirect: [never] }));
    b.at(again, () => b.ret(b.call(b.function, [n], { tail: "musttail", bundles: [{ tag: "note", operands: [n] }] })));
    b.positionAtEnd(done);
    const result = b.phi(i32, [[7, far]]);
    b.if(b.icmp("eq", n, 0), () => b.ret(0));
    b.ret(result);
  });
}

function addExceptions(module) {
  const risky = module.declare("risky");
  const personality = (name) => module.declare(name, { returns: i32, variadic: true });
  module.define("itanium", { personality: personality("__gxx_personality_v0") }, (b) => {
    const unwind = b.addBlock("unwind");
    b.invoke(risky, [], { unwind });
    const clauses = [ptr.null(), arrayType(ptr, 0).zero()];
    b.at(unwind, () => b.resume(b.landingPad(structType([ptr, i32]), { cleanup: true, clauses })));
  });
  module.define("windows", { personality: personality("__CxxFrameHandler3") }, (b) => {
    const [dispatch, handler, cleanup] = ["dispatch", "handler", "cleanup"].map((name) => b.addBlock(name));
    b.invoke(risky, [], { unwind: dispatch });
    const after = b.block;
    const choice = b.at(dispatch, () => b.catchSwitch([handler], { unwind: cleanup }));
    b.at(handler, () => {
      const pad = b.catchPad(choice, [ptr.null(), i32.const(64), ptr.null()], "pad");
      b.withinFunclet(pad, () => b.invoke(risky, [], { unwind: cleanup }));
      b.catchRet(pad, after);
    });
    b.at(cleanup, () => b.cleanupRet(b.cleanupPad()));
  });
  module.define("coroutine", { returns: ptr, attributes: { function: { presplitcoroutine: true } } }, (b) => {
    const id = b.intrinsic("coro.id", [i32.const(0), ptr.null(), ptr.null(), ptr.null()]);
    const frame = b.alloca(i8, { count: b.intrinsic("coro.size", [], { returns: i64 }) });
    const handle = b.intrinsic("coro.begin", [id, frame]);
    b.intrinsic("coro.suspend", [tokenType.zero(), i1.const(false)]);
    b.ret(handle);
  });
}

export function everyInstruction() {
  const module = x86Module();
  for (const add of [addGlobals, addScalars, addMemory, addControl, addExceptions]) add(module);
  return module;
}
