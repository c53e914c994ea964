// Rewrites a module's thread-local variables into calls of the JIT's own runtime: see runtime/thread-locals.ts.
import type { Module } from "../../build/module.ts";
import { AttributeList } from "../../ir/attributes.ts";
import type { Block } from "../../ir/block.ts";
import { plainSite } from "../../ir/call-site.ts";
import { structType } from "../../ir/compound-types.ts";
import { ConstantExpression } from "../../ir/constant-expression.ts";
import { CompoundConstant, ConstantAggregate, constantElement } from "../../ir/constants.ts";
import { DataLayout } from "../../ir/data-layout.ts";
import type { IRFunction } from "../../ir/function.ts";
import { type GlobalAlias, GlobalValue, type GlobalVariable } from "../../ir/globals.ts";
import { type Detail, Instruction } from "../../ir/instruction.ts";
import { OPCODES, type Opcode } from "../../ir/opcodes.ts";
import { i32, intType, ptr, type Type } from "../../ir/types.ts";
import { replaceAllUses } from "../../ir/uses.ts";
import type { Value } from "../../ir/value.ts";
import { UnsupportedError } from "../../support/errors.ts";
import type { Target } from "../../target/target.ts";
import { ADDRESS_FUNCTION, DESCRIPTOR_FIELDS, DESCRIPTOR_PREFIX } from "./runtime/thread-locals.ts";

/** Puts a variable's descriptor in its place, and keeps the variable as the template for each thread's copy. */
function describeVariable(module: Module, variable: GlobalVariable, target: Target): GlobalVariable {
  const word = intType(target.pointerBits);
  const type = structType(DESCRIPTOR_FIELDS.map((field) => (field === "template" ? ptr : word)));
  const stem = variable.isLocal || variable.name === "" ? `irsmith.local.${variable.name}` : variable.name;
  const descriptor = module.variable(module.uniqueName(DESCRIPTOR_PREFIX + stem), type);
  replaceAllUses(variable, descriptor);
  const { initializer, valueType } = variable;
  if (initializer === undefined || variable.linkage === "available_externally") {
    descriptor.initializer = undefined;
    variable.erase();
    return descriptor;
  }

  const layout = new DataLayout(target.dataLayout);
  const isBlank = ["zero", "undef", "poison"].includes(initializer.kind);
  const fields: Record<string, Value | undefined> = {
    size: word.const(layout.sizeOf(valueType)),
    align: word.const(Math.max(variable.align ?? 1, layout.alignOf(valueType))),
    template: isBlank ? ptr.zero() : variable,
  };
  descriptor.setOperand(
    0,
    new ConstantAggregate(
      type,
      DESCRIPTOR_FIELDS.map((field) => fields[field] ?? word.const(0)),
    ),
  );
  const plain = {
    threadLocal: undefined,
    visibility: "default",
    dllStorage: undefined,
    comdat: undefined,
    section: undefined,
  };
  Object.assign(variable, plain, { linkage: "private", constant: true, attachments: [] });
  if (isBlank) variable.erase();
  return descriptor;
}

/** An alias of a whole variable becomes one of its descriptor, for later modules to use. Any other is written out. */
function describeAlias(module: Module, alias: GlobalAlias): void {
  const { aliasee, name, isLocal } = alias;
  replaceAllUses(alias, aliasee);
  alias.erase();
  if (!isLocal && name !== "" && aliasee instanceof GlobalValue) module.alias(DESCRIPTOR_PREFIX + name, aliasee);
}

/** Replaces the uses of descriptors in one function by the addresses that they stand for. */
class FunctionRewriter {
  readonly #descriptors: ReadonlySet<Value>;
  readonly #accessor: IRFunction;
  readonly #entry: Block;
  readonly #start: Instruction;
  /** What each constant has become. It is computed once, at the function's entry. */
  readonly #computed = new Map<Value, Value>();

  constructor(func: IRFunction, descriptors: ReadonlySet<Value>, accessor: IRFunction) {
    this.#descriptors = descriptors;
    this.#accessor = accessor;
    this.#entry = func.entry as Block;
    // A marker that stays put while the instructions after it are erased.
    this.#start = Instruction.of(OPCODES.freeze, i32, [i32.const(0)]);
    this.#entry.insert(this.#start, this.#entry.first);
  }

