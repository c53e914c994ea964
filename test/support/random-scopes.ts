// Random programs of nested scopes, cleanups, jumps, exceptions and generators. Each prints a trace of numbers. The
// expected trace comes from running the same program on JavaScript's own try, finally and generators.
import {
  type Builder,
  type IRFunction,
  i1,
  i32,
  i64,
  type Label,
  type Loop,
  Module,
  ptr,
  type Variable,
} from "../../src/index.ts";

type Statement =
  | { kind: "log" | "variable" | "throw" | "yield"; id: number }
  | { kind: "scope" | "loop" | "labelled"; body: Statement[] }
  | { kind: "defer"; on: "always" | "exit" | "unwind"; body: Statement[] }
  | { kind: "if" | "try"; body: Statement[]; other: Statement[] }
  | { kind: "break" | "continue" | "goto" | "switch"; level: number }
  | { kind: "ret"; id: number }
  | { kind: "call"; callee: number }
  | { kind: "forEach"; callee: number; body: Statement[] };

interface Routine {
  isGenerator: boolean;
  body: Statement[];
}

export interface ScopeProgram {
  routines: Routine[];
  exceptions: boolean;
}

interface Context {
  depth: number;
  loops: number;
  labels: number;
  mayReturn: boolean;
  mayThrow: boolean;
  isGenerator: boolean;
}

const ROUNDS = 4;
/** Routines call only the few before them in their group, which bounds the time that a program takes. */
const GROUP = 4;
const step = (state: number): number => (Math.imul(state, 1103515245) + 12345) | 0;

export function randomScopeProgram(seed: number, count: number, exceptions: boolean): ScopeProgram {
  let state = seed;
  let nextId = 0;
  const routines: Routine[] = [];
  const below = (limit: number): number => {
    state = step(state);
    return (state >>> 16) % limit;
  };
  const block = (context: Context, change: Partial<Context> = {}): Statement[] => {
    const inner = { ...context, depth: context.depth + 1, ...change };
    return Array.from({ length: 1 + below(inner.depth > 3 ? 2 : 5) }, () => statement(inner));
  };
  const sometimes = (exit: Statement): Statement => (below(8) === 0 ? exit : { kind: "if", body: [exit], other: [] });
  const deferred = (context: Context): Statement => {
    const inside = { loops: 0, labels: 0, mayReturn: false, mayThrow: false, isGenerator: false };
    const body = below(3) === 0 ? block(context, { ...inside, depth: context.depth + 2 }) : [];
    const on = (["always", "always", "always", "exit", "unwind"] as const)[below(5)];
    return { kind: "defer", on, body: [{ kind: "log", id: ++nextId }, ...body] };
  };
  const statement = (context: Context): Statement => {
    const { depth, loops, labels } = context;
    const id = ++nextId;
    const choice = below(depth > 4 ? 11 : 19);
    const callable = routines.length % GROUP;
    const callee = callable > 0 ? routines.length - 1 - below(callable) : -1;
    const mayCall = callee >= 0 && (context.mayThrow || !exceptions);
    if (choice === 0) return { kind: "variable", id };
    if (choice <= 3) return deferred(context);
    if (choice === 4 && loops > 0) return sometimes({ kind: below(2) ? "break" : "continue", level: below(loops) });
    if (choice === 5 && labels > 0) return { kind: "switch", level: below(labels) };
    if (choice === 6 && labels > 0) return sometimes({ kind: "goto", level: below(labels) });
    if (choice === 7 && context.mayReturn) return sometimes({ kind: "ret", id });
    if (choice === 8 && context.mayThrow) return sometimes({ kind: "throw", id });
    if (choice === 9 && context.isGenerator) return { kind: "yield", id };
    if (choice === 10 && mayCall && !routines[callee].isGenerator) return { kind: "call", callee };
    if (choice === 11 && mayCall && routines[callee].isGenerator)
      return { kind: "forEach", callee, body: block(context, { loops: loops + 1 }) };
    if (choice === 12 || choice === 13) return { kind: "scope", body: block(context) };
    if (choice === 14) return { kind: "loop", body: block(context, { loops: loops + 1 }) };
    if (choice === 15) return { kind: "labelled", body: block(context, { labels: labels + 1 }) };
    if (choice === 16) return { kind: "if", body: block(context), other: block(context) };
    if (choice >= 17 && exceptions)
      return { kind: "try", body: block(context, { mayThrow: true }), other: block(context) };
    return { kind: context.isGenerator ? "yield" : "log", id };
  };
  while (routines.length < count) {
    const isGenerator = below(3) === 0;
    const body = block({ depth: 0, loops: 0, labels: 0, mayReturn: true, mayThrow: exceptions, isGenerator });
    routines.push({ isGenerator, body });
  }
  return { routines, exceptions };
}

