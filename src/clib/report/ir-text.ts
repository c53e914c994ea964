// Spells a prototype's parameters and result for a report.
import { literalType } from "../../abi/literal-types.ts";
import type { AbiAttributes, IrSlot, Prototype } from "../../abi/prototype.ts";
import { spellName } from "../../ir/spelling.ts";
import type { Type } from "../../ir/types.ts";
import type { Target } from "../../target/target.ts";

export class SlotSpeller {
  private readonly spell: (type: Type) => string;

  /** Without `structNames`, a struct is spelled out, so that the text can be pasted into any module. */
  constructor(target: Target, structNames: boolean) {
    this.spell = structNames ? String : (type) => String(literalType(type, target));
  }

  slot({ type, attributes }: IrSlot): string {
    return [this.spell(type), ...this.attributes(attributes)].join(" ");
  }

  /** What would follow `declare`. */
  signature(symbol: string, { type, callingConvention, result, params }: Prototype): string {
    const list = [...params.map((param) => this.slot(param)), ...(type.variadic ? ["..."] : [])];
    const convention = callingConvention === "ccc" ? [] : [callingConvention];
    const before = [...convention, ...this.attributes(result.attributes), this.spell(result.type)];
    return `${before.join(" ")} @${spellName(symbol)}(${list.join(", ")})`;
  }

  private attributes(attributes: AbiAttributes): string[] {
    return Object.entries(attributes).map(([name, value]) => {
      if (value === true) return name;
      if (name === "align") return `align ${value}`;
      return `${name}(${typeof value === "number" ? value : this.spell(value)})`;
    });
  }
}
