// The predefined macros that name a processor and its features.
import type { ProcessorFamily } from "../features.ts";
import type { Target } from "../target.ts";
import { type MacroTable, merged } from "./table.ts";

/** The macros of the features that are in effect, from entries such as `avx2:__AVX2__`. */
function byFeature(target: Target, entries: string): MacroTable {
  const rows = entries.split(/\s+/).map((entry) => entry.split(":"));
  return merged(...rows.map(([feature, macros]) => target.hasFeature(feature) && macros.replaceAll(",", " ")));
}

/** The same, for features whose macro is their own name in capitals between a prefix and a suffix. */
function namedAfter(target: Target, prefix: string, features: string, suffix = ""): MacroTable {
  const present = features.split(/\s+/).filter((feature) => target.hasFeature(feature));
  return merged(...present.map((feature) => prefix + feature.toUpperCase().replace(/[.-]/g, "_") + suffix));
}

const X86_FEATURES = `adx aes avx avx2 avx512bf16 avx512bitalg avx512bw avx512cd avx512dq avx512f avx512fp16 avx512ifma
  avx512vbmi avx512vbmi2 avx512vl avx512vnni avx512vpopcntdq avxvnni bmi bmi2 clflushopt clwb crc32 f16c fma fma4 fsgsbase
  fxsr gfni invpcid lzcnt mmx movbe pclmul pku popcnt prfchw rdpid rdrnd rdseed rtm sha sse sse2 sse3 sse4.1 sse4.2 sse4a
  ssse3 vaes vpclmulqdq xop xsave xsavec xsaveopt xsaves`;

const X86_CPUS: Partial<Record<string, readonly string[]>> = {
  "x86-64": ["k8"],
  core2: ["core2"],
  i686: ["i686", "pentiumpro"],
};

function x86(target: Target): MacroTable {
  const is64 = target.pointerBits === 64;
  const cpus = X86_CPUS[target.cpu ?? ""] ?? [];
  return merged(
    is64 ? "__amd64 __amd64__ __x86_64 __x86_64__" : "__i386 __i386__ i386 __LAHF_SAHF__",
    ...cpus.map((cpu) => `__${cpu} __${cpu}__ __tune_${cpu}__`),
    `__NO_MATH_INLINES __SEG_FS __SEG_GS __code_model_small__ __seg_fs=__attribute__((address_space(257)))
    __seg_gs=__attribute__((address_space(256))) __REGISTER_PREFIX__= __GCC_ASM_FLAG_OUTPUTS__`,
    namedAfter(target, "__", X86_FEATURES, "__"),
    byFeature(target, "sse:__SSE_MATH__ sse2:__SSE2_MATH__ sahf:__LAHF_SAHF__"),
    is64 && byFeature(target, "cx16:__GCC_HAVE_SYNC_COMPARE_AND_SWAP_16"),
    target.dataModel.hasFloat128 && "__SIZEOF_FLOAT128__=16",
  );
}

const ARM_COMMON = "__ARM_FP16_ARGS __ARM_FP16_FORMAT_IEEE __ARM_SIZEOF_MINIMAL_ENUM=4 __ARM_SIZEOF_WCHAR_T=4";

const AARCH64_FEATURES = `neon:__ARM_NEON,__ARM_NEON_FP=0xE aes:__ARM_FEATURE_AES sha2:__ARM_FEATURE_SHA2
  sha3:__ARM_FEATURE_SHA3,__ARM_FEATURE_SHA512 lse:__ARM_FEATURE_ATOMICS complxnum:__ARM_FEATURE_COMPLEX
  crc:__ARM_FEATURE_CRC32 dotprod:__ARM_FEATURE_DOTPROD fp16fml:__ARM_FEATURE_FP16_FML jsconv:__ARM_FEATURE_JCVT
  fullfp16:__ARM_FEATURE_FP16_SCALAR_ARITHMETIC,__ARM_FEATURE_FP16_VECTOR_ARITHMETIC pauth:__ARM_FEATURE_PAUTH
  rdm:__ARM_FEATURE_QRDMX rcpc:__ARM_FEATURE_RCPC sve:__ARM_FEATURE_SVE sve2:__ARM_FEATURE_SVE2 bf16:__ARM_FEATURE_BF16
  i8mm:__ARM_FEATURE_MATMUL_INT8 v9a:__ARM_ARCH=9`;

