import { describe, expect, test } from "vitest";
import { importC } from "../../src/c.ts";
import {
  arrayType,
  assertValid,
  Builder,
  cloneModule,
  DebugInfo,
  double,
  fp128,
  functionType,
  i1,
  i8,
  i32,
  i64,
  Module,
  namedStruct,
  ptr,
  structType,
  TaggedUnion,
  UnsupportedError,
  type Variable,
  vectorType,
} from "../../src/index.ts";
import { run } from "../../src/run.ts";
import { expectedTrace, randomScopeProgram, scopeModule } from "../support/random-scopes.ts";

const target = "x86_64-linux-gnu";

/** Builds `i32 f(i1, i32)` beside the declarations `work` and `tidy`, and verifies it. */
function build(body, options = {}, triple = target) {
  const module = new Module("m", { target: triple });
  const [work, tidy] = ["work", "tidy"].map((name) => module.declare(name));
  const fn = module.define("f", { returns: i32, params: [i1, i32], ...options }, (b, flag, n) => {
    body(b, { flag, n, work, tidy, module });
    if (!b.isTerminated) b.ret(0);
  });
  assertValid(module);
  return fn;
}

const callsOf = (fn, name) => fn.instructions.filter((it) => it.isCall && it.callee.name.startsWith(name));

test("random scopes and generators run each cleanup once, in order, on WebAssembly", async () => {
  const program = randomScopeProgram(7, 16, false);
  const { stdout } = await run(scopeModule(program, "wasm32-wasip1"), { engine: "wasm", capture: true, level: 0 });
  expect(stdout).toBe(expectedTrace(program));
});

test.each([target, "x86_64-pc-windows-msvc", "i686-pc-windows-msvc"])("random scopes are valid for %s", (triple) => {
  for (const seed of [103, 111, 123]) assertValid(scopeModule(randomScopeProgram(seed, 18, true), triple));
});

describe("cleanups", () => {
  const nested = (count) =>
    build((b, { n, work, tidy }) => {
      const labels = Array.from({ length: count }, () => b.label());
      b.scope(() => {
        for (const [index, label] of labels.entries()) {
          b.defer(() => b.call(tidy));
          b.call(work);
          b.if(b.icmp("eq", n, index), () => b.ret(index));
          b.if(b.icmp("eq", n, -index), () => b.goto(label));
        }
      });
      for (const label of labels) b.place(label);
    });

  test("each is emitted three times at most, and the code grows linearly", () => {
    const size = (fn) => fn.instructions.reduce((total, { operandCount }) => total + 1 + operandCount, 0);
    expect(callsOf(nested(100), "tidy")).toHaveLength(300);
    expect(size(nested(200)) / size(nested(100))).toBeLessThan(2.05);
  });

  test("only a call that may throw to a handler becomes an invoke", () => {
    const opcodes = (options, on, triple?) =>
      callsOf(
        build(
          (b, { work, tidy }) => {
            b.call(work);
            b.defer(() => b.call(tidy), { on });
            b.call(work, [], { tail: "tail" });
            b.call(work, [], { attributes: { function: { nounwind: true } } });
          },
          options,
          triple,
        ),
        "work",
      ).map(({ opcode }) => opcode);
    expect(opcodes({}, "always")).toEqual(["call", "invoke", "call"]);
    expect(opcodes({}, "exit")).toEqual(["call", "call", "call"]);
    expect(opcodes({ attributes: { function: { nounwind: true } } }, "always")).toEqual(["call", "call", "call"]);
    expect(opcodes({}, "always", "wasm32-wasip1")).toEqual(["call", "call", "call"]);
  });

  test("with debug info, every copy has the location of its defer", () => {
    const fn = build((b, { flag, work, tidy, module }) => {
      const debug = new DebugInfo(module);
      debug.function(b, { line: 1 });
      debug.at(b, 2);
      b.defer(() => b.call(tidy));
      debug.at(b, 3);
      b.if(flag, () => b.ret(1));
      b.call(work);
    });
    expect(callsOf(fn, "tidy").map(({ location }) => location.get("line"))).toEqual([2, 2]);
  });

  test.each([
    [/cannot be left by ret/, (b) => b.scope(() => b.defer(() => b.ret(1)))],
    [/cannot be left by ret/, (b) => b.loop(() => b.defer(() => b.break()))],
    [/jumps to the label "nowhere", which was never placed/, (b) => b.goto(b.label("nowhere"))],
    [/musttail/, (b, { work }) => [b.defer(() => {}), b.call(work, [], { tail: "musttail" })]],
    [/leaves a scope without running/, (b) => b.scope(() => [b.defer(() => {}), b.br(b.addBlock("out"))])],
    [/what is thrown must be ptr/, (b, { n }) => b.throw(n)],
    [/not inside a generator/, (b) => b.yield(1)],
    [/must return ptr/, (b) => b.generator(i32, () => {})],
    [/scope of the variable has ended/, (b) => b.scope(() => b.variable(i32)).get()],
    [
      /would skip a defer/,
      (b, { flag }) => {
        const inside = b.label();
        b.if(flag, () => b.goto(inside));
        b.scope(() => [b.defer(() => {}), b.place(inside)]);
      },
    ],
    [
      /would skip a defer/,
      (b) => {
        const inside = b.label();
        b.scope(() => [b.defer(() => {}), b.place(inside)]);
        b.goto(inside);
      },
    ],
  ])("a mistake is refused: %s", (message, body) => {
    expect(() => build(body)).toThrow(message);
  });

  test("exceptions are refused by name where the target has none", () => {
    expect(() => build((b) => b.throw(ptr.null()), {}, "wasm32-wasip1")).toThrow(UnsupportedError);
  });
});

