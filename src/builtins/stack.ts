// Stack space, and the addresses of frames.
import { c } from "../c/constructors.ts";
import { i8, i32, type PointerType } from "../ir/types.ts";
import { Constant, type Value } from "../ir/value.ts";
import type { BuiltinConstant, BuiltinOperand, Site } from "./site.ts";
import { row, rowsFor } from "./table.ts";

type Pointer = Value<PointerType>;

const MOST_LEVELS = 0xffff;
const NO_FRAMES = "which has no addressable frames";
const FRAMELESS = { bpf: NO_FRAMES, nvptx: NO_FRAMES, spir64: NO_FRAMES, spirv64: NO_FRAMES };

function allocate(site: Site, size: BuiltinOperand, align: number): Pointer {
  const { b } = site;
  const count = site.scalar(size, "the size", c.size_t);
  const isFixed = count instanceof Constant && b.block === b.function.entry;
  if (site.target.family === "bpf" && !isFixed) {
    site.unsupported("BPF's stack cannot grow, so the size must be a constant and the call in the entry block");
  }
  // From sm_87 on, the oldest PTX that the CPU takes is new enough.
  const canGrow = () => site.ptxLevel("sm_") >= (site.ptxLevel("ptx") >= 73 ? 52 : 87);
  if (site.target.family === "nvptx" && !isFixed && !canGrow()) {
    site.unsupported('a stack that grows needs the CPU "sm_52" or later, and the feature "+ptx73" or later');
  }
  return b.alloca(i8, { count, align, dynamic: true });
}

function checkWalkable(site: Site, level: number): void {
  const { family, name } = site.target;
  if (level === 0) return;
  if (family === "wasm") site.unsupported(`${name} cannot see its callers' frames, so the level must be 0`);
  if (family === "loongarch" && site.name.includes("return")) site.unsupported(`on ${name} the level must be 0`);
  if (family === "systemz" && !site.hasFeature("backchain")) {
    site.unsupported('a level above 0 needs the CPU feature "+backchain", in every function on the stack');
  }
}

export const STACK = {
  alloca: row({
    params: ["size"],
    does: "Fresh stack space, aligned for any type, that lasts until the function returns.",
    emit: (site, size: BuiltinOperand) => allocate(site, size, site.target.dataModel.biggestAlign),
  }),
  alloca_with_align: row({
    params: ["size", "alignBits"],
    does: "The same, with an alignment in bits.",
    emit: (site, size: BuiltinOperand, alignBits: BuiltinConstant) =>
      allocate(site, size, site.powerOfTwo(alignBits, "the alignment in bits", 8, 2 ** 30) / 8),
  }),
  ...rowsFor(
    ["", "_address"],
    { frame: FRAMELESS, return: { ...FRAMELESS, wasm: "whose call stack is hidden" } },
    (except, kind) =>
      row({
        except,
        params: ["level"],
        does: `The ${kind} address of this function (level 0) or of a caller.`,
        emit(site, input: BuiltinConstant): Pointer {
          const level = site.constant(input, "the level", 0, MOST_LEVELS);
          checkWalkable(site, level);
          return site.b.intrinsic(`${kind}address`, [i32.const(level)]);
        },
      }),
  ),
};