function aarch64(target: Target): MacroTable {
  return merged(
    target.arch === "arm64ec" ? "__arm64ec__ __amd64 __amd64__ __x86_64 __x86_64__" : "__aarch64__",
    target.bigEndian ? "__AARCH64EB__ __AARCH_BIG_ENDIAN __ARM_BIG_ENDIAN" : "__AARCH64EL__",
    ARM_COMMON,
    `__AARCH64_CMODEL_SMALL__ __ARM_64BIT_STATE __ARM_ACLE=202420 __ARM_ALIGN_MAX_STACK_PWR=4 __ARM_ARCH=8
    __ARM_ARCH_ISA_A64 __ARM_ARCH_PROFILE='A' __ARM_FEATURE_CLZ __ARM_FEATURE_DIRECTED_ROUNDING __ARM_FEATURE_DIV
    __ARM_FEATURE_FMA __ARM_FEATURE_IDIV __ARM_FEATURE_LDREX=0xF __ARM_FEATURE_NUMERIC_MAXMIN __ARM_FP=0xE
    __ARM_NEON_SVE_BRIDGE __ARM_PCS_AAPCS64 __ARM_PREFETCH_RANGE __ARM_STATE_ZA __ARM_STATE_ZT0 __FP_FAST_FMA
    __FP_FAST_FMAF __FUNCTION_MULTI_VERSIONING_SUPPORT_LEVEL=202430 __GCC_ASM_FLAG_OUTPUTS__ __GCC_DESTRUCTIVE_SIZE=256
    __GCC_HAVE_SYNC_COMPARE_AND_SWAP_16`,
    { "__ARM_ACLE_VERSION(year,quarter,patch)": "(100 * (year) + 10 * (quarter) + (patch))" },
    !target.hasFeature("strict-align") && "__ARM_FEATURE_UNALIGNED",
    byFeature(target, AARCH64_FEATURES),
    target.hasFeature("aes") && target.hasFeature("sha2") && "__ARM_FEATURE_CRYPTO",
  );
}

const ARM_V7 = `__ARM_ARCH=7 __ARM_ARCH_ISA_THUMB=2 __ARM_FEATURE_COPROC=0xf __ARM_FEATURE_QBIT __ARM_FEATURE_SAT
  __ARM_FEATURE_CLZ __GCC_HAVE_SYNC_COMPARE_AND_SWAP_8`;
const CORTEX_M = "__ARM_ARCH_PROFILE='M' __THUMBEL__ __thumb__";
const ARM_V7M = `${ARM_V7} ${CORTEX_M} __ARM_FEATURE_LDREX=0x7 __thumb2__`;

const ARM_ARCHITECTURES: Partial<Record<Target["arch"], string>> = {
  armv7: `${ARM_V7} __ARM_ARCH_7A__ __ARM_ARCH_ISA_ARM __ARM_ARCH_PROFILE='A' __ARM_FEATURE_LDREX=0xf`,
  thumbv6m: `${CORTEX_M} __ARM_ARCH=6 __ARM_ARCH_6M__ __ARM_ARCH_ISA_THUMB __ARM_FEATURE_COPROC=0x0`,
  thumbv7m: `${ARM_V7M} __ARM_ARCH_7M__`,
  thumbv7em: `${ARM_V7M} __ARM_ARCH_7EM__`,
};

const ARM_FLOAT_FEATURES = `vfp2sp:__ARM_VFPV2__ vfp3d16sp:__ARM_VFPV3__ vfp4d16sp:__ARM_VFPV4__,__ARM_FEATURE_FMA
  neon:__ARM_NEON,__ARM_NEON__,__ARM_NEON_FP=0x4`;

function arm(target: Target): MacroTable {
  // ACLE 5.5.1: a bit each for half, single and double precision.
  const precisions = ["fp16", "vfp2sp", "fp64"].reduce(
    (bits, name, at) => bits | (+target.hasFeature(name) << (at + 1)),
    0,
  );
  const hasFloat = target.floatAbi !== "soft" && precisions !== 0;
  return merged(
    `__APCS_32__ __ARMEL__ __ARM_32BIT_STATE __ARM_ACLE=200 __ARM_EABI__ __ARM_PCS __THUMB_INTERWORK__ __VFP_FP__ __arm
    __arm__ __REGISTER_PREFIX__=`,
    ARM_COMMON,
    ARM_ARCHITECTURES[target.arch],
    byFeature(target, "dsp:__ARM_FEATURE_DSP,__ARM_FEATURE_SIMD32 hwdiv:__ARM_ARCH_EXT_IDIV__,__ARM_FEATURE_IDIV"),
    !target.hasFeature("strict-align") && "__ARM_FEATURE_UNALIGNED",
    hasFloat ? merged(`__ARM_FP=0x${precisions.toString(16)}`, byFeature(target, ARM_FLOAT_FEATURES)) : "__SOFTFP__",
    target.floatAbi === "hard" && "__ARM_PCS_VFP",
  );
}