describe("lifetimes", () => {
  const markers = (fn) =>
    callsOf(fn, "llvm.lifetime").map((it) => `${it.callee.name.split(".")[2]} ${it.args[0].name}`);

  test("only a scope's variables get markers, and a ret needs none", () => {
    const fn = build((b, { flag }) => {
      b.variable(i32, "outer");
      b.scope(() => [b.variable(i32, "x"), b.variable(i32, "y"), b.if(flag, () => b.ret(1))]);
    });
    expect(markers(fn)).toEqual(["start x", "start y", "end x", "end y"]);
  });

  test("a variable that is made in one arm lives in the other too", () => {
    const fn = build((b, { flag }) =>
      b.scope(() => {
        let lazy: Variable;
        const assign = (value) => {
          lazy ??= b.variable(i32, "lazy");
          lazy.set(value);
        };
        b.if(
          flag,
          () => assign(1),
          () => assign(2),
        );
        b.ret(lazy.get());
      }),
    );
    expect(fn.entry.instructions.map(({ opcode }) => opcode)).toEqual(["alloca", "call", "br"]);
    expect(markers(fn)).toEqual(["start lazy"]);
  });

  test("a scope in which the builder is moved by hand has none", () => {
    const fn = build((b, { flag }) => {
      const [first, second] = [b.addBlock(), b.addBlock()];
      b.condBr(flag, first, second);
      b.positionAtEnd(first);
      b.scope(() => {
        const variable = b.variable(i32);
        b.br(second);
        b.positionAtEnd(second);
        variable.set(1);
      });
    });
    expect(markers(fn)).toEqual([]);
  });

  test.each(["forward", "backward"])("a variable whose start a %s jump bypasses has none", (direction) => {
    const fn = build((b, { flag }) => {
      const label = b.label();
      b.scope(() => {
        b.variable(i32, "kept");
        if (direction === "forward") b.if(flag, () => b.goto(label));
        b.scope(() => [b.variable(i32, "bypassed"), b.place(label)]);
        if (direction === "backward") b.if(flag, () => b.goto(label));
      });
    });
    expect(markers(fn)).toEqual(["start kept", "end kept"]);
  });
});

