import { arrayType, functionType, namedStruct, structType, targetType } from "../ir/compound-types.ts";
import type { StructType, Type } from "../ir/types.ts";

/** A struct's name without the suffix that made it unique. */
function stemOf({ name = "" }: StructType): string {
  return name.replace(/\.\d+$/, "");
}

function shapeOf(fields: readonly Type[], packed: boolean): string {
  return `${packed} ${fields.map((field) => field.id)}`;
}

/** Finds the destination's struct for each of the source's: one with the same fields, by preference its namesake. */
export class TypeMap {
  private readonly mapped = new Map<Type, Type>();
  private readonly byName = new Map<string, StructType>();
  private readonly byShape = new Map<string, StructType>();

  /** Makes one of the destination's structs a candidate. */
  offer(struct: StructType): void {
    this.mapped.set(struct, struct);
    if (struct.name && !this.byName.has(struct.name)) this.byName.set(struct.name, struct);
    const shape = shapeOf(struct.fields, struct.packed);
    if (!struct.opaque && !this.byShape.has(shape)) this.byShape.set(shape, struct);
  }

  map(root: Type): Type {
    if (!root.mentionsNamedStruct) return root;
    const { mapped } = this;
    // Structs can nest through thousands of definitions, so this keeps its own stack.
    for (const pending = [root]; !mapped.has(root); ) {
      const type = pending[pending.length - 1];
      const missing = mapped.has(type)
        ? []
        : type.parts.filter((part) => part.mentionsNamedStruct && !mapped.has(part));
      for (const part of missing) pending.push(part);
      if (missing.length > 0) continue;
      if (!mapped.has(type))
        mapped.set(
          type,
          this.rebuild(
            type,
            type.parts.map((part) => mapped.get(part) ?? part),
          ),
        );
      pending.pop();
    }
    return mapped.get(root) as Type;
  }

  private rebuild(type: Type, parts: readonly Type[]): Type {
    switch (type.kind) {
      case "array":
        return arrayType(parts[0], type.exactLength);
      case "function":
        return functionType(parts[0], parts.slice(1), { variadic: type.variadic });
      case "target":
        return targetType(type.name, parts, type.integers);
      case "struct":
        return type.name === undefined
          ? structType(parts, { packed: type.packed })
          : this.match(type, type.name, parts);
      default:
        return type;
    }
  }

  private match(struct: StructType, name: string, fields: readonly Type[]): StructType {
    const { packed } = struct;
    const namesake = this.byName.get(name) ?? this.byName.get(stemOf(struct));
    if (struct.opaque) return namesake?.opaque ? namesake : struct;
    const shape = shapeOf(fields, packed);
    if (namesake !== undefined && !namesake.opaque && shapeOf(namesake.fields, namesake.packed) === shape)
      return namesake;
    const isUnchanged = fields.every((field, index) => field === struct.fields[index]);
    return this.byShape.get(shape) ?? (isUnchanged ? struct : namedStruct(name, fields, { packed }));
  }
}