const RISCV_FEATURES = `a:__riscv_a=2001000,__riscv_atomic,__riscv_zaamo=1000000,__riscv_zalrsc=1000000
  c:__riscv_c=2000000,__riscv_compressed,__riscv_zca=1000000
  m:__riscv_m=2000000,__riscv_div,__riscv_mul,__riscv_muldiv,__riscv_zmmul=1000000
  f:__riscv_f=2002000,__riscv_fdiv,__riscv_fsqrt,__riscv_flen=32,__riscv_zicsr=2000000 d:__riscv_d=2002000,__riscv_flen=64
  v:__riscv_v=1000000,__riscv_vector zba:__riscv_zba=1000000 zbb:__riscv_zbb=1000000 zbs:__riscv_zbs=1000000`;

const FLOAT_ABI_NAMES = { hard: "double", single: "single", softfp: "soft", soft: "soft" };

function riscv(target: Target): MacroTable {
  return merged(
    `__riscv __riscv_arch_test __riscv_cmodel_medlow __riscv_i=2001000 __riscv_misaligned_avoid
    __riscv_v_intrinsic=1000000 __riscv_xlen=${target.pointerBits} __riscv_float_abi_${FLOAT_ABI_NAMES[target.floatAbi]}`,
    byFeature(target, RISCV_FEATURES),
    target.hasFeature("c") && target.hasFeature("d") && "__riscv_zcd=1000000",
  );
}

function powerpc(target: Target): MacroTable {
  return merged(
    `_ARCH_PPC _ARCH_PPC64 _ARCH_PPCGR _ARCH_PPCSQ _ARCH_PWR4 _ARCH_PWR5 _ARCH_PWR5X _ARCH_PWR6 _ARCH_PWR7 _ARCH_PWR8
    _CALL_ELF=2 _CALL_LINUX _LITTLE_ENDIAN __HAVE_BSWAP__ __NATURAL_ALIGNMENT__ __POWERPC__ __PPC64__ __PPC__ __RSQRTEF__
    __RSQRTE__ __STRUCT_PARM_ALIGN__=16 __powerpc64__ __powerpc__ __ppc__ __REGISTER_PREFIX__=
    __GCC_CONSTRUCTIVE_SIZE=128 __GCC_DESTRUCTIVE_SIZE=128`,
    byFeature(
      target,
      `altivec:__ALTIVEC__,__VEC__=10206 vsx:__VSX__ crypto:__CRYPTO__ htm:__HTM__ power8-vector:__POWER8_VECTOR__
      power9-vector:__POWER9_VECTOR__ isa-v30-instructions:_ARCH_PWR9 isa-v31-instructions:_ARCH_PWR10 float128:__FLOAT128__`,
    ),
    target.floatAbi === "soft" && "_SOFT_FLOAT _SOFT_DOUBLE __NO_FPRS__",
    target.dataModel.longDoubleSize === 16 && "__LONGDOUBLE128 __LONG_DOUBLE_128__ __LONG_DOUBLE_IBM128__",
  );
}

function systemz(target: Target): MacroTable {
  const levels = `transactional-execution:__ARCH__=10,__HTM__ vector:__ARCH__=11,__VX__ vector-enhancements-1:__ARCH__=12
    vector-enhancements-2:__ARCH__=13 nnp-assist:__ARCH__=14`;
  return merged(
    `__s390__ __s390x__ __zarch__ __ARCH__=9 __LONG_DOUBLE_128__ __GCC_ASM_FLAG_OUTPUTS__ __GCC_CONSTRUCTIVE_SIZE=256
    __GCC_DESTRUCTIVE_SIZE=256`,
    byFeature(target, levels),
  );
}

const WASM_FEATURES = `atomics bulk-memory bulk-memory-opt exception-handling extended-const multimemory multivalue
  mutable-globals nontrapping-fptoint reference-types relaxed-simd sign-ext simd128 tail-call`;