describe("dead code", () => {
  const leave = (b, value) => {
    b.ret(value);
    return b.never();
  };

  test("an expression that leaves can be used as any operand", () => {
    const fn = build((b, { n }) => {
      const variable = b.variable(n);
      variable.set(b.add(n, leave(b, 1)));
      b.if(b.icmp("eq", b.sext(b.mul(leave(b, 2), 2), i64), 0), () => b.ret(leave(b, 3)));
      b.while(
        () => leave(b, 4),
        () => {},
      );
    });
    expect(fn.entry.terminator.operand(0)).toBe(i32.const(1));
  });

  const pair = structType([i32, i64]);
  const one = i32.const(1);
  const uses = {
    load: (b, dead) => b.add(b.load(i32, dead), one),
    store: (b, dead) => b.store(one, dead),
    gep: (b, dead) => b.gep(pair, dead, [dead, 1]),
    structGep: (b, dead) => b.structGep(pair, dead, 1),
    ptrAdd: (b, dead) => b.ptrAdd(dead, dead),
    cmpxchg: (b, dead) => b.cmpxchg(dead, dead, one),
    atomicrmw: (b, dead) => [b.atomicrmw("add", dead, dead), b.atomicrmw("fadd", dead, dead)],
    aggregates: (b, dead) => b.add(one, b.extractValue(b.insertValue(dead, one, 0), 1)),
    vectors: (b, dead) => b.extractElement(b.shuffleVector(b.insertElement(dead, 1, 0), dead, [0, 1]), 0),
    call: (b, dead) => b.call(dead, [dead], { type: functionType(i32, [i32]) }),
    match: (b, dead) => [b.match(dead, [[1, () => {}]]), b.match(dead, [[one, () => {}]])],
    negation: (b, dead) => [b.add(one, b.neg(dead)), b.fadd(double.const(1), b.fneg(dead))],
    select: (b, dead) => b.add(one, b.select(dead, b.select(dead, one, 2), b.select(dead, dead, one))),
    forRange: (b, dead) => [b.forRange(0, dead, () => {}), b.forRange(dead, 9, () => {})],
    memory: (b, dead) => [b.memcpy(dead, dead, dead), b.memset(dead, dead, dead)],
    vaArg: (b, dead) => b.vaArg(dead, i32),
    indirectBr: (b, dead) => b.indirectBr(dead, []),
    "a C call": (b, dead) => importC(b.module, C_FUNCTIONS).call(b, "take", [dead, dead, dead]),
  };
  const C_FUNCTIONS = "struct pair { int a; long b; }; void take(int, void *, struct pair);";

  test.each(Object.keys(uses))("the placeholder with no type suits %s", (name) => {
    const module = new Module("dead", { target: "x86_64-linux-gnu" });
    module.define("f", {}, (b) => void uses[name](b, leave(b, undefined)));
    assertValid(module);
  });

  test("an arm that ends in dead code may give any value or none", () => {
    build((b, { flag, n }) => {
      const bothLeave = () =>
        b.ifValue(
          flag,
          () => void b.ret(1),
          () => leave(b, 2),
        );
      const mistyped = () => b.fadd(b.never(double), 1);
      for (const dead of [bothLeave, mistyped, () => void b.never()])
        expect(b.ifValue(flag, dead, () => n).type).toBe(i32);
      b.ret(bothLeave());
    });
  });
});

describe("what belongs to one function is refused in another's body", () => {
  test.each(["get", "set", "break", "goto"])("%s", (operation) => {
    const nest = (b, { module }) =>
      b.loop((loop) => {
        const [variable, label] = [b.variable(i32), b.label()];
        const uses = { get: () => variable.get(), set: () => variable.set(1), break: loop.break };
        module.define("inner", {}, (inner) => (uses[operation] ?? (() => inner.goto(label)))());
      });
    expect(() => build(nest)).toThrow(/belongs to @f, so the body of @inner cannot use it. To make a closure/);
  });

  test("a builder that is placed by hand inside a body can use its own variables", () => {
    build((_, { module }) => {
      const b = new Builder(module);
      b.positionAtEnd(module.declare("helper", { returns: i32 }).addBlock());
      b.ret(b.variable(i32.const(1)).get());
    });
  });
});

test("a builder has no internal names that a subclass could replace", () => {
  const names = [];
  for (let object = new Builder(new Module()); object !== Object.prototype; object = Object.getPrototypeOf(object))
    names.push(...Object.getOwnPropertyNames(object));
  for (const name of "emit insert fail check value type name list flags cast binary enter current before".split(" "))
    expect(names).not.toContain(name);
});

