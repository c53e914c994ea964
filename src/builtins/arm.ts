// ARM and AArch64: exclusive accesses, CRC32, barriers and hints.
import { c } from "../c/constructors.ts";
import { structType } from "../ir/compound-types.ts";
import { type IntegerType, i32, i64, intType, ptr, type Type, voidType } from "../ir/types.ts";
import type { Value } from "../ir/value.ts";
import {
  type BuiltinObject,
  type Cell,
  type CellUse,
  cellOf,
  describeCell,
  fromUnit,
  isScalar,
  toUnit,
  unitOf,
  valueFor,
} from "./cell.ts";
import type { BuiltinConstant, BuiltinOperand, Site } from "./site.ts";
import { type Availability, named, row, rowsFor, suffixed } from "./table.ts";

type Int = Value<IntegerType>;

/** Every Arm target, with the features that each instruction set needs. */
function onArm(arm: readonly string[], aarch64: readonly string[] = []): Availability {
  return { only: { arm, aarch64 } };
}

const is32Bit = ({ target }: Site) => target.family === "arm";
const registerOf = (site: Site) => (is32Bit(site) ? i32 : i64);

function call<R extends Type>(site: Site, name: string, returns: R, args: Value[] = [], elementType?: Type): Value<R> {
  const params = args.map((argument) => (argument.type === ptr ? { elementtype: elementType } : undefined));
  const attributes = elementType && { params };
  return site.targetIntrinsic(`${is32Bit(site) ? "arm" : "aarch64"}.${name}`, returns, args, attributes);
}

interface Exclusive {
  /** The intrinsics for one register and for a pair. */
  readonly arm: readonly [string, string];
  readonly aarch64: readonly [string, string];
  readonly order?: string;
}

const LOADS = {
  ldrex: { arm: ["ldrex.p0", "ldrexd"], aarch64: ["ldxr.p0", "ldxp"] },
  ldaex: { arm: ["ldaex.p0", "ldaexd"], aarch64: ["ldaxr.p0", "ldaxp"], order: "acquire" },
} as const;
const STORES = {
  strex: { arm: ["strex.p0", "strexd"], aarch64: ["stxr.p0", "stxp"] },
  stlex: { arm: ["stlex.p0", "stlexd"], aarch64: ["stlxr.p0", "stlxp"], order: "release" },
} as const;

function exclusiveCell(site: Site, object: BuiltinObject, use?: CellUse): Cell {
  const cell = cellOf(site, object, "the object", use);
  const sizes = is32Bit(site) ? [1, 2, 4, 8] : [1, 2, 4, 8, 16];
  if (!isScalar(cell) || !sizes.includes(cell.size)) {
    site.fail(
      `the object must be an integer, a float or a pointer of ${sizes.join(", ")} bytes, but is ${describeCell(cell)}`,
    );
  }
  if (cell.address.type !== ptr) site.fail(`the address must be a ptr, but is ${cell.address.type}`);
  if (cell.align < cell.size)
    site.fail(`the object must be aligned to its ${cell.size} bytes, but is aligned to ${cell.align}`);
  if (cell.size === 8 && site.hasFeature("mclass"))
    site.unsupported("M-profile CPUs have no exclusive access to 8 bytes");
  return cell;
}

/** Turns low and high into the order of a pair's registers, and back. The first register has the lower address. */
function inMemoryOrder<T>({ target }: Site, halves: T[]): T[] {
  return target.bigEndian ? halves.reverse() : halves;
}

function loadExclusive(site: Site, exclusive: Exclusive, cell: Cell): Value {
  const { b } = site;
  const [single, pair] = is32Bit(site) ? exclusive.arm : exclusive.aarch64;
  const [register, unit] = [registerOf(site), unitOf(cell)];
  if (unit.bits <= register.bits) return call(site, single, register, [cell.address], unit);
  const both = call(site, pair, structType([register, register]), [cell.address]);
  const [lowIndex, highIndex] = inMemoryOrder(site, [0, 1]);
  const halves = [highIndex, lowIndex].map((index) => b.extractValue(both, index));
  const [high, low] = halves.map((half) => b.zext(half, unit));
  return b.or(b.shl(high, register.bits, { nuw: true }), low);
}

function halvesOf({ b }: Site, value: Value): Value[] {
  const half = intType(value.type.bits / 2);
  return [b.trunc(value, half), b.trunc(b.lshr(value, half.bits), half)];
}

function storeExclusive(site: Site, exclusive: Exclusive, cell: Cell, unit: Value): Int {
  const [single, pair] = is32Bit(site) ? exclusive.arm : exclusive.aarch64;
  const register = registerOf(site);
  if (unit.type.bits > register.bits)
    return call(site, pair, i32, [...inMemoryOrder(site, halvesOf(site, unit)), cell.address]);
  return call(site, single, i32, [site.b.zext(unit, register), cell.address], unit.type);
}

