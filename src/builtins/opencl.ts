// OpenCL 2.0's pipes and address-space conversions, as calls of the run-time functions that Clang calls.
import { c, checkCType } from "../c/constructors.ts";
import { alignOf, sizeOf } from "../c/layout.ts";
import type { CType } from "../c/types.ts";
import { targetType } from "../ir/compound-types.ts";
import { type IntegerType, i32, type PointerType, pointerType, ptr, type Type, voidType } from "../ir/types.ts";
import { type AnyType, Value } from "../ir/value.ts";
import { checkChoice } from "../support/options.ts";
import { getTarget, type Target } from "../target/target.ts";
import { type BuiltinOperand, describe, type Site } from "./site.ts";
import { type Availability, named, row, rowsFor, suffixed } from "./table.ts";

type Int = Value<IntegerType>;

/** An OpenCL pipe, with what its type says in OpenCL C. */
export interface OpenCLPipe {
  /** The pipe itself, of the type that `openclType` gives. */
  readonly handle: Value;
  /** The type of its packets. */
  readonly packet: CType;
  /** Its access qualifier: whether this is the reading or the writing end. */
  readonly access: "read_only" | "write_only";
}

const ADDRESS_SPACES = { private: 0, global: 1, constant: 2, local: 3, generic: 4 };
const OPAQUE_TYPES = {
  "read_only pipe": () => targetType("spirv.Pipe", [], [0]),
  "write_only pipe": () => targetType("spirv.Pipe", [], [1]),
  reserve_id_t: () => targetType("spirv.ReserveId"),
};

/** What `openclType` can give: an opaque type, or a pointer into an address space. */
export type OpenCLTypeName = keyof typeof OPAQUE_TYPES | keyof typeof ADDRESS_SPACES;

const isSpir = (target: Target) => target.objectFormat === "spirv";

/**
 * The IR type of an OpenCL pipe, reservation or pointer. On a CPU they are all `ptr`.
 * @example
 * openclType("spir64", "read_only pipe"); // target("spirv.Pipe", 0)
 * openclType("spir64", "global"); // ptr addrspace(1)
 */
export function openclType(target: string | Target, name: OpenCLTypeName): AnyType {
  checkChoice("OpenCL type", name, Object.keys({ ...OPAQUE_TYPES, ...ADDRESS_SPACES }));
  if (!isSpir(getTarget(target))) return ptr;
  if (name in OPAQUE_TYPES) return OPAQUE_TYPES[name as keyof typeof OPAQUE_TYPES]();
  return pointerType(ADDRESS_SPACES[name as keyof typeof ADDRESS_SPACES]);
}

const NEEDS_RUNTIME: Availability = { except: { bpf: "which has no OpenCL run time" } };

function callRuntime(site: Site, name: string, returns: Type, args: Value[]): Value {
  const { b } = site;
  const callingConvention = isSpir(site.target) ? "spir_func" : "ccc";
  const params = args.map((argument) => argument.type);
  return b.call(b.module.getOrDeclare(`__${name}`, { returns, params, callingConvention }), args);
}

function ofType(site: Site, input: unknown, what: string, name: OpenCLTypeName): Value {
  const type = openclType(site.target, name);
  if (input instanceof Value && input.type === type) return input;
  return site.fail(`${what} must be a ${name} (${type}), but is ${describe(input)}`);
}

function genericPointer(site: Site, input: BuiltinOperand): Value {
  const pointer = site.pointer(input, "the pointer");
  if (isSpir(site.target) && pointer.type.addressSpace === ADDRESS_SPACES.constant) {
    site.fail("a pointer to constant memory cannot become a generic one");
  }
  return site.b.addrspacecast(pointer, openclType(site.target, "generic"));
}

function checkPipe(site: Site, pipe: OpenCLPipe, end?: "read" | "write"): void {
  if (pipe?.access !== "read_only" && pipe?.access !== "write_only") {
    site.fail(`the pipe must be { handle, packet, access: "read_only" or "write_only" }, but is ${describe(pipe)}`);
  }
  if (end && pipe.access !== `${end}_only`) site.fail(`the pipe must be ${end}_only, but is ${pipe.access}`);
  ofType(site, pipe.handle, "the pipe's handle", `${pipe.access} pipe`);
  checkCType(`${site.name}: the pipe's packet`, pipe.packet);
}