  /** A coroutine may change threads, so there each `llvm.threadlocal.address` is computed where it stands. */
  rewrite(instructions: readonly Instruction[], mayChangeThreads: boolean): void {
    for (const instruction of instructions) {
      const callee = instruction.isCall ? instruction.callee : undefined;
      if (callee instanceof GlobalValue && callee.name.startsWith("llvm.threadlocal.address")) {
        const [variable] = instruction.args;
        replaceAllUses(instruction, mayChangeThreads ? this.#compute(variable, instruction) : this.#atEntry(variable));
        instruction.erase();
        continue;
      }
      for (const [index, operand] of instruction.operands.entries()) {
        if (mentions(operand, this.#descriptors)) instruction.setOperand(index, this.#atEntry(operand));
      }
    }
    this.#start.erase();
  }

  #atEntry(constant: Value): Value {
    const value = this.#computed.get(constant) ?? this.#compute(constant, this.#start);
    this.#computed.set(constant, value);
    return value;
  }

  #compute(constant: Value, before: Instruction): Value {
    const emit = (opcode: Opcode, type: Type, operands: Value[], detail: Detail = null, bits = 0) => {
      const instruction = Instruction.of(OPCODES[opcode], type, operands, detail, bits);
      (before.block as Block).insert(instruction, before);
      return instruction;
    };
    if (this.#descriptors.has(constant)) {
      return emit(
        "call",
        ptr,
        [this.#accessor, constant],
        plainSite(this.#accessor.functionType, "ccc", AttributeList.empty),
      );
    }
    if (!mentions(constant, this.#descriptors)) return constant;
    const { type } = constant;
    if (constant instanceof ConstantExpression) {
      if (!Object.hasOwn(OPCODES, constant.opcode)) {
        throw new UnsupportedError(`The JIT cannot compute ${constant.opcode} of a thread-local variable.`);
      }
      const operands = constant.operands.map((operand) => this.#compute(operand, before));
      return emit(constant.opcode as Opcode, type, operands, constant.elementType ?? null, constant.bits);
    }
    let whole: Value = type.poison();
    for (let index = 0; index < (type.kind === "struct" ? type.fields.length : type.length); index++) {
      const element = this.#compute(constantElement(constant, index) as Value, before);
      whole =
        type.kind === "vector"
          ? emit("insertelement", type, [whole, element, i32.const(index)])
          : emit("insertvalue", type, [whole, element], [index]);
    }
    return whole;
  }
}

function mentions(value: Value, descriptors: ReadonlySet<Value>): boolean {
  if (value instanceof CompoundConstant) return value.operands.some((operand) => mentions(operand, descriptors));
  return descriptors.has(value);
}

/** Edits the module. Each variable gets a descriptor, whose name starts with `DESCRIPTOR_PREFIX`. */
export function lowerThreadLocals(module: Module, target: Target): void {
  const variables = module.variables.filter(({ threadLocal }) => threadLocal);
  if (variables.length === 0) return;
  const descriptors = new Set<Value>(variables.map((variable) => describeVariable(module, variable, target)));
  for (const alias of module.aliases) if (alias.threadLocal) describeAlias(module, alias);
  const holder = module.variables.find(
    ({ name, initializer }) => initializer && !name.startsWith("llvm.") && mentions(initializer, descriptors),
  );
  if (holder) {
    throw new UnsupportedError(
      `"${holder.name}" is initialised with the address of a thread-local variable, which is not a constant.`,
    );
  }

  const isCoroutine = (func: IRFunction) => func.attributes.function.has("presplitcoroutine");
  // Within one thread the address never changes, so LLVM may merge the calls, as it does those of __errno_location.
  const memory = module.functions.some(isCoroutine) ? {} : { memory: "none" };
  const attributes = { function: { nounwind: true, willreturn: true, ...memory } } as const;
  const accessor = module.declare(ADDRESS_FUNCTION, { returns: ptr, params: [ptr], attributes });
  for (const func of module.functions) {
    const users = func.instructions.filter(({ operands }) =>
      operands.some((operand) => mentions(operand, descriptors)),
    );
    if (users.length > 0) new FunctionRewriter(func, descriptors, accessor).rewrite(users, isCoroutine(func));
  }
}
