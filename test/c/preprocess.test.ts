import { preprocess } from "irsmith/run";
import { afterEach, expect, test, vi } from "vitest";
import { expectToLocateErrors, expectToPreprocess } from "../support/c-preprocess.ts";

afterEach(() => vi.unstubAllEnvs());

test("the WebAssembly build preprocesses files from this machine, for any target", async () => {
  vi.stubEnv("IRSMITH_CLANG", "none");
  await expectToPreprocess("arm64-apple-macosx", "wide");
  await expectToLocateErrors("wasm32-wasip1");
});

test("mistakes are refused before any tool runs", async () => {
  const target = "bpfel";
  await expect(preprocess("", {})).rejects.toThrow("needs a target");
  await expect(preprocess("", { target, defines: "A=1" })).rejects.toThrow("takes an array");
  await expect(preprocess({ path: "absent.h" }, { target })).rejects.toThrow("absent.h: error: cannot read");
});