function wasm(target: Target): MacroTable {
  const bits = target.pointerBits;
  const features = WASM_FEATURES.split(/\s+/).filter((feature) => target.hasFeature(feature));
  return merged(
    `__wasm __wasm__ __wasm${bits} __wasm${bits}__ __FLOAT128__ __NO_MATH_ERRNO__ __SIG_ATOMIC_WIDTH__=${bits}`,
    { __SIG_ATOMIC_MAX__: `${2n ** BigInt(bits - 1) - 1n}L` },
    ...features.map((feature) => `__wasm_${feature.replaceAll("-", "_")}__`),
  );
}

function loongarch(target: Target): MacroTable {
  const floatAbi = target.floatAbi === "soft" ? "__loongarch_soft_float" : "__loongarch_hard_float";
  return merged(
    `__loongarch64 __loongarch__ __loongarch_arch="la64v1.0" __loongarch_grlen=64 __loongarch_lp64 __loongarch_frlen=0
    __loongarch_tune="loongarch64" __loongarch_${FLOAT_ABI_NAMES[target.floatAbi]}_float ${floatAbi}`,
    byFeature(
      target,
      `f:__loongarch_frlen=32 d:__loongarch_frlen=64 lsx:__loongarch_sx,__loongarch_simd_width=128
      lasx:__loongarch_asx,__loongarch_simd_width=256`,
    ),
  );
}

const BPF = `__BPF__ __bpf__ __BPF_CPU_VERSION__=3 __BPF_FEATURE_ADDR_SPACE_CAST __BPF_FEATURE_ALU32 __BPF_FEATURE_JMP32
  __BPF_FEATURE_ATOMIC_MEM_ORDERING __BPF_FEATURE_JMP_EXT __BPF_FEATURE_MAY_GOTO __GCC_CONSTRUCTIVE_SIZE=32
  __GCC_DESTRUCTIVE_SIZE=32`;

const PROCESSORS: Record<ProcessorFamily, (target: Target) => MacroTable> = {
  x86,
  aarch64,
  arm,
  riscv,
  powerpc,
  systemz,
  wasm,
  loongarch,
  bpf: () => merged(BPF),
  nvptx: () => merged("__NVPTX__ __PTX__ __NO_MATH_ERRNO__"),
};

/** The widest atomic access, in bytes, that never takes a lock. */
function lockFreeSize(target: Target): number {
  if (target.family === "riscv") return target.hasFeature("a") ? target.pointerBits / 8 : 0;
  if (target.arch === "thumbv6m") return 0;
  return target.family === "arm" && target.arch !== "armv7" ? 4 : 8;
}

/** Which atomic operations need no lock. The macros of GCC's names exist only where Clang poses as GCC. */
function atomicMacros(target: Target): MacroTable {
  const { longSize, pointerSize, dialect } = target.dataModel;
  const widest = lockFreeSize(target);
  const sizes = { BOOL: 1, CHAR: 1, CHAR16_T: 2, SHORT: 2, CHAR32_T: 4, WCHAR_T: 4, INT: 4, LLONG: 8 };
  const macros: MacroTable = {};
  for (const [name, size] of Object.entries({ ...sizes, LONG: longSize, POINTER: pointerSize })) {
    for (const compiler of dialect === "msvc" && target.os === "windows" ? ["CLANG"] : ["CLANG", "GCC"]) {
      macros[`__${compiler}_ATOMIC_${name}_LOCK_FREE`] = size <= widest ? 2 : 1;
    }
  }
  const swaps = target.family === "bpf" || target.family === "nvptx" ? [] : [1, 2, 4, 8];
  for (const size of swaps) if (size <= widest) macros[`__GCC_HAVE_SYNC_COMPARE_AND_SWAP_${size}`] = 1;
  return macros;
}

export function processorMacros(target: Target): MacroTable {
  return merged(
    "__GCC_CONSTRUCTIVE_SIZE=64 __GCC_DESTRUCTIVE_SIZE=64",
    target.bigEndian
      ? "__BIG_ENDIAN__ __BYTE_ORDER__=__ORDER_BIG_ENDIAN__"
      : "__LITTLE_ENDIAN__ __BYTE_ORDER__=__ORDER_LITTLE_ENDIAN__",
    atomicMacros(target),
    target.family && PROCESSORS[target.family](target),
  );
}
