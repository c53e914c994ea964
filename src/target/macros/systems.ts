// The predefined macros that name an operating system and its tool chain.
import type { Target } from "../target.ts";
import type { OperatingSystem } from "../triple.ts";
import { type MacroTable, merged } from "./table.ts";

const UNIX = "__unix __unix__ unix";
const PIC = "__PIC__=2 __pic__=2";

/** Clang poses as GCC 4.2.1, except where it poses as Microsoft's compiler. */
const GNU = `__GNUC__=4 __GNUC_MINOR__=2 __GNUC_PATCHLEVEL__ __GNUC_STDC_INLINE__ __GXX_ABI_VERSION=1002 __STDC__
  __GCC_ATOMIC_TEST_AND_SET_TRUEVAL`;

function linux(target: Target): MacroTable {
  const [level] = target.osVersion;
  const android = merged(
    "__ANDROID__ __NO_MATH_ERRNO__",
    level > 0 && `__ANDROID_MIN_SDK_VERSION__=${level} __ANDROID_API__=__ANDROID_MIN_SDK_VERSION__`,
  );
  return merged(
    `${GNU} ${UNIX} ${PIC} __PIE__=2 __pie__=2 __linux __linux__ linux`,
    target.platform.libc === "bionic" ? android : "__gnu_linux__",
    target.platform.libc === "musl" && "__NO_MATH_ERRNO__",
    target.family === "x86" && "__FLOAT128__",
  );
}

function freebsd(target: Target): MacroTable {
  const release = target.osVersion[0] || 8;
  return merged(
    `${GNU} ${UNIX} __FreeBSD__=${release} __FreeBSD_cc_version=${release * 100000 + 1} __KPRINTF_ATTRIBUTE__
    __STDC_MB_MIGHT_NEQ_WC__ __NO_MATH_ERRNO__`,
    target.family === "x86" && "__FLOAT128__",
  );
}

const APPLE = `${GNU} ${PIC} __APPLE__ __APPLE_CC__=6000 __MACH__ __BLOCKS__ __DYNAMIC__ __STDC_NO_THREADS__
  __NO_MATH_ERRNO__ __block=__attribute__((__blocks__(byref))) __nonnull=_Nonnull __nullable=_Nullable __strong=
  __null_unspecified=_Null_unspecified __unsafe_unretained= __weak=__attribute__((objc_gc(weak))) TARGET_OS_MAC
  TARGET_IPHONE_SIMULATOR=0 TARGET_OS_DRIVERKIT=0 TARGET_OS_LINUX=0 TARGET_OS_MACCATALYST=0 TARGET_OS_NANO=0
  TARGET_OS_SIMULATOR=0 TARGET_OS_TV=0 TARGET_OS_UEFI=0 TARGET_OS_UIKITFORMAC=0 TARGET_OS_UNIX=0 TARGET_OS_VISION=0
  TARGET_OS_WATCH=0 TARGET_OS_WIN32=0 TARGET_OS_WINDOWS=0`;

const APPLE_ARM64 = `__arm64 __arm64__ __AARCH64_SIMD__ __ARM64_ARCH_8__ __ARM_NEON__ __HAVE_FUNCTION_MULTI_VERSIONING
  __OBJC_BOOL_IS_BOOL __REGISTER_PREFIX__=`;

function apple(target: Target): MacroTable {
  const [major = 0, minor = 0, patch = 0] = target.osVersion;
  const isMac = target.os === "macos";
  // Up to macOS 10.9, each part after the first has one digit.
  const isOld = isMac && major === 10 && minor < 10;
  const version = isOld ? major * 100 + minor * 10 + Math.min(patch, 9) : major * 10000 + minor * 100 + patch;
  const phone = isMac ? 0 : 1;
  return merged(
    APPLE,
    target.family === "aarch64" && APPLE_ARM64,
    (!isOld || minor >= 6 || target.family === "aarch64") && "__SSP__",
    `__ENVIRONMENT_OS_VERSION_MIN_REQUIRED__=${version} TARGET_OS_OSX=${1 - phone} TARGET_OS_EMBEDDED=${phone}
    __ENVIRONMENT_${isMac ? "MAC_OS_X" : "IPHONE_OS"}_VERSION_MIN_REQUIRED__=${version} TARGET_OS_IOS=${phone}
    TARGET_OS_IPHONE=${phone}`,
  );
}

const MSVC = `_CRT_USE_BUILTIN_OFFSETOF _INTEGRAL_MAX_BITS=64 _MSC_BUILD _MSC_EXTENSIONS _MSC_FULL_VER=193300000
  _MSC_VER=1933 _MSVC_CONSTEXPR_ATTRIBUTE _MSVC_EXECUTION_CHARACTER_SET=65001 _M_FP_CONTRACT _M_FP_PRECISE
  __STDC_NO_THREADS__`;

function msvc(target: Target): MacroTable {
  const sse = ["sse", "sse2"].filter((feature) => target.hasFeature(feature)).length;
  const architectures: Partial<Record<Target["arch"], string>> = {
    x86_64: "_M_AMD64=100 _M_X64=100",
    i686: `_M_IX86=600 _M_IX86_FP=${sse}`,
    aarch64: "_M_ARM64 _ISO_VOLATILE",
    arm64ec: "_M_ARM64EC _M_AMD64=100 _M_X64=100 _ISO_VOLATILE",
  };
  return merged(MSVC, architectures[target.arch]);
}

function mingw(target: Target): MacroTable {
  const conventions = ["cdecl", "fastcall", "pascal", "stdcall", "thiscall"];
  return merged(
    `${GNU} WIN32 WINNT __GXX_TYPEINFO_EQUALITY_INLINE=0 __MINGW32__ __MSVCRT__ __WIN32 __WIN32__ __WINNT __WINNT__
    __declspec(a)=__attribute__((a))`,
    ...conventions.map((name) => `_${name}=__attribute__((__${name}__)) __${name}=__attribute__((__${name}__))`),
    target.pointerBits === 64 ? "WIN64 __MINGW64__ __SEH__ __WIN64 __WIN64__" : "_X86_",
  );
}

function windows(target: Target): MacroTable {
  const toolchain = target.platform.toolchain === "mingw" ? mingw : msvc;
  return merged("_WIN32", target.pointerBits === 64 && `_WIN64 ${PIC}`, toolchain(target));
}

const SYSTEMS: Record<OperatingSystem, (target: Target) => MacroTable> = {
  linux,
  freebsd,
  windows,
  macos: apple,
  ios: apple,
  wasi: ({ triple }) => merged(GNU, "__wasi__", /wasip\d/.exec(triple)?.[0].replace(/.+/, "__$&__")),
  emscripten: () => merged(GNU, UNIX, "__EMSCRIPTEN__"),
  uefi: () => merged(GNU, PIC, "__UEFI__"),
  cuda: () => merged(GNU),
  none: () => merged(GNU),
  other: () => merged(GNU),
};

export function systemMacros(target: Target): MacroTable {
  const { objectFormat, platform } = target;
  return merged(
    { __USER_LABEL_PREFIX__: platform.symbolPrefix, __OBJC_BOOL_IS_BOOL: 0 },
    objectFormat === "elf" && "__ELF__",
    objectFormat !== "coff" && platform.unwindTables !== "none" && "__GCC_HAVE_DWARF2_CFI_ASM",
    SYSTEMS[target.os](target),
  );
}
