// The workload as pasted strings, with no checks: what many compilers do today. Usage: template-strings SIZE FILE.
import { writeFileSync } from "node:fs";
import { report } from "./report.ts";

function loop(n: number, k: number): string {
  const id = (offset: number): string => `%${20 * k + offset}`;
  return `
head${k}:
  %i${k} = phi i32 [ 0, %${k === 0 ? "entry" : `head${k - 1}`} ], [ %next${k}, %latch${k} ]
  ${id(0)} = icmp slt i32 %i${k}, %a
  br i1 ${id(0)}, label %body${k}, label %${k < 2 ? `head${k + 1}` : "exit"}

body${k}:
  ${id(1)} = sext i32 %i${k} to i64
  ${id(2)} = getelementptr inbounds i32, ptr %p, i64 ${id(1)}
  %v${k} = load i32, ptr ${id(2)}, align 4
  ${id(3)} = load i32, ptr %acc, align 4
  ${id(4)} = mul i32 %v${k}, ${((7 * n + k) % 1000) + 2}
  ${id(5)} = add i32 ${id(4)}, ${id(3)}
  ${id(6)} = shl i32 ${id(5)}, ${k + 1}
  ${id(7)} = xor i32 ${id(6)}, ${id(5)}
  ${id(8)} = sub i32 ${id(7)}, %i${k}
  store i32 ${id(8)}, ptr %acc, align 4
  ${id(9)} = sitofp i32 ${id(8)} to double
  ${id(10)} = load double, ptr %facc, align 8
  ${id(11)} = fmul double ${id(9)}, ${(n % 64) + 0.5}
  ${id(12)} = fadd double ${id(11)}, ${id(10)}
  store double ${id(12)}, ptr %facc, align 8
  ${id(13)} = and i32 ${id(8)}, 255
  ${id(14)} = icmp eq i32 ${id(13)}, ${k}
  br i1 ${id(14)}, label %then${k}, label %latch${k}

then${k}:
  ${id(15)} = getelementptr inbounds i32, ptr %p, i64 ${k + 1}
  %r${k} = call i32 @f${Math.floor((n * (k + 1)) / 4)}(i32 ${id(8)}, ptr ${id(15)}, double ${id(12)})
  ${id(16)} = add i32 %r${k}, %v${k}
  store i32 ${id(16)}, ptr ${id(2)}, align 4
  br label %latch${k}

latch${k}:
  ${id(17)} = phi i32 [ ${id(8)}, %body${k} ], [ ${id(16)}, %then${k} ]
  ${id(18)} = or i32 ${id(17)}, 1
  store i32 ${id(18)}, ptr %acc, align 4
  %next${k} = add i32 %i${k}, 1
  br label %head${k}
`;
}

function define(n: number): string {
  return `
define i32 @f${n}(i32 %a, ptr %p, double %x) {
entry:
  %acc = alloca i32, align 4
  %facc = alloca double, align 8
  store i32 %a, ptr %acc, align 4
  store double %x, ptr %facc, align 8
  br label %head0
${loop(n, 0)}${loop(n, 1)}${loop(n, 2)}
exit:
  %60 = load i32, ptr %acc, align 4
  ret i32 %60
}
`;
}

const [size, file] = process.argv.slice(2);
const functions = Array.from({ length: Number(size) }, (_, n) => define(n));
writeFileSync(file, `source_filename = "workload"\n${functions.join("")}`);
report();
