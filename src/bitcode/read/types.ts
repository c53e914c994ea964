import { arrayType, functionType, namedStruct, structType, targetType, vectorType } from "../../ir/compound-types.ts";
import {
  floatTypes,
  i64,
  intType,
  labelType,
  metadataType,
  pointerType,
  type Type,
  tokenType,
  voidType,
  x86_amx,
} from "../../ir/types.ts";
import { PLAIN_TYPE, TYPE } from "../codes.ts";
import { NestingGauge, type ReadContext } from "./context.ts";
import { END_OF_BLOCK } from "./record-reader.ts";

const MAX_TYPE_PARTS = 2 ** 22;

function plainType(code: number): Type | undefined {
  const types = [voidType, labelType, metadataType, tokenType, x86_amx, ...Object.values(floatTypes)];
  return types.find((type) => PLAIN_TYPE[type.kind === "float" ? type.format : type.kind] === code);
}

/** Reads the table of types. */
export function readTypes(context: ReadContext): void {
  const { input, types, module } = context;
  const gauge = new NestingGauge<Type>("type", MAX_TYPE_PARTS);
  let name = "";
  input.enterBlock();
  for (let code = input.readRecord(); code !== END_OF_BLOCK; code = input.readRecord()) {
    if (code === TYPE.name) name = input.nextText();
    if (code === TYPE.name || code === TYPE.count) continue;
    const type = readType(context, code, name);
    const isNamed = type.kind === "struct" && type.name !== undefined;
    if (isNamed) module.structTypes.push(type);
    gauge.check(input, type, type.parts, isNamed);
    if (code === TYPE.namedStruct || code === TYPE.opaque || code === TYPE.target) name = "";
    types.push(type);
  }
}

function readType(context: ReadContext, code: number, name: string): Type {
  const { input } = context;
  const nextTypes = (count = input.left): Type[] => {
    if (count >>> 0 > input.left) input.fail("a record has too few operands");
    return Array.from({ length: count }, () => context.nextType());
  };
  switch (code) {
    case TYPE.integer:
      return intType(input.next());
    case TYPE.pointer:
      return pointerType(input.next());
    case TYPE.typedPointer:
      input.next();
      return pointerType(input.optional());
    case TYPE.x86_mmx:
      return vectorType(i64, 1);
    case TYPE.array: {
      const length = input.nextInteger();
      return arrayType(context.nextType(), length);
    }
    case TYPE.vector: {
      const length = Number(input.nextInteger());
      return vectorType(context.nextType(), length, { scalable: input.optional() !== 0 });
    }
    case TYPE.opaque:
      return namedStruct(name);
    case TYPE.struct:
    case TYPE.namedStruct: {
      const options = { packed: input.next() !== 0 };
      return code === TYPE.struct ? structType(nextTypes(), options) : namedStruct(name, nextTypes(), options);
    }
    case TYPE.function: {
      const options = { variadic: input.next() !== 0 };
      return functionType(context.nextType(), nextTypes(), options);
    }
    case TYPE.target: {
      const types = nextTypes(input.next());
      return targetType(
        name,
        types,
        Array.from({ length: input.left }, () => input.next() >>> 0),
      );
    }
    case TYPE.byte:
      return input.fail(`b${input.next()} is a byte type of LLVM 23, which irsmith does not support`);
    default:
      return plainType(code) ?? input.fail(`type record ${code} is unknown`);
  }
}
