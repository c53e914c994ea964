import { StructNames, structsOf } from "../../analysis/named-structs.ts";
import type { IRModule } from "../../ir/module.ts";
import type { StructType, Type } from "../../ir/types.ts";
import { textAbbreviation } from "../abbreviations.ts";
import { BLOCK, PLAIN_TYPE, TYPE } from "../codes.ts";
import type { RecordWriter } from "./record-writer.ts";

const NAME = textAbbreviation(TYPE.name);

/** Numbers types as they are met, each after its parts. */
export class TypeTable {
  private readonly ids = new Map<Type, number>();

  id(type: Type): number {
    return this.ids.get(type) ?? this.add(type);
  }

  private add(root: Type): number {
    // Structs can nest through thousands of definitions, so this keeps its own stack.
    const pending = [root];
    while (pending.length > 0) {
      const depth = pending.length;
      const type = pending[depth - 1];
      if (!this.ids.has(type)) for (const part of type.parts) if (!this.ids.has(part)) pending.push(part);
      if (pending.length > depth) continue;
      if (!this.ids.has(type)) this.ids.set(type, this.ids.size);
      pending.pop();
    }
    return this.ids.size - 1;
  }

  /** Where structs share a name, they get the suffixes that they have in the module's text. */
  private renameStructs(module: IRModule): Map<StructType, string> {
    const names = [...this.ids.keys()].flatMap((type) => (type.kind === "struct" && type.name) || []);
    if (new Set(names).size === names.length) return new Map();
    const unique = new StructNames();
    return new Map(structsOf(module).map((struct) => [struct, struct.name ? unique.claim(struct.name) : ""]));
  }

  write(out: RecordWriter, module: IRModule): void {
    for (const struct of module.structTypes) this.id(struct);
    const structNames = this.renameStructs(module);
    out.enterBlock(BLOCK.types, 3);
    out.define(NAME);
    out.push(this.ids.size);
    out.emit(TYPE.count);
    for (const type of this.ids.keys()) {
      const name = type.kind === "struct" ? (structNames.get(type) ?? type.name) : type.kind === "target" && type.name;
      if (name) {
        out.pushText(name);
        out.emitAs(NAME);
      }
      out.emit(this.pushOperands(out, type));
    }
    out.exitBlock();
  }

  /** Gives the record's code. */
  private pushOperands(out: RecordWriter, type: Type): number {
    const pushWithParts = (first: number | bigint): void => {
      out.pushInteger(first);
      for (const part of type.parts) out.push(this.id(part));
    };
    switch (type.kind) {
      case "integer":
        out.push(type.bits);
        return TYPE.integer;
      case "float":
        return PLAIN_TYPE[type.format];
      case "pointer":
        out.push(type.addressSpace);
        return TYPE.pointer;
      case "array":
        pushWithParts(type.exactLength);
        return TYPE.array;
      case "vector":
        pushWithParts(type.length);
        if (type.scalable) out.push(1);
        return TYPE.vector;
      case "struct":
        pushWithParts(Number(type.packed));
        return type.name === undefined ? TYPE.struct : type.opaque ? TYPE.opaque : TYPE.namedStruct;
      case "function":
        pushWithParts(Number(type.variadic));
        return TYPE.function;
      case "target":
        pushWithParts(type.types.length);
        for (const integer of type.integers) out.push(integer);
        return TYPE.target;
      default:
        return PLAIN_TYPE[type.kind];
    }
  }
}
