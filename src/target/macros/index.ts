// The macros that Clang 22 defines before it reads any C.
import type { Target } from "../target.ts";
import { processorMacros } from "./processors.ts";
import { systemMacros } from "./systems.ts";
import { type MacroTable, merged } from "./table.ts";
import { typeMacros } from "./types.ts";

const COMPILER = `__clang__ __llvm__ __clang_major__=22 __clang_minor__=1 __clang_patchlevel__=0 __clang_version__="22.1.0"
  __clang_literal_encoding__="UTF-8" __STDC_HOSTED__ __STDC_UTF_16__ __STDC_UTF_32__ __STDC_EMBED_NOT_FOUND__=0
  __STDC_EMBED_FOUND__=1 __STDC_EMBED_EMPTY__=2 __CONSTANT_CFSTRINGS__ __FINITE_MATH_ONLY__=0 __NO_INLINE__
  __PRAGMA_REDEFINE_EXTNAME __ORDER_LITTLE_ENDIAN__=1234 __ORDER_BIG_ENDIAN__=4321 __ORDER_PDP_ENDIAN__=3412
  __ATOMIC_RELAXED=0 __ATOMIC_CONSUME=1 __ATOMIC_ACQUIRE=2 __ATOMIC_RELEASE=3 __ATOMIC_ACQ_REL=4 __ATOMIC_SEQ_CST=5
  __FPCLASS_SNAN=0x0001 __FPCLASS_QNAN=0x0002 __FPCLASS_NEGINF=0x0004 __FPCLASS_NEGNORMAL=0x0008
  __FPCLASS_NEGSUBNORMAL=0x0010 __FPCLASS_NEGZERO=0x0020 __FPCLASS_POSZERO=0x0040 __FPCLASS_POSSUBNORMAL=0x0080
  __FPCLASS_POSNORMAL=0x0100 __FPCLASS_POSINF=0x0200 __MEMORY_SCOPE_SYSTEM=0 __MEMORY_SCOPE_DEVICE=1
  __MEMORY_SCOPE_WRKGRP=2 __MEMORY_SCOPE_WVFRNT=3 __MEMORY_SCOPE_SINGLE=4 __MEMORY_SCOPE_CLUSTR=5
  __OPENCL_MEMORY_SCOPE_WORK_ITEM=0 __OPENCL_MEMORY_SCOPE_WORK_GROUP=1 __OPENCL_MEMORY_SCOPE_DEVICE=2
  __OPENCL_MEMORY_SCOPE_ALL_SVM_DEVICES=3 __OPENCL_MEMORY_SCOPE_SUB_GROUP=4`;

/** A target's predefined macros, apart from those that depend on the C standard. */
export function predefinedMacros(target: Target): MacroTable {
  return merged(
    COMPILER,
    { __VERSION__: '"irsmith, as Clang 22.1.0"' },
    typeMacros(target),
    processorMacros(target),
    systemMacros(target),
  );
}
