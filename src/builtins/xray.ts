// XRay's events: sleds that do nothing until the run time patches them.
import { c } from "../c/constructors.ts";
import type { Value } from "../ir/value.ts";
import type { BuiltinOperand, Site } from "./site.ts";
import { type Availability, row } from "./table.ts";

/** The other back ends drop events in silence. */
const HAS_SLEDS: Availability = { only: { x86_64: [], aarch64: [] } };

/**
 * LLVM crashes on a sled in a function with no XRay attribute. So this one gets Clang's default, and is kept from
 * being inlined into one that has none.
 */
function prepareFunction(site: Site): void {
  const fn = site.b.function;
  const own = fn.attributes.function;
  if (own.has("alwaysinline")) site.unsupported("an alwaysinline function cannot contain an XRay sled");
  const isInstrumented = own.has("function-instrument") || own.has("xray-instruction-threshold");
  const threshold = isInstrumented ? {} : { "xray-instruction-threshold": "200" };
  fn.attributes = fn.attributes.with({ function: { noinline: true, ...threshold } });
}

function payload(site: Site, data: BuiltinOperand | string, size: BuiltinOperand): Value[] {
  const { platform, bigEndian, name } = site.target;
  if (!platform.hasXRay || bigEndian) site.unsupported(`XRay has no table of sleds on ${name}`);
  const args = [site.scalar(data, "the data", c.string), site.scalar(size, "the size", c.size_t)];
  prepareFunction(site);
  return args;
}

export const XRAY = {
  xray_customevent: row({
    ...HAS_SLEDS,
    params: ["data", "size"],
    does: "Logs some bytes while tracing is on. Not on Windows.",
    emit(site, data: BuiltinOperand | string, size: BuiltinOperand): void {
      site.b.intrinsic("xray.customevent", payload(site, data, size));
    },
  }),
  xray_typedevent: row({
    ...HAS_SLEDS,
    params: ["type", "data", "size"],
    does: "The same, with a `size_t` that tells the kind of event.",
    emit(site, type: BuiltinOperand, data: BuiltinOperand | string, size: BuiltinOperand): void {
      site.b.intrinsic("xray.typedevent", [site.scalar(type, "the type", c.size_t), ...payload(site, data, size)]);
    },
  }),
};
