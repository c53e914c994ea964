// How the target-independent intrinsics differ between versions of LLVM. Names are without `llvm.` and without suffixes.
import { lazy } from "../../../support/lazy.ts";

/** Names by the first version that has them, under any name, with their present meaning. */
const ADDED: Readonly<Record<number, string>> = {
  17: `frexp ldexp get.fpenv reset.fpenv set.fpenv experimental.constrained.ldexp callbr.landingpad
    vector.reduce.fmaximum vector.reduce.fminimum vector.interleave2 vector.deinterleave2
    experimental.get.vector.length instrprof.timestamp experimental.convergence.anchor experimental.convergence.entry
    experimental.convergence.loop type.checked.load.relative xray.customevent xray.typedevent`,
  18: `exp10 get.fpmode reset.fpmode set.fpmode vp.maximum vp.minimum vp.is.fpclass experimental.cttz.elts
    experimental.vp.reverse coro.end.results preserve.static.offset`,
  19: `scmp ucmp acos asin atan cosh sinh tan tanh experimental.constrained.acos experimental.constrained.asin
    experimental.constrained.atan experimental.constrained.cosh experimental.constrained.sinh
    experimental.constrained.tan experimental.constrained.tanh readsteadycounter vp.sadd.sat vp.ssub.sat vp.uadd.sat
    vp.usub.sat vp.cttz.elts vp.llrint vp.lrint vp.reduce.fmaximum vp.reduce.fminimum vector.partial.reduce.add
    experimental.vector.compress experimental.vector.histogram.add coro.await.suspend.bool coro.await.suspend.handle
    coro.await.suspend.void experimental.patchpoint instrprof.callsite instrprof.mcdc.parameters
    instrprof.mcdc.tvbitmap.update allow.runtime.check allow.ubsan.check hwasan.check.memaccess.fixedshadow
    hwasan.check.memaccess.shortgranules.fixedshadow`,
  20: `atan2 maximumnum minimumnum sincos experimental.constrained.atan2
    experimental.vector.extract.last.active experimental.vector.match coro.begin.custom.abi fake.use`,
  21: `modf sincospi vector.deinterleave3 vector.deinterleave4 vector.deinterleave5 vector.deinterleave6
    vector.deinterleave7 vector.deinterleave8 vector.interleave3 vector.interleave4 vector.interleave5
    vector.interleave6 vector.interleave7 vector.interleave8 experimental.vector.histogram.uadd.sat
    experimental.vector.histogram.umax experimental.vector.histogram.umin objc.claimAutoreleasedReturnValue
    experimental.memset.pattern`,
  22: `clmul protected.field.ptr stackaddress reloc.none vp.load.ff vector.partial.reduce.fadd
    loop.dependence.raw.mask loop.dependence.war.mask coro.is_in_ramp alloc.token.id allow.sanitize.address
    allow.sanitize.hwaddress allow.sanitize.memory allow.sanitize.thread`,
  23: `pdep pext convert.from.arbitrary.fp convert.to.arbitrary.fp masked.sdiv masked.srem masked.udiv masked.urem
    cond.loop looptrap coro.dead structured.alloca structured.gep write_volatile_register
    ptrauth.auth.with.pc.and.resign ptrauth.resign.load.relative`,
};

/** Names that had `experimental.` before them, by the first version without it. */
export const STABLE_SINCE: Readonly<Record<string, number>> = {
  "vector.reverse": 19,
  "vector.splice": 19,
  "vector.interleave2": 19,
  "vector.deinterleave2": 19,
  stepvector: 20,
  "vector.partial.reduce.add": 22,
};

/** Names that had no suffix, and took pointers in address space 0 alone, by the first version with one. */
export const OVERLOADED_SINCE: Readonly<Record<string, number>> = {
  stacksave: 18,
  stackrestore: 18,
  va_start: 19,
  va_end: 19,
  va_copy: 19,
  "eh.typeid.for": 19,
  "thread.pointer": 21,
};

/** Names that gain `.p0` at their end after the default version, by the first version with it. */
export const POINTER_SUFFIX_SINCE: ReadonlyMap<string, number> = new Map([
  ["clear_cache", 23],
  ["returnaddress", 23],
  ["masked.compressstore", 23],
  ["masked.expandload", 23],
]);

/** Names that took scalars alone, by the first version that takes vectors. */
const VECTORS_SINCE: Readonly<Record<string, number>> = { lrint: 18, llrint: 18, lround: 20, llround: 20 };

/** The first version with each change of signature. */
export const CHANGED = {
  /** `lifetime.start` and `lifetime.end` lost their size. */
  lifetimeSize: 22,
  /** The alignment of masked loads and stores went from an argument to an attribute. */
  maskedAlignment: 22,
  /** `vector.splice` became `vector.splice.left` and `vector.splice.right`. */
  spliceDirection: 22,
  /** `coro.end` and `coro.end.async` lost their result. */
  coroEndResult: 22,
  /** `coro.end` gained its token. */
  coroEndToken: 18,
  /** `memcpy.inline` and `memset.inline` came to take a length that is not constant. */
  inlineLength: 19,
  /** The flag of `vp.abs`, `vp.ctlz` and `vp.cttz` went from last to second. */
  predicatedFlag: 17,
} as const;

const additions = lazy(
  () =>
    new Map(
      Object.entries(ADDED).flatMap(([since, names]) =>
        names.split(/\s+/).map((each) => [each, Number(since)] as const),
      ),
    ),
);

/** The first version that has an intrinsic with this result. */
export function addedIn(name: string, returns: { readonly kind: string }): number | undefined {
  return additions().get(name) ?? (returns.kind === "vector" ? VECTORS_SINCE[name] : undefined);
}
