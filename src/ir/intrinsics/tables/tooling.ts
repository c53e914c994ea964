import type { Family } from "./notation.ts";

/** Support for the optimiser, debuggers, profilers and sanitizers. */
export const toolingFamilies = (): readonly Family[] => [
  // Profiling counters
  {
    prefix: "instrprof.",
    traits: "nounwind",
    rows: [
      ["callsite", "void (ptr, i64, i32, i32, ptr)"],
      ["cover increment timestamp", "void (ptr, i64, i32, i32)"],
      ["increment.step", "void (ptr, i64, i32, i32, i64)"],
      ["mcdc.parameters", "void (ptr, i64, i32)"],
      ["mcdc.tvbitmap.update", "void (ptr, i64, i32, ptr)"],
      ["value.profile", "void (ptr, i64, i64, i32, i32)"],
    ],
  },
  // Sanitizers and tracing
  {
    rows: [
      ["alloc.token.id", "I noundef (metadata)", "leaf nomem"],
      ["allow.runtime.check", "i1 noundef (metadata)", "leaf state"],
      ["allow.sanitize.address allow.sanitize.hwaddress allow.sanitize.memory", "i1 noundef ()", "leaf state"],
      ["allow.sanitize.thread", "i1 noundef ()", "leaf state"],
      ["allow.ubsan.check", "i1 noundef (i8 immarg)", "leaf state"],
      ["asan.check.memaccess", "void (ptr, i32 immarg)", "nounwind"],
      ["hwasan.check.memaccess hwasan.check.memaccess.shortgranules", "void (ptr, ptr, i32 immarg)", "nounwind"],
      ["hwasan.check.memaccess.fixedshadow", "void (ptr, i32 immarg, i64 immarg)", "nounwind"],
      ["hwasan.check.memaccess.shortgranules.fixedshadow", "void (ptr, i32 immarg, i64 immarg)", "nounwind"],
      ["pcmarker", "void (i32)", "leaf"],
      ["pseudoprobe", "void (i64, i64, i32, i64)", "leaf state"],
      ["ubsantrap", "void (i8 immarg)", "nounwind cold noreturn writesState"],
      ["xray.customevent", "void (ptr nocapture readonly, i64)", "nounwind writes"],
      ["xray.typedevent", "void (i64, ptr nocapture readonly, i64)", "nounwind writes"],
    ],
  },
  // Pointer authentication
  {
    prefix: "ptrauth.",
    traits: "leaf nomem",
    rows: [
      ["auth.with.pc.and.resign", "i64 (i64, i32 immarg, i64, i64, i32 immarg, i64)", "nounwind nomem"],
      ["resign.load.relative", "i64 (i64, i32 immarg, i64, i32 immarg, i64, i64 immarg)", "nounwind reads"],
      ["auth", "i64 (i64, i32 immarg, i64)", "nounwind nomem"],
      ["blend sign.generic", "i64 (i64, i64)"],
      ["resign", "i64 (i64, i32 immarg, i64, i32 immarg, i64)", "nounwind nomem"],
      ["sign", "i64 (i64, i32 immarg, i64)"],
      ["strip", "i64 (i64, i32 immarg)"],
    ],
  },
  // Debug information and annotations
  {
    rows: [
      ["annotation", "I (I, P, P, i32)", "leaf state"],
      ["codeview.annotation", "void (metadata)", "leaf noduplicate state"],
      ["dbg.assign", "void (metadata, metadata, metadata, metadata, metadata, metadata)", "pure"],
      ["dbg.declare dbg.value", "void (metadata, metadata, metadata)", "pure"],
      ["dbg.label", "void (metadata)", "pure"],
      ["fake.use", "void (...)", "leaf state"],
      ["preserve.array.access.index preserve.struct.access.index", "P (Q, i32 immarg, i32 immarg)", "leaf nomem"],
      ["preserve.static.offset", "ptr (ptr readnone)", "pure"],
      ["preserve.union.access.index", "P (Q, i32 immarg)", "leaf nomem"],
      ["ptr.annotation", "P (P, Q, Q, i32, Q)", "leaf state"],
      ["var.annotation", "void (P, Q, Q, i32, Q)", "leaf state"],
    ],
  },
  // Hardware loops
  {
    traits: "leaf noduplicate",
    rows: [
      ["loop.decrement test.set.loop.iterations", "i1 (I)"],
      ["loop.decrement.reg", "I (I, I)"],
      ["set.loop.iterations", "void (I)"],
      ["start.loop.iterations", "I (I)"],
      ["test.start.loop.iterations", "{I i1} (I)"],
    ],
  },
  // Hints and markers for the optimiser
  {
    rows: [
      ["assume", "void (i1 noundef)", "leaf writesState"],
      ["donothing", "void ()", "leaf nomem"],
      ["expect", "I (I, I)", "leaf nomem"],
      ["expect.with.probability", "I (I, I, double immarg)", "leaf nomem"],
      ["experimental.convergence.anchor experimental.convergence.entry", "token ()", "leaf convergent nomem"],
      ["experimental.convergence.loop", "token ()", "leaf convergent nomem"],
      ["experimental.noalias.scope.decl", "void (metadata)", "leaf state"],
      ["icall.branch.funnel", "void (...)", "leaf"],
      ["is.constant", "i1 (T)", "leaf convergent nomem"],
      ["objectsize", "I (P, i1 immarg, i1 immarg, i1 immarg)", "pure"],
      ["public.type.test type.test", "i1 (ptr, metadata)", "pure"],
      ["sideeffect", "void ()", "leaf state"],
      ["ssa.copy", "T (T returned)", "leaf nomem"],
      ["type.checked.load type.checked.load.relative", "{ptr i1} (ptr, i32, metadata)", "leaf nomem"],
    ],
  },
];
