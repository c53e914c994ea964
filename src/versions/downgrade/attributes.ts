import { MEMORY_SHIFTS, OTHER_MEMORY_SHIFT } from "../../ir/attribute-codecs.ts";
import { type Attribute, AttributeList, AttributeSet } from "../../ir/attributes.ts";
import { attributeSince, UNIFORM_WORK_GROUP } from "../../ir/since.ts";
import type { Type } from "../../ir/types.ts";
import { FRAME_POINTERS, SINCE } from "../../ir/versions.ts";
import { olderCpu, olderFeatures } from "../../target/history.ts";
import { asStrings } from "../string-attributes.ts";
import type { Downgrade } from "./context.ts";

const CAPTURES_NOTHING = 0;

/** Gives the attributes that an older LLVM has in place of newer ones. Many calls share theirs, so it remembers. */
export class OlderAttributes {
  private readonly context: Downgrade;
  private readonly sets = new Map<AttributeSet, AttributeSet>();
  private readonly lists = new Map<AttributeList, AttributeList>();

  constructor(context: Downgrade) {
    this.context = context;
  }

  /** `types` are those of the result and the parameters. */
  list(list: AttributeList, types: readonly Type[]): AttributeList {
    if (list.isEmpty) return list;
    let older = this.lists.get(list);
    if (older === undefined) {
      const params = list.params.map((set) => this.set(set));
      older = new AttributeList(this.set(list.function), this.set(list.result), params);
      this.lists.set(list, older);
    }
    const losesClasses = this.context.lacks(SINCE.floatStructHints) && types.some(({ kind }) => kind === "struct");
    return losesClasses ? older.without("nofpclass") : older;
  }

  set(set: AttributeSet): AttributeSet {
    let older = this.sets.get(set);
    if (older === undefined) {
      older = AttributeSet.of(set.entries.flatMap((entry) => this.attribute(entry) ?? []));
      this.sets.set(set, older);
    }
    return older;
  }

  private attribute(attribute: Attribute): Attribute | Attribute[] | undefined {
    const { context } = this;
    const { name, info, value } = attribute;
    if (info === undefined) return { name, info, value: this.text(name, value as string) };
    if (name === "memory") return { name, info, value: this.memory(Number(value)) };
    const since = attributeSince(attribute);
    if (!context.lacks(since)) return attribute;
    if (name === "captures" && Number(value) === CAPTURES_NOTHING) {
      return { name: "nocapture", info: { ...info, name: "nocapture", form: "flag" }, value: true };
    }
    const strings = asStrings(attribute);
    if (strings === undefined && !info.hint) context.require(since, `the attribute ${name}`);
    return strings;
  }

  private text(name: string, value: string): string {
    const { context } = this;
    if (name === "target-features") return olderFeatures(context.triple, value, context.llvm);
    if (name === "target-cpu") return olderCpu(value, context.llvm);
    if (name === UNIFORM_WORK_GROUP && value === "" && context.lacks(SINCE.bareUniformWorkGroup)) return "true";
    const choice = name === "frame-pointer" ? FRAME_POINTERS.find((each) => each.name === value) : undefined;
    return choice !== undefined && context.lacks(choice.since) ? choice.older.name : value;
  }

  /** Each newer location was part of an older one, which takes over its accesses. */
  private memory(effects: number): number {
    const { errnomem, inaccessiblemem, target_mem0, target_mem1 } = MEMORY_SHIFTS;
    const merges: (readonly [from: number, into: number])[] = [];
    if (this.context.lacks(SINCE.errnoMemory)) merges.push([errnomem, OTHER_MEMORY_SHIFT]);
    if (this.context.lacks(SINCE.targetMemory))
      merges.push([target_mem0, inaccessiblemem], [target_mem1, inaccessiblemem]);
    let merged = effects;
    for (const [from, into] of merges) merged |= ((effects >> from) & 3) << into;
    // A location that has the default access is not printed.
    const other = (merged >> OTHER_MEMORY_SHIFT) & 3;
    for (const [from] of merges) merged = (merged & ~(3 << from)) | (other << from);
    return merged;
  }

  /** The module flags that give defaults for attributes. */
  downgradeModuleFlags(): void {
    const { context } = this;
    const choice = FRAME_POINTERS.find(({ code }) => code === context.module.getFlag("frame-pointer"));
    if (choice !== undefined && context.lacks(choice.since))
      context.module.setFlag("frame-pointer", choice.older.code, "max");
  }
}