/** The program as JavaScript, in which each cleanup is a `finally`. */
function javaScriptOf({ routines }: ScopeProgram): string {
  const block = (body: Statement[], loops: number, labels: number): string => {
    if (body.length === 0) return "";
    const [first, ...others] = body;
    const rest = block(others, loops, labels);
    const nested = (inner: Statement[], moreLoops = 0, moreLabels = 0): string =>
      `{ ${block(inner, loops + moreLoops, labels + moreLabels)} }`;
    switch (first.kind) {
      case "log":
        return `log(${first.id}); ${rest}`;
      case "variable":
        return `try { ${rest} } finally { log(${first.id}); }`;
      case "defer": {
        const test = { always: "true", exit: "!threw", unwind: "threw" }[first.on];
        const cleanup = `if (${test}) { ${block(first.body, 0, 0).replace(/\b(loop|label)/g, "$1x")} }`;
        return `{ let threw = false; try { ${rest} } catch (e) { threw = true; throw e; } finally { ${cleanup} } }`;
      }
      case "throw":
        return `throw ${first.id};`;
      case "yield":
        return `yield ${first.id}; ${rest}`;
      case "ret":
        return `return ${first.id};`;
      case "scope":
        return `${nested(first.body)} ${rest}`;
      case "loop":
        return `loop${loops}: for (let i = 0; i < 2; i++) ${nested(first.body, 1)} ${rest}`;
      case "labelled":
        return `label${labels}: ${nested(first.body, 0, 1)} ${rest}`;
      case "if":
        return `if (flip()) ${nested(first.body)} else ${nested(first.other)} ${rest}`;
      case "try":
        return `try ${nested(first.body)} catch (e) { log(e); ${nested(first.other)} } ${rest}`;
      case "break":
      case "continue":
        return `${first.kind} loop${first.level};`;
      case "goto":
        return `break label${first.level};`;
      case "switch":
        return `{ const [a, b] = [flip(), flip()]; if (a && b) break label0; if (a) break label${first.level}; } ${rest}`;
      case "call":
        return `log(f${first.callee}()); ${rest}`;
      case "forEach":
        return `loop${loops}: for (const v of f${first.callee}()) { log(v); ${nested(first.body, 1)} } ${rest}`;
    }
  };
  const functions = routines.map(
    ({ isGenerator, body }, index) =>
      `function${isGenerator ? "*" : ""} f${index}() { ${block(body, 0, 0)} return 0; }`,
  );
  const runs = routines.map(({ isGenerator }, index) => {
    const use = isGenerator ? `for (const v of f${index}()) log(v);` : `log(f${index}());`;
    return `for (let round = 0; round < ${ROUNDS}; round++) try { ${use} } catch (e) { log(e); }`;
  });
  return [...functions, ...runs].join("\n");
}

export function expectedTrace(program: ScopeProgram): string {
  let state = 1;
  let trace = "";
  const flip = (): boolean => {
    state = step(state);
    return (state >>> 16) % 3 === 0;
  };
  const log = (id: number): void => {
    trace += `${id} `;
  };
  new Function("log", "flip", javaScriptOf(program))(log, flip);
  return trace;
}

