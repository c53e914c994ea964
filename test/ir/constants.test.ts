import fc from "fast-check";
import {
  arrayType,
  bfloat,
  double,
  float,
  formatValue,
  fp128,
  half,
  i1,
  i8,
  i16,
  i32,
  i64,
  i128,
  ppc_fp128,
  ptr,
  stringConstant,
  structType,
  vectorType,
  x86_fp80,
} from "irsmith";
import { describe, expect, test } from "vitest";

describe("integers", () => {
  test("a bigint is exact", () => {
    const constant = i64.const(0xdf900294d8f554a5n);
    expect(constant.unsigned).toBe(0xdf900294d8f554a5n);
    expect(formatValue(constant)).toBe("i64 -2337365368286915419");
    expect(formatValue(i128.const(2n ** 127n - 1n))).toBe("i128 170141183460469231731687303715884105727");
  });

  test("a value may fit with or without a sign", () => {
    expect([i8.const(255), i8.const(-128), i1.const(true), i1.const(0)].map(formatValue)).toEqual([
      "i8 -1",
      "i8 -128",
      "i1 true",
      "i1 false",
    ]);
  });

  test.each([
    [() => i64.const(2 ** 53), /bigint/],
    [() => i8.const(256), /256 does not fit in i8, which holds -128 to 255/],
    [() => i8.const(-129), /does not fit/],
    [() => i64.const(2n ** 64n), /does not fit/],
    [() => i1.const(2), /does not fit/],
    [() => i32.const(1.5), /not a whole number/],
    [() => i32.const(Number.NaN), /not a whole number/],
    [() => i32.const("1"), /the string "1"/],
  ])("%# is refused", (make, message) => expect(make).toThrow(message));
});

describe("floats", () => {
  // The expected spellings are those of clang-22 for the same literals.
  test.each([
    [float.const(1.1), "float 0x3FF19999A0000000"],
    [float.const(1.5), "float 1.500000e+00"],
    [double.const(0.1), "double 1.000000e-01"],
    [double.const(1 / 3), "double 0x3FD5555555555555"],
    [double.const(0), "double 0.000000e+00"],
    [double.const(-0), "double -0.000000e+00"],
    [float.const(Number.NaN), "float 0x7FF8000000000000"],
    [float.fromBits(0x7f800001n), "float 0x7FF0000020000000"],
    [double.fromBits(0xfff0000000000123n), "double 0xFFF0000000000123"],
    [float.const(Number.NEGATIVE_INFINITY), "float 0xFFF0000000000000"],
    [half.const(1.1), "half 0xH3C66"],
    [half.const(65520), "half 0xH7C00"],
    [half.const(2 ** -24), "half 0xH0001"],
    [bfloat.const(1.1), "bfloat 0xR3F8D"],
    [x86_fp80.const("1.1"), "x86_fp80 0xK3FFF8CCCCCCCCCCCCCCD"],
    [x86_fp80.const(-0), "x86_fp80 0xK80000000000000000000"],
    [x86_fp80.const(Number.NaN), "x86_fp80 0xK7FFFC000000000000000"],
    [fp128.const("1.1"), "fp128 0xL999999999999999A3FFF199999999999"],
    [fp128.const(1.1), "fp128 0xLA0000000000000003FFF199999999999"],
    [ppc_fp128.const(1.5), "ppc_fp128 0xM3FF80000000000000000000000000000"],
  ])("%# is exact", (constant, text) => expect(formatValue(constant)).toBe(text));

  test("rounding agrees with the processor's", () => {
    const agrees = fc.property(
      fc.oneof(fc.double(), fc.double({ min: -1e-36, max: 1e-36 }), fc.double({ min: 1, max: 1e39 })),
      (x) => {
        expect(float.const(x).value).toBe(Math.fround(x));
        expect(fp128.const(x).value).toBe(x);
        if (Number.isFinite(x) && x !== 0) expect(double.const(String(x)).value).toBe(x);
      },
    );
    fc.assert(agrees, { seed: 1, numRuns: 2000 });
  });
});

describe("aggregates", () => {
  test("text is UTF-8", () => {
    expect(formatValue(stringConstant("é", { terminate: false }))).toBe('[2 x i8] c"\\C3\\A9"');
    expect(formatValue(stringConstant('a"\\\n'))).toBe('[5 x i8] c"a\\22\\\\\\0A\\00"');
  });

  test("elements take their types from the aggregate", () => {
    const type = structType([i8, double, ptr], { packed: true });
    expect(formatValue(type.const([1, 2, ptr.null()]))).toBe(
      "<{ i8, double, ptr }> <{ i8 1, double 2.000000e+00, ptr null }>",
    );
    expect(formatValue(arrayType(i16, 2).const(Uint16Array.of(1, 65535)))).toBe("[2 x i16] [i16 1, i16 -1]");
    expect(formatValue(vectorType(i32, 4, { scalable: true }).const(7))).toBe("<vscale x 4 x i32> splat (i32 7)");
  });

  test("wrong elements are refused", () => {
    expect(() => arrayType(i32, 3).const([1, 2])).toThrow("has 3 elements, but 2 were given");
    expect(() => arrayType(i32, 1).const([i64.const(1)])).toThrow("must be a constant of type i32");
    expect(() => arrayType(i8, 1).const(Int32Array.of(300))).toThrow("does not fit");
  });
});
