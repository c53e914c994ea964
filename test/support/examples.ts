import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { buildSync } from "esbuild";
import { type ToolOptions, tryTool } from "./tools.ts";

export const ROOT = fileURLToPath(new URL("../..", import.meta.url));
export const MANDELBROT = `${ROOT}examples/pebble/mandelbrot.pebble`;

/** Runs a script of examples/ on the built package, which starts far faster than compiling its source each time. */
export function example(script: string, args: string[], options: ToolOptions = {}) {
  const outfile = `${ROOT}out/examples/${process.pid}/${script}.js`;
  const entryPoints = [`${ROOT}examples/${script}`];
  buildSync({ entryPoints, outfile, bundle: true, format: "esm", platform: "node", external: ["irsmith"] });
  return tryTool(process.execPath, [outfile, ...args], options);
}

export const CALL_C_OUTPUT = `div(17, 5) = 3, 2
38 divided by 7 to 10, sorted by remainder:
  4 r 2
  5 r 3
  4 r 6
  3 r 8
`;

/** What mandelbrot.pebble must print, and how often it takes a step, computed here with no compiler. */
export function mandelbrot() {
  let text = "";
  let inside = 0;
  let stepCount = 0;
  for (let row = 0; row < 21; row++) {
    for (let column = 0; column < 64; column++) {
      const c = { re: column / 23 - 2.1, im: row / 9 - 10 / 9 };
      let steps = 0;
      for (let re = 0, im = 0; steps < 60 && re * re + im * im <= 4; steps++) {
        [re, im] = [re * re - im * im + c.re, 2 * re * im + c.im];
      }
      text += steps >= 60 ? "#" : steps > 10 ? "+" : steps > 4 ? "." : " ";
      inside += steps === 60 ? 1 : 0;
      stepCount += steps;
    }
    text += "\n";
  }
  return {
    text: `${text}${inside} points inside: ${Math.floor(inside / 12)} dozen and ${inside % 12}\n`,
    inside,
    stepCount,
  };
}

/** Type-checks the programs in a folder as a user's strict project would. */
export function typeCheck(folder: string) {
  const compilerOptions = {
    strict: true,
    noEmit: true,
    module: "nodenext",
    target: "es2023",
    lib: ["es2023"],
    types: ["node"],
  };
  writeFileSync(join(folder, "tsconfig.json"), JSON.stringify({ compilerOptions }));
  return tryTool(process.execPath, [join(ROOT, "node_modules/typescript/bin/tsc"), "-p", folder]);
}