const CRC_DATA = { b: c.uint8_t, h: c.uint16_t, w: c.uint32_t, d: c.uint64_t };

function crc(site: Site, name: string, sum: Value, data: Value): Int {
  const { bits } = data.type;
  if (bits <= 32) return call(site, name + { 8: "b", 16: "h", 32: "w" }[bits as 8], i32, [sum, site.b.zext(data, i32)]);
  if (!is32Bit(site)) return call(site, `${name}x`, i32, [sum, data]);
  const [low, high] = halvesOf(site, data);
  return crc(site, name, crc(site, name, sum, low), high);
}

/** The options of DMB and DSB by their encoding, from the Arm Architecture Reference Manual. */
const BARRIER_OPTIONS = [
  "",
  "oshld",
  "oshst",
  "osh",
  "",
  "nshld",
  "nshst",
  "nsh",
  "",
  "ishld",
  "ishst",
  "ish",
  "",
  "ld",
  "st",
  "sy",
] as const;

/** A barrier's domain and accesses, by its name in assembly or its number from 0 to 15. */
export type ArmBarrier = Exclude<(typeof BARRIER_OPTIONS)[number], ""> | BuiltinConstant;

const HINT_NUMBERS = { nop: 0, yield: 1, wfe: 2, wfi: 3, sev: 4, sevl: 5 };

export const ARM = {
  ...rowsFor(["arm_", ""], LOADS, (exclusive: Exclusive) =>
    row({
      ...onArm(exclusive.order ? ["acquire-release"] : ["v6t2"]),
      params: ["object"],
      does: `An exclusive ${exclusive.order ? "load-acquire" : "load"} of a scalar: up to 8 bytes on ARM, and 16 on AArch64.`,
      emit(site, object: BuiltinObject): Value {
        const cell = exclusiveCell(site, object);
        return fromUnit(site, cell, loadExclusive(site, exclusive, cell));
      },
    }),
  ),
  ...rowsFor(["arm_", ""], STORES, (exclusive: Exclusive) =>
    row({
      ...onArm(exclusive.order ? ["acquire-release"] : ["v6t2"]),
      params: ["value", "object"],
      does: `An exclusive ${exclusive.order ? "store-release" : "store"}. Gives an \`i32\`: 0 if it stored, and 1 if not.`,
      emit(site, value: BuiltinOperand, object: BuiltinObject): Int {
        const cell = exclusiveCell(site, object, { writes: true, like: value });
        return storeExclusive(site, exclusive, cell, toUnit(site, cell, valueFor(site, cell, value, "the value")));
      },
    }),
  ),
  arm_clrex: row({
    ...onArm(["v7clrex"]),
    params: [],
    does: "Gives up an exclusive access.",
    emit(site): void {
      call(site, "clrex", voidType);
    },
  }),
  ...suffixed({ arm_crc32: "CRC32", arm_crc32c: "CRC32C" }, CRC_DATA, (type, polynomial) =>
    row({
      ...onArm(["v8", "crc"], ["crc"]),
      params: ["sum", "data"],
      does: `Adds an \`i8\`, \`i16\`, \`i32\` or \`i64\` to a ${polynomial}.`,
      emit: (site, sum: BuiltinOperand, data: BuiltinOperand): Int =>
        crc(
          site,
          polynomial.toLowerCase(),
          site.scalar(sum, "the sum", c.uint32_t),
          site.scalar(data, "the data", type),
        ),
    }),
  ),
  ...rowsFor(["arm_", ""], named("dmb", "dsb", "isb"), (intrinsic) =>
    row({
      ...onArm(["db"]),
      params: ["option"],
      does: 'A barrier. `option` is 0 to 15, or a name such as `"ish"` or `"sy"`.',
      emit(site, option: ArmBarrier): void {
        call(site, intrinsic, voidType, [i32.const(site.choice(option, "the option", BARRIER_OPTIONS))]);
      },
    }),
  ),
  ...rowsFor(["arm_", ""], HINT_NUMBERS, (hint) =>
    row({
      ...onArm([]),
      params: [],
      does: "The hint instruction of that name.",
      emit(site): void {
        call(site, "hint", voidType, [i32.const(hint)]);
      },
    }),
  ),
  arm_dbg: row({
    only: { arm: ["v7"] },
    params: ["option"],
    does: "A hint to the debug system, from 0 to 15.",
    emit(site, option: BuiltinConstant): void {
      call(site, "dbg", voidType, [i32.const(site.constant(option, "the option", 0, 15))]);
    },
  }),
};
