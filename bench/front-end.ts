// The "front end" input of docs/performance.md: a program generated as a language's compiler would generate it, with
// variables, loops, matches, structs, C calls, strings and a source location on every statement.
import {
  type Builder,
  DebugInfo,
  double,
  type IRFunction,
  i32,
  i64,
  Module,
  namedStruct,
  ptr,
  type Value,
} from "irsmith";
import { importC } from "irsmith/c";

/** The number of functions that gives about 219,000 instructions, the size at which builds are timed. */
export const BUILD_SIZE = 3_410;
/** The number of functions that gives about a million instructions, the size at which phases are timed. */
export const PHASE_SIZE = 15_600;

/** One function in this many is exported and called by `main`. Each of the others is called by the one after it. */
const GROUP_SIZE = 10;
const LINES_PER_FUNCTION = 20;
const RECORD_TYPES = 40;

const HEADER = `
  typedef struct { int quot, rem; } div_t;
  typedef struct { long long quot, rem; } lldiv_t;
  div_t div(int, int);
  lldiv_t lldiv(long long, long long);
  int atoi(const char *);
  int printf(const char *, ...);
`;

export interface FrontEndOptions {
  /** How many functions to generate, besides `main`. */
  readonly size: number;
  readonly target: string;
  /** The index of a function in which one constant differs, as after an edit that moves no line. */
  readonly edited?: number;
  /** The index of a function that gains a line, which moves all the code after it. */
  readonly lengthened?: number;
}

/** A program that prints one line, `checksum N`, and exits with 0. */
export function generateFrontEnd(options: FrontEndOptions): Module {
  const module = new Module("program.toy", { target: options.target });
  const generator = new Generator(module, options);
  const exported: IRFunction[] = [];
  let previous: IRFunction | undefined;
  for (let index = 0; index < options.size; index++) {
    const isExported = index % GROUP_SIZE === GROUP_SIZE - 1 || index === options.size - 1;
    const fn = generator.step(index, isExported, previous);
    if (isExported) exported.push(fn);
    previous = isExported ? undefined : fn;
  }
  generator.main(exported);
  return module;
}

class Generator {
  private readonly module: Module;
  private readonly options: FrontEndOptions;
  private readonly libc;
  private readonly debug;
  private readonly int;
  private readonly records;

  constructor(module: Module, options: FrontEndOptions) {
    this.module = module;
    this.options = options;
    this.libc = importC(module, HEADER);
    const debug = new DebugInfo(module, { directory: "/src", producer: "toyc" });
    const [int, long] = [debug.basicType("int", i32), debug.basicType("long", i64)];
    const real = debug.basicType("real", double);
    this.debug = debug;
    this.int = int;
    this.records = Array.from({ length: RECORD_TYPES }, (_, index) => ({
      type: namedStruct(`Account${index}`, [i32, i64, double]),
      pointer: debug.pointerType(debug.structType(`Account${index}`, { count: int, balance: long, rate: real })),
    }));
  }

  private firstLine(index: number): number {
    return 1 + index * LINES_PER_FUNCTION + (index > (this.options.lengthened ?? Infinity) ? 1 : 0);
  }

  step(index: number, isExported: boolean, callee: IRFunction | undefined): IRFunction {
    const { module, debug, libc, int } = this;
    const record = this.records[index % RECORD_TYPES];
    const linkage = isExported ? "external" : "internal";
    const signature = { returns: i32, params: { account: ptr, seed: i32 }, linkage } as const;

    return module.define(`program.step${index}`, signature, (b, accountArgument, seedArgument) => {
      let line = this.firstLine(index);
      const statement = (column: number): void => debug.at(b, ++line, column);
      debug.function(b, { name: `step${index}`, line, returns: int, params: { account: record.pointer, seed: int } });
      const account = b.variable(accountArgument, "account.addr");
      debug.parameter(b, "account", account);
      const seed = b.variable(seedArgument, "seed.addr");
      debug.parameter(b, "seed", seed);
      const field = (position: number, name: string): Value => b.structGep(record.type, account.get(), position, name);

      if (index === this.options.lengthened) line++;
      statement(3);
      const total = b.variable(i32.const(index === this.options.edited ? -1 : index % 997), "total");
      debug.local(b, "total", int, total);

      statement(3);
      b.forRange(0, b.and(seed.get(), 7), (turn) => {
        debug.block(b, { line, column: 20 }, () => {
          statement(5);
          const sum = b.add(b.mul(total.get(), 31 + (index % 50)), turn);
          total.set(b.xor(sum, b.load(i32, field(0, "count"))));
        });
      });

      statement(3);
      const arm = (emit: (value: Value) => Value) => (): void => {
        statement(5);
        total.set(emit(total.get()));
      };
      b.match(
        b.and(total.get(), 7),
        [
          [0, arm((value) => b.add(value, index))],
          [[1, 2], arm((value) => b.lshr(value, 1 + (index % 5)))],
        ],
        arm((value) => b.sub(value, seed.get())),
      );

      statement(3);
      total.set(index % 2 === 0 ? this.divide(b, total.get(), index) : this.divideLong(b, total.get(), index));

      statement(3);
      b.if(b.icmp("eq", b.and(total.get(), 3), index % 4), () => {
        statement(5);
        const count = field(0, "count");
        b.store(b.add(b.load(i32, count), libc.call(b, "atoi", [`${index} apples`])), count);
      });

      statement(3);
      b.ret(callee === undefined ? total.get() : b.call(callee, [account.get(), total.get()]));
    });
  }

  private divide(b: Builder, value: Value, index: number): Value {
    const result = this.libc.call(b, "div", [value, 3 + (index % 11)]);
    return b.add(result.get("quot"), result.get("rem"));
  }

  private divideLong(b: Builder, value: Value, index: number): Value {
    const result = this.libc.call(b, "lldiv", [b.sext(value, i64), 3 + (index % 11)]);
    return b.trunc(b.add(result.get("quot"), result.get("rem")), i32);
  }

  main(exported: readonly IRFunction[]): void {
    const { module, debug, libc, int } = this;
    module.define("main", { returns: i32 }, (b) => {
      let line = this.firstLine(this.options.size);
      debug.function(b, { line, returns: int });
      const { type } = this.records[0];
      const account = b.variable(type.zero(), "account");
      const checksum = b.variable(i32.const(1), "checksum");
      for (const fn of exported) {
        debug.at(b, ++line, 3);
        checksum.set(b.call(fn, [account.address, checksum.get()]));
      }
      debug.at(b, ++line, 3);
      libc.call(b, "printf", ["checksum %d\n", checksum.get()]);
      b.ret(0);
    });
  }
}