/** Every pipe function takes the pipe first, and the size and alignment of a packet last. */
function callOnPipe(site: Site, name: string, returns: Type, { handle, packet }: OpenCLPipe, args: Value[]): Value {
  const layout = [sizeOf(packet, site.target), alignOf(packet, site.target)].map((bytes) => i32.const(bytes));
  return callRuntime(site, name, returns, [handle, ...args, ...layout]);
}

const ENDS = { read_pipe: "read", write_pipe: "write" } as const;
type Transfer = [pointer: BuiltinOperand] | [reservation: Value, index: BuiltinOperand, pointer: BuiltinOperand];

export const OPENCL = {
  ...rowsFor(["", ""], ENDS, (end, name) =>
    row({
      ...NEEDS_RUNTIME,
      params: ["pipe", "reservation?", "index?", "pointer"],
      does: "Moves the next packet, or the one at an index in a reservation. Gives an `i32`, which is 0 on success.",
      emit(site, pipe: OpenCLPipe, ...rest: Transfer): Int {
        checkPipe(site, pipe, end);
        if (rest.length === 1) return callOnPipe(site, `${name}_2`, i32, pipe, [genericPointer(site, rest[0])]);
        if (rest.length !== 3) site.fail("a reservation and an index must be given together");
        const reservation = ofType(site, rest[0], "the reservation", "reserve_id_t");
        const index = site.scalar(rest[1], "the index", c.unsignedInt);
        return callOnPipe(site, `${name}_4`, i32, pipe, [reservation, index, genericPointer(site, rest[2])]);
      },
    }),
  ),
  ...suffixed(named("reserve_", "work_group_reserve_", "sub_group_reserve_"), ENDS, (end, action) =>
    row({
      ...NEEDS_RUNTIME,
      params: ["pipe", "count"],
      does: "Reserves packets, and gives a `reserve_id_t`.",
      emit(site, pipe: OpenCLPipe, count: BuiltinOperand): Value {
        checkPipe(site, pipe, end);
        const args = [site.scalar(count, "the count", c.unsignedInt)];
        return callOnPipe(site, `${action}${end}_pipe`, openclType(site.target, "reserve_id_t"), pipe, args);
      },
    }),
  ),
  ...suffixed(named("commit_", "work_group_commit_", "sub_group_commit_"), ENDS, (end, action) =>
    row({
      ...NEEDS_RUNTIME,
      params: ["pipe", "reservation"],
      does: "Ends a reservation.",
      emit(site, pipe: OpenCLPipe, reservation: Value): void {
        checkPipe(site, pipe, end);
        callOnPipe(site, `${action}${end}_pipe`, voidType, pipe, [
          ofType(site, reservation, "the reservation", "reserve_id_t"),
        ]);
      },
    }),
  ),
  ...rowsFor(["get_pipe_", "_packets"], { num: "holds", max: "can hold" }, (holds, which) =>
    row({
      ...NEEDS_RUNTIME,
      params: ["pipe"],
      does: `How many packets the pipe ${holds}, as an \`i32\`.`,
      emit(site, pipe: OpenCLPipe): Int {
        checkPipe(site, pipe);
        return callOnPipe(
          site,
          `get_pipe_${which}_packets_${pipe.access === "read_only" ? "ro" : "wo"}`,
          i32,
          pipe,
          [],
        );
      },
    }),
  ),
  ...rowsFor(["to_", ""], named("global", "local", "private"), (space) =>
    row({
      ...NEEDS_RUNTIME,
      params: ["pointer"],
      does: "The pointer in that address space, or null if it points into another.",
      emit: (site, pointer: BuiltinOperand): Value<PointerType> =>
        callRuntime(site, `to_${space}`, openclType(site.target, space), [genericPointer(site, pointer)]),
    }),
  ),
};
