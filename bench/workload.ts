// The arithmetic workload of docs/performance.md, built through the public API as a user would.
import { type Block, type Builder, double, type IRFunction, i32, i64, type Module, ptr, type Value } from "irsmith";

/** Functions of 100 instructions each. */
export const DEFAULT_SIZE = 10_000;
const LOOPS = 3;

interface Frame {
  readonly n: number;
  readonly a: Value;
  readonly p: Value;
  readonly acc: Value;
  readonly facc: Value;
  readonly functions: readonly IRFunction[];
}

function buildLoop(b: Builder, frame: Frame, k: number, from: Block, head: Block): Block {
  const { n, a, p, acc, facc, functions } = frame;
  const body = b.addBlock(`body${k}`);
  const then = b.addBlock(`then${k}`);
  const latch = b.addBlock(`latch${k}`);
  const after = b.addBlock(k + 1 < LOOPS ? `head${k + 1}` : "exit");

  b.positionAtEnd(head);
  const i = b.phi(i32, [[0, from]], `i${k}`);
  b.condBr(b.icmp("slt", i, a), body, after);

  b.positionAtEnd(body);
  const g = b.gep(i32, p, [b.sext(i, i64)], { inbounds: true });
  const v = b.load(i32, g, `v${k}`);
  const t = b.load(i32, acc);
  const s = b.add(b.mul(v, ((7 * n + k) % 1000) + 2), t);
  const z = b.sub(b.xor(b.shl(s, k + 1), s), i);
  b.store(z, acc);
  const d = b.sitofp(z, double);
  const f = b.load(double, facc);
  const fa = b.fadd(b.fmul(d, (n % 64) + 0.5), f);
  b.store(fa, facc);
  b.condBr(b.icmp("eq", b.and(z, 255), k), then, latch);

  b.positionAtEnd(then);
  const g2 = b.gep(i32, p, [i64.const(k + 1)], { inbounds: true });
  const r = b.call(functions[Math.floor((n * (k + 1)) / 4)], [z, g2, fa], `r${k}`);
  const u = b.add(r, v);
  b.store(u, g);
  b.br(latch);

  b.positionAtEnd(latch);
  const w = b.phi(i32);
  w.addIncoming(z, body);
  w.addIncoming(u, then);
  b.store(b.or(w, 1), acc);
  i.addIncoming(b.add(i, 1, `next${k}`), latch);
  b.br(head);
  return after;
}

/** Adds `size` functions to a module, and hands each to `finished`. */
export function buildWorkload(module: Module, size: number, finished?: (fn: IRFunction) => void): void {
  const functions: IRFunction[] = [];
  for (let n = 0; n < size; n++) {
    const fn = module.define(`f${n}`, { returns: i32, params: { a: i32, p: ptr, x: double } }, (b, a, p, x) => {
      functions.push(b.function);
      const frame = { n, a, p, acc: b.alloca(i32, "acc"), facc: b.alloca(double, "facc"), functions };
      b.store(a, frame.acc);
      b.store(x, frame.facc);
      let from = b.block;
      let head = b.addBlock("head0");
      b.br(head);
      for (let k = 0; k < LOOPS; k++) {
        const after = buildLoop(b, frame, k, from, head);
        from = head;
        head = after;
      }
      b.positionAtEnd(head);
      b.ret(b.load(i32, frame.acc));
    });
    finished?.(fn);
  }
}
