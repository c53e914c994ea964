import type { Family, Row } from "./notation.ts";

const FACTORS = [2, 3, 4, 5, 6, 7, 8];

/** Operations on vectors and matrices. */
export const vectorFamilies = (): readonly Family[] => [
  // Vector predication: a mask and an explicit length
  {
    prefix: "vp.",
    traits: "pure",
    rows: [
      ["bitreverse bswap ceil ctpop fabs floor fneg nearbyint rint round roundeven", "V (V, mask(V), i32)"],
      ["roundtozero sqrt", "V (V, mask(V), i32)"],
      ["abs", "V (V, i1, mask(V), i32)"],
      ["add and ashr copysign fadd fdiv fmul frem fsub lshr maximum maxnum minimum minnum", "V (V, V, mask(V), i32)"],
      ["mul or sadd.sat shl smax smin ssub.sat sub uadd.sat umax umin usub.sat xor", "V (V, V, mask(V), i32)"],
      ["ctlz cttz", "V (V, i1 immarg, mask(V), i32)"],
      ["cttz.elts", "I (V, i1 immarg, mask(V), i32)"],
      ["fcmp icmp", "mask(V) (V, V, metadata, mask(V), i32)"],
      ["fma fmuladd fshl fshr", "V (V, V, V, mask(V), i32)"],
      ["fpext fptosi fptoui fptrunc inttoptr llrint lrint ptrtoint sext sitofp trunc uitofp", "V (W, mask(V), i32)"],
      ["zext", "V (W, mask(V), i32)"],
      ["gather", "V (pointers(V), mask(V), i32)", "leaf reads"],
      ["is.fpclass", "mask(V) (V, i32 immarg, mask(V), i32)"],
      ["load", "V (P nocapture, mask(V), i32)", "leaf readsArgs"],
      ["load.ff", "{V i32} (P nocapture, mask(V), i32)", "leaf readsArgs"],
      ["merge select", "V (mask(V), V, V, i32)"],
      ["reduce.add reduce.and reduce.fadd reduce.fmax reduce.fmaximum", "element(V) (element(V), V, mask(V), i32)"],
      ["reduce.fmin reduce.fminimum reduce.fmul reduce.mul reduce.or", "element(V) (element(V), V, mask(V), i32)"],
      ["reduce.smax reduce.smin reduce.umax reduce.umin reduce.xor", "element(V) (element(V), V, mask(V), i32)"],
      ["scatter", "void (V, pointers(V), mask(V), i32)", "leaf"],
      ["sdiv srem udiv urem", "V (V, V, mask(V), i32)", "leaf nomem"],
      ["store", "void (V, P nocapture, mask(V), i32)", "leaf writesArgs"],
    ],
  },
  // Masked memory access
  {
    prefix: "masked.",
    rows: [
      ["compressstore", "void (V, ptr nocapture, mask(V))", "leaf writesArgs"],
      ["expandload", "V (ptr nocapture, mask(V), V)", "leaf reads"],
      ["gather", "V (pointers(V), mask(V), V)", "leaf reads"],
      ["load", "V (P nocapture, mask(V), V)", "leaf readsArgs"],
      ["scatter", "void (V, pointers(V), mask(V))", "leaf writes"],
      ["sdiv srem udiv urem", "V (V, V, mask(V))", "leaf nomem"],
      ["store", "void (V, P nocapture, mask(V))", "leaf writesArgs"],
    ],
  },
  // Matrices, flattened into vectors
  {
    prefix: "matrix.",
    rows: [
      ["column.major.load", "V (ptr nocapture, I, i1 immarg, i32 immarg, i32 immarg)", "leaf readsArgs"],
      [
        "column.major.store",
        "void (V, ptr writeonly nocapture, I, i1 immarg, i32 immarg, i32 immarg)",
        "leaf writesArgs",
      ],
      ["multiply", "V (W, X, i32 immarg, i32 immarg, i32 immarg)", "pure"],
      ["transpose", "V (V, i32 immarg, i32 immarg)", "pure"],
    ],
  },
  // Whole-vector operations
  {
    prefix: "vector.",
    traits: "pure",
    rows: [
      ...FACTORS.map((n): Row => [`deinterleave${n}`, `{parts${n}(V)} (V)`]),
      ["extract", "V (W, i64 immarg)"],
      ["insert", "V (V, W, i64 immarg)"],
      ...FACTORS.map((n): Row => [`interleave${n}`, `V (parts${n}(V))`]),
      ["partial.reduce.add", "V (V, W)"],
      ["partial.reduce.fadd", "F (F, G)", "leaf nomem"],
      ["reduce.add reduce.and reduce.fmax reduce.fmaximum reduce.fmin reduce.fminimum reduce.mul", "element(V) (V)"],
      ["reduce.or reduce.smax reduce.smin reduce.umax reduce.umin reduce.xor", "element(V) (V)"],
      ["reduce.fadd reduce.fmul", "element(V) (element(V), V)"],
      ["reverse", "V (V)"],
      ["splice.left splice.right", "V (V, V, i32 immarg)"],
    ],
  },
  // Other vector operations
  {
    traits: "pure",
    rows: [
      ["experimental.cttz.elts", "I (V, i1 immarg)"],
      ["experimental.get.vector.length", "i32 (I, i32 immarg, i1 immarg)"],
      ["experimental.vector.compress", "V (V, mask(V), V)", "leaf nomem"],
      ["experimental.vector.extract.last.active", "element(V) (V, mask(V), element(V))"],
      ["experimental.vector.histogram.add", "void (V, I, mask(V))", "leaf args"],
      ["experimental.vector.histogram.uadd.sat", "void (V, I, mask(V))", "leaf args"],
      ["experimental.vector.histogram.umax experimental.vector.histogram.umin", "void (V, I, mask(V))", "leaf args"],
      ["experimental.vector.match", "mask(V) (V, W, mask(V))"],
      ["experimental.vp.reverse", "V (V, mask(V), i32)"],
      ["experimental.vp.splice", "V (V, V, i32 immarg, mask(V), i32, i32)"],
      ["experimental.vp.strided.load", "V (P nocapture, I, mask(V), i32)", "leaf readsArgs"],
      ["experimental.vp.strided.store", "void (V, P nocapture, I, mask(V), i32)", "leaf writesArgs"],
      ["get.active.lane.mask", "V (I, I)"],
      ["loop.dependence.raw.mask loop.dependence.war.mask", "V (ptr, ptr, i64 immarg)", "leaf nomem"],
      ["stepvector", "V ()", "leaf nomem"],
      ["vscale", "I ()"],
    ],
  },
];
