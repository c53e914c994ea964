import {
  type Attribute,
  type AttributeList,
  type AttributeSet,
  type IntegerRange,
  spellAttribute,
} from "../../ir/attributes.ts";
import type { Type } from "../../ir/types.ts";
import { SINCE } from "../../ir/versions.ts";
import { ATTRIBUTE_FORM, BLOCK, FUNCTION_PLACE, MEMORY_VERSIONS, RECORD } from "../codes.ts";
import { IdTable } from "./id-table.ts";
import type { RecordWriter } from "./record-writer.ts";
import type { TypeTable } from "./types.ts";

/** Numbers lists of attributes as they are met. A list is made of groups, each a set in one place. */
export class AttributeTable {
  private readonly types: TypeTable;
  private readonly llvm: number;
  private readonly listIds = new Map<AttributeList, number>();
  private readonly setIds = new Map<AttributeSet, number>();
  // Equal sets and lists need not be the same object, so these number their contents.
  private readonly setKeys = new IdTable<string>();
  private readonly groupKeys = new IdTable<string>();
  private readonly listKeys = new IdTable<string>();
  private readonly groups: { place: number; set: AttributeSet }[] = [];
  private readonly lists: number[][] = [];

  constructor(types: TypeTable, llvm: number) {
    this.types = types;
    this.llvm = llvm;
  }

  /** The list's number, from 1; or 0 for the empty one. */
  id(list: AttributeList): number {
    let id = this.listIds.get(list);
    if (id === undefined) {
      id = list.isEmpty ? 0 : this.add(list);
      this.listIds.set(list, id);
    }
    return id;
  }

  private add(list: AttributeList): number {
    const groups = [list.function, list.result, ...list.params].flatMap((set, index) =>
      set.isEmpty ? [] : this.groupId(index === 0 ? FUNCTION_PLACE : index - 1, set),
    );
    const index = this.listKeys.id(groups.join());
    this.lists[index] = groups;
    return index + 1;
  }

  private groupId(place: number, set: AttributeSet): number {
    let setId = this.setIds.get(set);
    if (setId === undefined) {
      const spellType = (type: Type): string => String(this.types.id(type));
      setId = this.setKeys.id(set.entries.map((entry) => spellAttribute(entry, spellType, false)).join(" "));
      this.setIds.set(set, setId);
    }
    const index = this.groupKeys.id(`${place} ${setId}`);
    this.groups[index] ??= { place, set };
    return index + 1;
  }

  write(out: RecordWriter): void {
    if (this.lists.length === 0) return;
    out.enterBlock(BLOCK.attributeGroups, 2);
    for (const [index, { place, set }] of this.groups.entries()) {
      out.push(index + 1);
      out.push(place);
      for (const attribute of set.entries) this.pushAttribute(out, attribute);
      out.emit(RECORD.attributeGroup);
    }
    out.exitBlock();
    out.enterBlock(BLOCK.attributeLists, 2);
    for (const groups of this.lists) {
      for (const group of groups) out.push(group);
      out.emit(RECORD.attributeList);
    }
    out.exitBlock();
  }

  private pushAttribute(out: RecordWriter, { name, info, value }: Attribute): void {
    if (info === undefined) {
      out.push(value === "" ? ATTRIBUTE_FORM.key : ATTRIBUTE_FORM.keyAndValue);
      out.pushText(value === "" ? `${name}\0` : `${name}\0${value}\0`);
      return;
    }
    if (name === "dead_on_return" && this.llvm < SINCE.sizedDeadOnReturn) {
      out.push(ATTRIBUTE_FORM.flag);
      out.push(info.code);
      return;
    }
    const memoryVersion = MEMORY_VERSIONS[this.llvm < SINCE.separateTargetMemory ? "errno" : "separateTargetMemory"];
    out.push(ATTRIBUTE_FORM[info.form === "packed" ? "integer" : info.form]);
    out.push(info.code);
    if (name === "memory") out.pushHalves(Number(value), memoryVersion);
    else if (info.form === "integer" || info.form === "packed") out.pushInteger(value as number | bigint);
    else if (info.form === "type") out.push(this.types.id(value as Type));
    else if (info.form !== "flag") {
      const ranges = [value as IntegerRange | readonly IntegerRange[]].flat();
      if (info.form === "ranges") out.push(ranges.length);
      out.push(ranges[0]?.type.bits ?? 64);
      for (const range of ranges) out.pushRange(range);
    }
  }
}