test.each([
  ["x86_64-linux-gnu", /uwtable(?!\()/],
  ["x86_64-pc-windows-msvc", /uwtable(?!\()/],
  ["arm64-apple-macosx", /uwtable\(sync\).*"frame-pointer"="non-leaf"/],
])("every way of defining a function gives it the defaults of %s", (triple, expected) => {
  const module = new Module("m");
  const early = module.define("early", {}, () => {});
  module.setTarget(triple);
  const byHand = module.declare("byHand");
  const b = new Builder(module);
  b.positionAtEnd(byHand.addBlock());
  b.ret();
  const defined = module.define("defined", {}, () => {});
  expect(String(module)).toMatch(expected);
  for (const fn of [early, byHand]) expect(fn.attributes.function).toEqual(defined.attributes.function);
});

test("a copy of a function that was built with no target gets the defaults too", () => {
  const module = new Module("m");
  module.define("f", {}, () => {});
  const clone = cloneModule(module);
  clone.setTarget(target);
  expect(String(clone)).toContain("uwtable");
  expect(String(module)).not.toContain("uwtable");
});

test("a failed define leaves an earlier declaration as it was", () => {
  const module = new Module("m", { target });
  module.declare("f", { params: { before: i32 } });
  const text = String(module);
  const options = {
    params: { after: i32 },
    linkage: "internal",
    section: "s",
    comdat: "c",
    align: 8,
    gc: "shadow-stack",
  };
  const failing = (b) => b.add(i32.const(1), i64.const(1));
  expect(() => module.define("f", { ...options, callingConvention: "fastcc" }, failing)).toThrow(/add/);
  expect(() => module.define("f", { ...options, align: 3 }, () => {})).toThrow(/align/);
  expect(String(module)).toBe(text);
  expect(module.getFunction("f").params[0].name).toBe("before");
});

describe("folding never makes the text grow faster than the program", () => {
  const steps = {
    gep: (b, value) => b.gep(i8, value, [1]),
    doubling: (b, value) => b.inttoptr(b.add(b.ptrtoint(value, i64), b.ptrtoint(value, i64)), ptr),
    aggregate: (b, value, index) => b.aggregate(namedStruct(`s${index}`, [value.type, value.type]), [value, value]),
  };

  test.each([
    ["gep", 900],
    ["doubling", 900],
    ["aggregate", 20],
  ])("%s", (kind, count) => {
    const fn = build((b, { module }) => {
      let value = module.variable("tape", arrayType(i8, 1000));
      const sink = module.declare("sink", { variadic: true });
      for (let index = 0; index < count; index++) {
        value = steps[kind](b, value, index);
        b.call(sink, [value]);
      }
    });
    expect(String(fn.module).length).toBeLessThan(300_000);
  });

  test("with no position, an endless expression is refused", () => {
    const module = new Module();
    let value = module.variable("tape", i8);
    expect(() => {
      for (let index = 0; index < 40; index++) value = steps.doubling(new Builder(module), value);
    }).toThrow(/at most 1024 parts/);
  });
});

describe("tagged unions", () => {
  test.each([
    [{ A: [], B: [] }, 1, 1, 1],
    [{ A: [i8], B: [i32, i8] }, 12, 4, 4],
    [{ A: [i8, double], B: [ptr] }, 24, 8, 8],
    [{ A: [fp128], B: [i8] }, 32, 16, 16],
    [{ A: [vectorType(i32, 8)] }, 64, 32, 32],
  ])("one is laid out as C's struct of a tag and a union: %#", (variants, size, align, offset) => {
    const module = new Module("m", { target });
    const { type, payloadOffset } = new TaggedUnion(module, "U", variants);
    expect([module.dataLayout.sizeOf(type), module.dataLayout.alignOf(type), payloadOffset]).toEqual([
      size,
      align,
      offset,
    ]);
  });

  test("a match must cover every variant, and names must exist", () => {
    const matching =
      (arms) =>
      (b, { module }) => {
        const option = new TaggedUnion(module, "Option", { None: [], Some: [i32] });
        option.match(b, option.make(b, "None"), arms);
      };
    expect(() => build(matching({ None: () => {} }))).toThrow(/no arm for Some/);
    expect(() => build(matching({ None: () => {}, Somee: () => {} }))).toThrow(
      /no variant "Somee". Did you mean "Some"/,
    );
  });

  test("values pass through calls whole, and constructors run by priority around main", async () => {
    const module = new Module("m", { target: "wasm32-wasip1" });
    const printf = module.declare("printf", { returns: i32, params: [ptr], variadic: true });
    const shape = new TaggedUnion(module, "Shape", { Dot: [], Pair: [i8, i64], Wide: [i64, i32] });
    const sum = module.define("sum", { returns: i64, params: [shape.type] }, (b, value) => {
      const add = (x, y) => b.add(b.sext(x, i64), b.sext(y, i64));
      b.ret(shape.matchValue(b, value, { Pair: add, Wide: add }, () => i64.const(-1)));
    });
    const saying = (text) => module.define(text, {}, (b) => b.call(printf, [b.cString(`${text} `)]));
    module.addConstructor(saying("second"));
    module.addConstructor(saying("first"), { priority: 200 });
    module.addDestructor(saying("last"));
    module.define("main", { returns: i32 }, (b) => {
      for (const value of [shape.make(b, "Dot"), shape.make(b, "Pair", [1, 2]), shape.make(b, "Wide", [2 ** 40, 1])])
        b.call(printf, [b.cString("%lld "), b.call(sum, [value])]);
      b.ret(0);
    });
    const { stdout } = await run(module, { engine: "wasm", capture: true, level: 0 });
    expect(stdout).toBe(`first second -1 3 ${2 ** 40 + 1} last `);
  });
});

test("a generator's values cannot be read as another type", () => {
  const module = new Module("m", { target: "x86_64-linux-gnu" });
  const ones = module.define("ones", { returns: ptr }, (b) => b.generator(i32, () => b.yield(1)));
  expect(() => module.define("f", {}, (b) => b.forEach(b.call(ones), ptr, () => {}))).toThrow("yields i32, not ptr");
});
