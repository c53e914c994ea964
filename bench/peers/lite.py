"""The workload on llvmlite. Usage: lite.py SIZE FILE."""

import json
import resource
import sys

from llvmlite import ir

i32, i64, double = ir.IntType(32), ir.IntType(64), ir.DoubleType()
module = ir.Module("workload")
signature = ir.FunctionType(i32, [i32, i32.as_pointer(), double])
functions = []


def build_function(n):
    fn = ir.Function(module, signature, f"f{n}")
    functions.append(fn)
    a, p, x = fn.args
    a.name, p.name, x.name = "a", "p", "x"
    previous, head = fn.append_basic_block("entry"), fn.append_basic_block("head0")
    b = ir.IRBuilder(previous)
    acc, facc = b.alloca(i32, name="acc"), b.alloca(double, name="facc")
    b.store(a, acc)
    b.store(x, facc)
    b.branch(head)

    for k in range(3):
        names = [f"body{k}", f"then{k}", f"latch{k}", f"head{k + 1}" if k < 2 else "exit"]
        body, then, latch, after = map(fn.append_basic_block, names)
        b.position_at_end(head)
        i = b.phi(i32, f"i{k}")
        i.add_incoming(i32(0), previous)
        b.cbranch(b.icmp_signed("<", i, a), body, after)

        b.position_at_end(body)
        g = b.gep(p, [b.sext(i, i64)], inbounds=True)
        v = b.load(g, f"v{k}")
        t = b.load(acc)
        s = b.add(b.mul(v, i32((7 * n + k) % 1000 + 2)), t)
        z = b.sub(b.xor(b.shl(s, i32(k + 1)), s), i)
        b.store(z, acc)
        d = b.sitofp(z, double)
        f = b.load(facc)
        fa = b.fadd(b.fmul(d, double(n % 64 + 0.5)), f)
        b.store(fa, facc)
        b.cbranch(b.icmp_signed("==", b.and_(z, i32(255)), i32(k)), then, latch)

        b.position_at_end(then)
        g2 = b.gep(p, [i64(k + 1)], inbounds=True)
        u = b.add(b.call(functions[n * (k + 1) // 4], [z, g2, fa], f"r{k}"), v)
        b.store(u, g)
        b.branch(latch)

        b.position_at_end(latch)
        w = b.phi(i32)
        w.add_incoming(z, body)
        w.add_incoming(u, then)
        b.store(b.or_(w, i32(1)), acc)
        i.add_incoming(b.add(i, i32(1), f"next{k}"), latch)
        b.branch(head)
        previous, head = head, after

    b.position_at_end(head)
    b.ret(b.load(acc))


for number in range(int(sys.argv[1])):
    build_function(number)
with open(sys.argv[2], "w") as out:
    out.write(str(module))
usage = resource.getrusage(resource.RUSAGE_SELF)
print(json.dumps({"cpu": usage.ru_utime + usage.ru_stime, "peakKiB": usage.ru_maxrss}))
