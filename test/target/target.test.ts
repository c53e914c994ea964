import { describe, expect, test } from "vitest";
import { findTarget, getTarget, targetNames } from "../../src/target/target.ts";

describe("spellings", () => {
  test.each([
    ["x86_64-unknown-linux-gnu", "x86_64-linux-gnu"],
    ["x86_64-pc-linux-gnu", "x86_64-linux-gnu"],
    ["x86_64-conda-linux-gnu", "x86_64-linux-gnu"],
    ["x86_64-unknown-linux5.10.0-gnu2.31.0", "x86_64-linux-gnu"],
    ["armv7a-unknown-linux5.10.0-gnueabihf", "armv7-linux-gnueabihf"],
    ["aarch64-unknown-linux5.10.0-android29", "aarch64-linux-android"],
    ["wasm32-unknown-wasi0.1.0-unknown", "wasm32-wasip1"],
    ["wasm32-unknown-wasi0.1.0-musl", "wasm32-wasip1"],
    ["aarch64-none-linux-gnu", "aarch64-linux-gnu"],
    ["x86_64-alpine-linux-musl", "x86_64-linux-musl"],
    ["aarch64-apple-darwin", "arm64-apple-macosx"],
    ["x86_64-w64-mingw32", "x86_64-w64-windows-gnu"],
    ["x86_64-pc-windows-gnu", "x86_64-w64-windows-gnu"],
    ["i386-linux-gnu", "i686-linux-gnu"],
    ["arm-linux-gnueabihf", "armv7-linux-gnueabihf"],
    ["riscv64gc-unknown-linux-gnu", "riscv64-linux-gnu"],
    ["riscv32imac-unknown-none-elf", "riscv32-unknown-elf"],
    ["s390x-ibm-linux", "s390x-linux-gnu"],
    ["wasm32-wasi", "wasm32-wasip1"],
    ["bpf", "bpfel"],
  ])("%s is %s", (spelling, name) => {
    expect(getTarget(spelling).name).toBe(name);
  });

  test("every name and triple gives the same object", () => {
    for (const name of targetNames) expect(findTarget(getTarget(name).triple)).toBe(getTarget(name));
  });

  test.each(["", "z80-none-elf", "x86_64-pc-linux-gnu-more-parts", "x86_64 -v"])("refuses %j", (spelling) => {
    expect(findTarget(spelling)).toBeUndefined();
    expect(() => getTarget(spelling)).toThrow("LLVM has no back end for it");
  });

  test("a misspelt system is not taken for bare metal", () => {
    expect(() => getTarget("x86_64-linxu-gnu")).toThrow('Did you mean "linux"?');
  });

  test.each([
    ["arm64-apple-macosx12", "arm64-apple-macosx12.0.0"],
    ["arm64-apple-darwin24.1.0", "arm64-apple-macosx15.0.0"],
    ["arm64-apple-darwin25", "arm64-apple-macosx26.0.0"],
    ["arm64-apple-darwin27", "arm64-apple-macosx27.0.0"],
    ["aarch64-linux-android24", "aarch64-unknown-linux-android24"],
  ])("%s keeps its version", (spelling, triple) => {
    expect(getTarget(spelling).triple).toBe(triple);
  });

  test("RISC-V's extensions in a triple become features", () => {
    expect(getTarget("riscv32imc-unknown-none-elf").hasFeature("a")).toBe(false);
    expect(getTarget("riscv64gc-unknown-none-elf").floatAbi).toBe("hard");
  });

  test.each(["mips-linux-gnu", "x86_64-linux-gnux32", "x86_64-unknown-netbsd", "avr"])("%s has no C", (spelling) => {
    const target = getTarget(spelling);
    expect(target.supportsC).toBe(false);
    expect(() => target.dataModel).toThrow(`calling convention of ${target.name}`);
  });
});

describe("options", () => {
  test("features imply others, and turning one off turns off what needs it", () => {
    const wide = getTarget("x86_64-linux-gnu", { features: ["avx512f"] });
    expect(wide.hasFeature("avx")).toBe(true);
    expect(getTarget(wide, { features: ["-avx2"] }).hasFeature("avx512f")).toBe(false);
    expect(getTarget("x86_64-linux-gnu", { cpu: "haswell" }).hasFeature("avx2")).toBe(true);
    expect(getTarget("armv7-linux-gnueabihf").hasFeature("neon")).toBe(false);
  });

  test("the RISC-V float ABI follows the features unless it is given", () => {
    const abi = (options) => getTarget("riscv32-unknown-elf", options).moduleFlags[0].value;
    expect([{}, { features: ["+f"] }, { floatAbi: "hard" }, { features: ["+d"], floatAbi: "soft" }].map(abi)).toEqual([
      "ilp32",
      "ilp32f",
      "ilp32d",
      "ilp32",
    ]);
  });

  test("the triple of a soft-float Arm target reads back", () => {
    const { triple } = getTarget("armv7-linux-gnueabihf", { floatAbi: "softfp" });
    expect(triple).toBe("armv7-unknown-linux-gnueabi");
    expect(getTarget(triple).floatAbi).toBe("soft");
    expect(getTarget(triple, { floatAbi: "hard" }).triple).toBe("armv7-unknown-linux-gnueabihf");
  });

  test.each([
    ["x86_64-linux-gnu", { features: ["+avx512"] }, 'Did you mean "avx512f"'],
    ["x86_64-linux-gnu", { features: "+avx" }, "takes an array"],
    ["x86_64-linux-gnu", { cpu: "apple-m1" }, "not a CPU of"],
    ["x86_64-linux-gnu", { features: ["-sse"] }, 'needs the feature "sse2"'],
    ["x86_64-linux-gnu", { floatAbi: "soft" }, "Use one of: hard"],
    ["x86_64-linux-gnu", { feature: [] }, 'Did you mean "features"'],
    ["riscv64-linux-gnu", { floatAbi: "hard", features: ["-d"] }, 'needs the feature "d"'],
    ["s390x-linux-gnu", { features: ["+soft-float"] }, 'cannot have the feature "soft-float"'],
  ])("%s refuses %j", (name, options, message) => {
    expect(() => getTarget(name, options)).toThrow(message);
  });
});