/** The program as a module whose `main` prints its trace. */
export function scopeModule({ routines, exceptions }: ScopeProgram, target: string): Module {
  const module = new Module("scopes", { target });
  const printf = module.declare("printf", { returns: i32, params: [ptr], variadic: true });
  const state = module.variable("state", i32, { initializer: 1, linkage: "internal" });
  const local = { linkage: "internal", attributes: { function: { noinline: true } } } as const;
  const flip = module.define("flip", { ...local, returns: i1 }, (b) => {
    const next = b.add(b.mul(b.load(i32, state), 1103515245), 12345);
    b.store(next, state);
    b.ret(b.icmp("eq", b.urem(b.lshr(next, 16), 3), 0));
  });
  const log = module.define("trace", { ...local, params: [i32] }, (b, id) => b.call(printf, [b.cString("%d "), id]));
  // It takes an address, so that variables stay in memory, where wrong lifetimes would let them overlap.
  const logAt = module.define("trace_at", { ...local, params: [ptr] }, (b, address) =>
    b.call(log, [b.load(i32, address, { volatile: true })]),
  );
  const functions: IRFunction[] = [];

  const emit = (b: Builder, body: Statement[], loops: Loop[], labels: Label[], isGenerator: boolean): void => {
    const nested = (inner: Statement[], loop: Loop[] = [], label: Label[] = []): void =>
      emit(b, inner, [...loops, ...loop], [...labels, ...label], isGenerator);
    for (const statement of body) {
      if (b.isTerminated) b.never();
      switch (statement.kind) {
        case "log":
          b.call(log, [statement.id]);
          break;
        case "variable": {
          const variable: Variable = b.variable(i32.const(statement.id));
          b.defer(() => b.call(logAt, [variable.address]));
          break;
        }
        case "defer":
          b.defer(() => emit(b, statement.body, [], [], false), { on: statement.on });
          break;
        case "throw":
          b.throw(b.inttoptr(i64.const(statement.id), ptr));
          break;
        case "yield":
          b.yield(statement.id);
          break;
        case "ret":
          b.ret(isGenerator ? undefined : statement.id);
          break;
        case "scope":
          b.scope(() => nested(statement.body));
          break;
        case "loop":
          b.forRange(0, i32.const(2), (_, loop) => nested(statement.body, [loop]));
          break;
        case "labelled": {
          const label = b.label();
          b.scope(() => nested(statement.body, [], [label]));
          b.place(label);
          break;
        }
        case "if":
          b.if(
            b.call(flip),
            () => nested(statement.body),
            () => nested(statement.other),
          );
          break;
        case "try":
          b.try(
            () => nested(statement.body),
            (thrown) => {
              b.call(log, [b.ptrtoint(thrown, i32)]);
              nested(statement.other);
            },
          );
          break;
        case "break":
        case "continue":
          loops[statement.level][statement.kind]();
          break;
        case "goto":
          b.goto(labels[statement.level]);
          break;
        case "switch": {
          const stay = b.label();
          const bits = b.or(b.zext(b.call(flip), i32), b.shl(b.zext(b.call(flip), i32), 1));
          b.switch(bits, stay, [
            [3, labels[0]],
            [1, labels[statement.level]],
          ]);
          b.place(stay);
          break;
        }
        case "call":
          b.call(log, [b.call(functions[statement.callee])]);
          break;
        case "forEach":
          b.forEach(b.call(functions[statement.callee]), i32, (value, loop) => {
            b.call(log, [value]);
            nested(statement.body, [loop]);
          });
      }
    }
  };

  for (const [index, { isGenerator, body }] of routines.entries()) {
    const define = (b: Builder): void => {
      if (isGenerator) b.generator(i32, () => emit(b, body, [], [], true));
      else emit(b, body, [], [], false);
      if (!b.isTerminated) b.ret(0);
    };
    functions.push(module.define(`f${index}`, { returns: isGenerator ? ptr : i32, linkage: "internal" }, define));
  }
  module.define("main", { returns: i32 }, (b) => {
    for (const [index, { isGenerator }] of routines.entries()) {
      const use = (): unknown => {
        const result = b.call(functions[index]);
        return isGenerator ? b.forEach(result, i32, (value) => b.call(log, [value])) : b.call(log, [result]);
      };
      b.forRange(0, i32.const(ROUNDS), () =>
        exceptions ? b.try(use, (thrown) => b.call(log, [b.ptrtoint(thrown, i32)])) : use(),
      );
    }
    b.ret(0);
  });
  return module;
}
