import type { Family } from "./notation.ts";

/** Integer and floating-point arithmetic. */
export const arithmeticFamilies = (): readonly Family[] => [
  // Integers
  {
    traits: "total",
    rows: [
      ["abs ctlz cttz", "I (I, i1 immarg)", "pure"],
      ["bitreverse bswap ctpop", "I (I)"],
      ["clmul pdep pext sadd.sat smax smin ssub.sat uadd.sat umax umin usub.sat", "I (I, I)"],
      ["fshl fshr", "I (I, I, I)"],
      ["sadd.with.overflow smul.with.overflow ssub.with.overflow uadd.with.overflow", "{I mask(I)} (I, I)"],
      ["umul.with.overflow usub.with.overflow", "{I mask(I)} (I, I)"],
      ["scmp ucmp", "I (J, J)"],
      ["sdiv.fix sdiv.fix.sat udiv.fix udiv.fix.sat", "I (I, I, i32 immarg)", "leaf nomem"],
      ["smul.fix smul.fix.sat umul.fix umul.fix.sat", "I (I, I, i32 immarg)", "pure"],
      ["sshl.sat ushl.sat", "I (I, I)", "pure"],
    ],
  },
  // Floating point
  {
    traits: "total",
    rows: [
      ["acos asin atan cosh sinh tan tanh", "F (F)", "pure"],
      ["arithmetic.fence canonicalize ceil cos exp exp10 exp2 fabs floor log log10 log2 nearbyint rint", "F (F)"],
      ["round roundeven sin sqrt trunc", "F (F)"],
      ["atan2", "F (F, F)", "pure"],
      ["convert.from.arbitrary.fp", "F (I, metadata)"],
      ["convert.to.arbitrary.fp", "I (F, metadata, metadata, i1)"],
      ["convert.from.fp16", "F (i16)", "leaf nomem"],
      ["convert.to.fp16", "i16 (F)", "leaf nomem"],
      ["copysign maximum maximumnum maxnum minimum minimumnum minnum pow", "F (F, F)"],
      ["fma fmuladd", "F (F, F, F)"],
      ["fptosi.sat fptoui.sat llrint llround lrint lround", "I (F)"],
      ["fptrunc.round", "F (G, metadata)"],
      ["frexp", "{F I} (F)"],
      ["is.fpclass", "mask(F) (F, i32 immarg)"],
      ["ldexp powi", "F (F, I)"],
      ["modf sincos sincospi", "{F F} (F)", "pure"],
    ],
  },
  // The floating-point environment
  {
    traits: "leaf state",
    rows: [
      ["get.fpenv get.fpmode", "I ()"],
      ["get.rounding", "i32 ()"],
      ["reset.fpenv reset.fpmode", "void ()"],
      ["set.fpenv set.fpmode", "void (I)"],
      ["set.rounding", "void (i32)"],
    ],
  },
  // Floating point with a rounding mode and exception behaviour
  {
    prefix: "experimental.constrained.",
    traits: "leaf strictfp state",
    rows: [
      ["acos asin atan cos cosh exp exp2 log log10 log2 nearbyint rint sin sinh sqrt", "F (F, metadata, metadata)"],
      ["tan tanh", "F (F, metadata, metadata)"],
      ["atan2 fadd fdiv fmul frem fsub pow", "F (F, F, metadata, metadata)"],
      ["ceil floor round roundeven trunc", "F (F, metadata)"],
      ["fcmp fcmps", "mask(F) (F, F, metadata, metadata)"],
      ["fma fmuladd", "F (F, F, F, metadata, metadata)"],
      ["fpext", "F (G, metadata)"],
      ["fptosi fptoui llround lround", "I (F, metadata)"],
      ["fptrunc", "F (G, metadata, metadata)"],
      ["ldexp", "F (F, I, metadata, metadata)"],
      ["llrint lrint", "I (F, metadata, metadata)"],
      ["maximum maxnum minimum minnum", "F (F, F, metadata)"],
      ["powi", "F (F, i32, metadata, metadata)"],
      ["sitofp uitofp", "F (I, metadata, metadata)"],
    ],
  },
];
