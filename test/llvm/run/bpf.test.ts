import { parseModule } from "irsmith";
import { build } from "irsmith/run";
import { expect, test } from "vitest";

test("a BPF module is compiled for the CPU that its functions name", async () => {
  const module = parseModule(`target triple = "bpfel"
    define i32 @f(ptr %p) "target-cpu"="v4" {
      %value = load atomic i32, ptr %p acquire, align 4
      ret i32 %value
    }`);
  expect(new TextDecoder().decode(await build(module, { emit: "asm" }))).toContain("load_acquire");
});
