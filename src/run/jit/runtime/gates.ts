// The code between a typed C call and a frame of the mailbox.
import type { Target } from "../../../target/target.ts";
import type { RawSignature, Scalar } from "../machine.ts";
import { FRAME_SIZE, SLOT_SIZE } from "./mailbox.ts";

/** The one symbol that each of these modules defines. */
export const ENTRY = "irsmith.entry";

/**
 * A stub is the address that C code knows a callback by. It puts the address of its cell in a register, and jumps to
 * what the cell holds. `cell` is the assembler's name for that address.
 */
interface StubCode {
  readonly size: number;
  readonly lines: readonly string[];
  /** The register, if it is not the one for a `nest` parameter. Not every convention or version of LLVM has that. */
  readonly register?: string;
}

const STUBS: Partial<Record<string, StubCode>> = {
  x86_64: { size: 16, lines: ["movabsq $$cell, %r10", "jmpq *(%r10)"] },
  i686: { size: 8, lines: ["movl $$cell, %ecx", "jmpl *(%ecx)"] },
  aarch64: { size: 32, lines: ["ldr x17, #16", "ldr x16, [x17]", "br x16", "nop", ".quad cell"], register: "x17" },
  armv7: { size: 16, lines: ["ldr r12, [pc]", "ldr pc, [r12]", ".long cell"], register: "r12" },
  riscv64: {
    size: 32,
    lines: [".option norvc", "auipc t2, 0", "ld t2, 16(t2)", "ld t1, 0(t2)", "jr t1", ".quad cell"],
    register: "x7",
  },
};

export const stubCodeOf = (target: Target): StubCode | undefined => STUBS[target.arch];

/** `count` stubs in a row, whose cells are the 8-byte slots from the address `cells` on. */
export function stubsIR({ size, lines }: StubCode, cells: bigint, count: number): string {
  const cell = "irsmith_cell";
  const stub = lines.map((line) => line.replace("cell", cell));
  const code = [
    `.set ${cell}, ${cells}`,
    `.rept ${count}`,
    ...stub,
    `.balign ${size}`,
    `.set ${cell}, ${cell} + 8`,
    ".endr",
  ];
  return `
define void @${ENTRY}() naked nounwind align ${size} {
  call void asm sideeffect "${code.join("\\0A")}", ""()
  unreachable
}`;
}

const bitsOf = (scalar: Scalar) => Number(/\d+/.exec(scalar)?.[0]);

function typeOf(scalar: Scalar | "void"): string {
  return scalar === "pointer" ? "ptr" : scalar.replace(/^u?int/, "i");
}

/** RISC-V extends even an unsigned 32-bit value by its sign. Elsewhere that does nothing. */
function extensionOf(scalar: Scalar | "void"): string {
  if (!scalar.includes("int") || scalar === "pointer" || bitsOf(scalar as Scalar) === 64) return "";
  return scalar.startsWith("u") && bitsOf(scalar as Scalar) < 32 ? "zeroext" : "signext";
}

const paramsOf = ({ params }: RawSignature) =>
  params.map((scalar, index) => `${typeOf(scalar)} ${extensionOf(scalar)} %argument${index}`);
const slotOf = (index: number) => `%slot${index} = getelementptr i8, ptr %frame, i32 ${(index + 1) * SLOT_SIZE}`;

/** The function that the stubs of one signature jump to. It hands its arguments to the mailbox. */
export function gateIR({ register }: StubCode, signature: RawSignature): string {
  const returns = typeOf(signature.returns);
  const params = [...paramsOf(signature), ...(register ? [] : ["ptr nest %cell"])];
  const stores = signature.params.map(
    (scalar, index) => `${slotOf(index)}\n  store ${typeOf(scalar)} %argument${index}, ptr %slot${index}`,
  );
  return `
declare void @irsmith.callback(ptr, ptr)

define ${extensionOf(signature.returns)} ${returns} @${ENTRY}(${params.join(", ")}) nounwind {
  ${register ? `%cell = call ptr asm sideeffect "", "={${register}}"()` : ""}
  %frame = alloca [${FRAME_SIZE} x i8], align ${SLOT_SIZE}
  ${stores.join("\n  ")}
  call void @irsmith.callback(ptr %cell, ptr %frame)
  ${returns === "void" ? "ret void" : `%result = load ${returns}, ptr %frame\n  ret ${returns} %result`}
}`;
}

/** The function at which the thread of an asynchronous call starts. The result's slot first holds what to call. */
export function threadEntryIR(signature: RawSignature): string {
  const returns = typeOf(signature.returns);
  const loads = signature.params.map(
    (scalar, index) => `${slotOf(index)}\n  %argument${index} = load ${typeOf(scalar)}, ptr %slot${index}`,
  );
  const call = `call ${returns} %function(${paramsOf(signature).join(", ")})`;
  return `
declare void @irsmith.finish()

define ptr @${ENTRY}(ptr %frame) nounwind {
  %function = load ptr, ptr %frame
  ${loads.join("\n  ")}
  ${returns === "void" ? call : `%result = ${call}\n  store ${returns} %result, ptr %frame`}
  call void @irsmith.finish()
  ret ptr null
}`;
}
