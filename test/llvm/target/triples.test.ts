import { expect, test } from "vitest";
import { architectures } from "../../../src/target/architectures.ts";
import { getTarget } from "../../../src/target/target.ts";
import { llvmTool } from "../../support/llvm-tools.ts";
import { tool } from "../../support/tools.ts";

/** Every architecture alone, and each system that changes a layout. */
const TRIPLES = [
  ...Object.keys(architectures()).filter((name) => name !== "spir64"),
  ...["x86_64-linux-gnux32", "x86_64-pc-windows-elf", "x86_64-apple-ios17-simulator", "x86_64-unknown-netbsd10.0"],
  ...["i386-apple-darwin", "i386-elfiamcu", "i686-pc-cygwin", "i686-unknown-uefi", "i686-pc-windows-itanium"],
  ...["arm64_32-apple-watchos", "aarch64-linux-gnu_ilp32", "aarch64-uefi", "arm64e-apple-ios", "arm64-apple-tvos"],
  ...["armv7-apple-ios", "armv7k-apple-watchos", "thumbv7m-apple-none-macho", "thumbv7-windows-msvc", "arm-netbsd"],
  ...["arm-netbsd-eabi", "armebv7r-none-eabi", "thumbv8m.main-none-eabihf", "armv5te-linux-gnueabi"],
  ...["powerpc-ibm-aix7.2", "powerpc64-ibm-aix", "powerpc64-linux-gnu", "powerpc64-linux-musl", "powerpc64-scei-lv2"],
  ...["powerpc64-freebsd12", "powerpc64-freebsd14", "powerpc64-openbsd", "powerpc64le-freebsd"],
  ...["mips64el-linux-gnuabin32", "mips64-linux-gnuabi64", "mipsisa32r6el-linux-gnu", "mipsel-sony-psp"],
  ...["riscv32-apple-none-macho", "s390x-ibm-zos", "wasm64-emscripten", "sparcv9-sun-solaris", "xtensa-esp32-elf"],
  ...["amdgcn-amd-amdhsa", "spirv64-amd-amdhsa", "spirv64-intel", "spirv1.6-vulkan1.3", "nvptx-nvidia-cuda"],
];

test.each(TRIPLES)("%s has LLVM's data layout", (triple) => {
  const target = getTarget(triple);
  for (const spelling of new Set([triple, target.triple])) {
    const { stdout } = tool(llvmTool("opt"), [`-mtriple=${spelling}`, "-S"], { input: "" });
    expect(stdout).toContain(`target datalayout = "${target.dataLayout}"`);
  }
});
