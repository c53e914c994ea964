// Lets the temporaries of C calls share stack space. In C their lifetime ends with their expression, but a code
// generator may keep a result indefinitely. So we wait until the function is complete, and end each lifetime after its
// last use.
import { Builder } from "../../build/builder.ts";
import { whenDefined } from "../../build/home.ts";
import type { CType } from "../../c/types.ts";
import type { Block } from "../../ir/block.ts";
import { IRFunction } from "../../ir/function.ts";
import { Instruction } from "../../ir/instruction.ts";
import type { Value } from "../../ir/value.ts";
import { blocksInLoops, endsOfLife, predecessorsIn, type Spot, spotAfter } from "./liveness.ts";
import { type Place, temporary } from "./memory.ts";

interface Temporary {
  readonly alloca: Instruction;
  readonly align: number;
  /** Its life starts in this block, after `previous` if there is one. */
  readonly block: Block;
  readonly previous: Instruction | undefined;
  readonly uses: Set<Instruction>;
  /** The call that is given its address, and by the convention does not keep it. */
  borrower: Instruction | undefined;
  /** Whether the program has its address, so that its uses cannot all be seen. */
  escapes: boolean;
}

interface Frame {
  readonly temporaries: Map<Value, Temporary>;
  /** The lifetime markers, once the function is complete. */
  readonly markers: Instruction[];
}

const frames = new WeakMap<IRFunction, Frame>();
const COPIES = /^llvm\.mem(?:cpy|move|set)\./;

/** Stack space that is about to be filled, and that lives only as long as it is used. */
export function sharedTemporary(b: Builder, type: CType, name?: string, leastAlign?: number): Place {
  const place = temporary(b, type, name, leastAlign);
  const { block, before } = b.position;
  const previous = before ? before.previous : block.last;
  const alloca = place.address as Instruction;
  const entry = { alloca, align: place.align, block, previous, uses: new Set<Instruction>() };
  frameOf(block.function)?.temporaries.set(alloca, { ...entry, borrower: undefined, escapes: false });
  return place;
}

function frameOf(fn: IRFunction): Frame | undefined {
  const known = frames.get(fn);
  if (known) return known;
  const frame: Frame = { temporaries: new Map(), markers: [] };
  if (!whenDefined(fn, () => markLifetimes(fn, frame))) return undefined;
  frames.set(fn, frame);
  return frame;
}

/** The object that an address points into. */
export function baseOf(address: Value): Value {
  let base = address;
  while (base instanceof Instruction && base.opcode === "getelementptr") base = base.operand(0);
  return base;
}

function temporaryAt(address: Value): Temporary | undefined {
  const base = baseOf(address);
  return base instanceof Instruction && base.block ? frames.get(base.block.function)?.temporaries.get(base) : undefined;
}

/** Notes that a temporary holds an argument or the result of `call`. */
export function lend(place: Place, call: Instruction): void {
  const lent = temporaryAt(place.address);
  if (lent) lent.borrower = call;
}

/** Notes that the program has been given an address. If it is a temporary's, that lives until the function returns. */
export function keepAlive(address: Value): void {
  const kept = temporaryAt(address);
  if (kept) kept.escapes = true;
}

/** Takes the markers out of a complete function, because code that uses its objects is being added. */
export function reopen(fn: IRFunction): void {
  for (const marker of frames.get(fn)?.markers.splice(0) ?? []) if (marker.block) marker.erase();
}

function markLifetimes(fn: IRFunction, { temporaries, markers }: Frame): void {
  // After a second return from setjmp, control goes where no edge shows.
  const returnsTwice = findUses(fn, temporaries);
  const b = new Builder(fn.module as Builder["module"]);
  const all = [...temporaries.values()];
  const exposed = all.filter((each) => each.escapes && each.borrower?.block && isResultOf(each, each.borrower));
  const inLoops = exposed.length > 0 ? blocksInLoops(fn) : undefined;
  for (const each of exposed) if (inLoops?.has(each.borrower?.block as Block)) separateResult(b, each);

  const shared = all.filter((each) => !each.escapes && each.uses.size > 0 && isIntact(each));
  if (returnsTwice || shared.length < 2) return;
  const predecessors = predecessorsIn(fn);
  const mark = (name: string, spot: Spot, { alloca }: Temporary) => {
    b.position = spot;
    const marker = b.intrinsic(name, [alloca]);
    markers.push(marker);
    return marker;
  };
  // The starts go in first, so that an end at the same spot comes before them.
  const starts = shared.map((each) => {
    return mark("lifetime.start", spotAfter(each.previous?.block ?? each.block, each.previous), each);
  });
  for (const [index, each] of shared.entries()) {
    for (const spot of endsOfLife(starts[index], each.uses, predecessors)) mark("lifetime.end", spot, each);
  }
}

/** False if the code around a temporary's start has been erased since. */
function isIntact({ alloca, block, previous }: Temporary): boolean {
  return (
    alloca.block !== undefined && (previous ? previous.block !== undefined && !previous.isTerminator : block.isPlaced)
  );
}

function isResultOf({ alloca }: Temporary, call: Instruction): boolean {
  return call.args[0] === alloca && call.attributes.params[0]?.has("sret") === true;
}

/** Fills in each temporary's uses, and says whether the function calls one that returns twice. */
function findUses(fn: IRFunction, temporaries: ReadonlyMap<Value, Temporary>): boolean {
  let returnsTwice = false;
  for (const block of fn.blocks) {
    for (let user = block.first; user; user = user.next) {
      if (user.isCall && user.attributes.function.has("returns_twice")) returnsTwice = true;
      for (let index = 0; index < user.operandCount; index++) {
        const operand: Value = user.operand(index);
        const used = operand.type.kind === "pointer" ? temporaries.get(baseOf(operand)) : undefined;
        if (!used || (user.opcode === "getelementptr" && index === 0)) continue;
        if (user === used.borrower || onlyAccesses(user, index)) used.uses.add(user);
        else used.escapes = true;
      }
    }
  }
  return returnsTwice;
}

/** Whether an instruction reads or writes through an operand, and does not keep it. */
function onlyAccesses(user: Instruction, index: number): boolean {
  if (user.opcode === "load") return true;
  if (user.opcode === "store") return index === 1;
  if (!user.isCall) return false;
  const { callee } = user;
  // Operand 0 is the callee.
  return (
    (callee instanceof IRFunction && COPIES.test(callee.name)) || !!user.attributes.params[index - 1]?.has("byval")
  );
}

/**
 * In a loop, a callee may be handed a pointer to its own previous result. It must not see the new result being built
 * there, so it builds that elsewhere.
 */
function separateResult(b: Builder, { alloca, align, borrower }: Temporary): void {
  const call = borrower as Instruction;
  const [normal] = call.successors;
  b.position = normal ? spotAfter(normal, undefined) : spotAfter(call.block as Block, call);
  const fresh = b.alloca(alloca.elementType, { align, name: "result" });
  fresh.moveAfter(alloca);
  call.setOperand(1, fresh);
  b.memcpy(alloca, fresh, b.module.dataLayout.sizeOf(alloca.elementType), { align });
}
