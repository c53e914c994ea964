import { arrayType } from "../ir/compound-types.ts";
import { IRFunction } from "../ir/function.ts";
import { Instruction } from "../ir/instruction.ts";
import { spellName } from "../ir/spelling.ts";
import { i8, type PointerType, ptr } from "../ir/types.ts";
import type { Value, ValueOf } from "../ir/value.ts";
import { BranchBuilder } from "./branches.ts";
import { CORE, type Core } from "./core.ts";

/** For a module with no target, or a back end that cannot make a trampoline, whose trampolines must be folded. */
const ROOM_FOR_ANY = { size: 48, align: 16 };

/** The builder's nested functions. */
export abstract class TrampolineBuilder extends BranchBuilder {
  /**
   * A plain function pointer that calls `nested` with `frame` as its `nest` argument. It is valid until the current
   * function returns, and needs an executable stack unless `foldTrampolines` removes it.
   * @example b.call(b.trampoline(addToTotal, total.address), [x], { type: functionType(voidType, [i32]) });
   */
  trampoline(nested: IRFunction, frame: ValueOf<PointerType>, name?: string): Instruction<PointerType> {
    this.#checkNested(nested, this[CORE].value("trampoline", frame));
    const { size, align } = this.module.target?.trampoline ?? ROOM_FOR_ANY;
    // A frame that is computed in a loop differs in each iteration, and earlier pointers have to keep theirs.
    const dynamic = frame instanceof Instruction && frame.block !== this.function.entry;
    const code = this.alloca(arrayType(i8, size), { align, dynamic, name: "trampoline" });
    this.intrinsic("init.trampoline", [code, nested, frame]);
    return this.intrinsic("adjust.trampoline", [code], name);
  }

  #checkNested(nested: IRFunction, frame: Value): void {
    const core: Core = this[CORE];
    if (!(nested instanceof IRFunction) || nested.module !== this.module)
      core.fail("trampoline", "its first argument must be a function of this module");
    if (!nested.params.some((param) => param.attributes.has("nest"))) {
      const fix = "Mark the frame parameter, as in attributes: { params: [{ nest: true }] }";
      core.fail("trampoline", `@${spellName(nested.name)} has no nest parameter. ${fix}`);
    }
    if (frame.type !== ptr) core.fail("trampoline", `the frame must be a ptr, but is ${frame.type}`);
  }
}
