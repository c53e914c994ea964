// Compresses a file through zlib and restores it, with a program that is built from zlib's real header.
// Usage: npx tsx examples/zlib.ts FILE [FOLDER]    It writes NAME.z and NAME.restored in FOLDER, or beside FILE.
import { readFileSync, statSync } from "node:fs";
import { basename, dirname, join } from "node:path";
import { type Builder, i32, Module, ptr, type Value } from "irsmith";
import { type CObject, c, importC } from "irsmith/c";
import { defaultTarget, preprocess, run } from "irsmith/run";

const CHUNK = 16_384;

const target = defaultTarget();
const module = new Module("zpipe", { target });
const lib = importC(module, await preprocess("#include <stdio.h>\n#include <stdlib.h>\n#include <zlib.h>", { target }));

function failIf(b: Builder, condition: Value, message: string): void {
  b.if(condition, () => {
    lib.call(b, "puts", [message]);
    lib.call(b, "exit", [1]);
  });
}

function open(b: Builder, path: Value, mode: string): Value {
  const file = lib.call(b, "fopen", [path, mode]);
  failIf(b, b.icmp("eq", file, ptr.null()), "cannot open a file");
  return file;
}

/** Defines a function that feeds one file through `deflate` or `inflate` into another. */
function definePump(step: "deflate" | "inflate", start: (b: Builder, stream: CObject) => Value) {
  return module.define(`${step}_file`, { params: { from: ptr, to: ptr } }, (b, from, to) => {
    const [source, sink] = [open(b, from, "rb"), open(b, to, "wb")];
    const [input, output] = [0, 1].map(() => lib.alloca(b, c.array(c.unsignedChar, CHUNK)));
    const stream = lib.alloca(b, "z_stream", {});
    failIf(b, b.icmp("ne", start(b, stream), lib.constant("Z_OK")), "cannot start zlib");

    b.loop(() => {
      b.if(b.icmp("eq", stream.get("avail_in"), 0), () => {
        stream.set("avail_in", lib.as("size_t", lib.call(b, "fread", [input, 1, CHUNK, source])));
        stream.set("next_in", input);
      });
      stream.set("next_out", output);
      stream.set("avail_out", CHUNK);
      const isLast = b.icmp("eq", stream.get("avail_in"), 0);
      const flush = b.select(isLast, lib.constant("Z_FINISH"), lib.constant("Z_NO_FLUSH"));
      const status = lib.call(b, step, [stream.address, flush]);
      const produced = b.sub(i32.const(CHUNK), stream.get("avail_out"));
      lib.call(b, "fwrite", [output, 1, lib.as("uInt", produced), sink]);
      b.if(b.icmp("eq", status, lib.constant("Z_STREAM_END")), () => b.break());
      failIf(b, b.and(b.icmp("ne", status, lib.constant("Z_OK")), b.icmp("eq", produced, 0)), `${step} failed`);
    });

    lib.call(b, `${step}End`, [stream.address]);
    lib.call(b, "fclose", [source]);
    failIf(b, b.icmp("ne", lib.call(b, "fclose", [sink]), 0), "cannot write a file");
  });
}

// deflateInit and inflateInit are macros, which add these arguments so that zlib can check our idea of z_stream.
const check = [lib.constant("ZLIB_VERSION"), lib.sizeOf("z_stream")];
const compress = definePump("deflate", (b, stream) =>
  lib.call(b, "deflateInit_", [stream.address, lib.constant("Z_BEST_COMPRESSION"), ...check]),
);
const restore = definePump("inflate", (b, stream) => lib.call(b, "inflateInit_", [stream.address, ...check]));

module.define("main", { returns: i32, params: { argc: i32, argv: ptr } }, (b, _argc, argv) => {
  const [original, packed, restored] = [1, 2, 3].map((index) => b.load(ptr, b.gep(ptr, argv, [index])));
  b.call(compress, [original, packed]);
  b.call(restore, [packed, restored]);
  b.ret(0);
});

const [file, folder] = process.argv.slice(2);
if (file === undefined) {
  console.error("Usage: npx tsx examples/zlib.ts FILE [FOLDER]");
  process.exit(2);
}
const stem = join(folder ?? dirname(file), basename(file));
const [packed, restored] = [`${stem}.z`, `${stem}.restored`];
const { status } = await run(module, { args: [file, packed, restored], libraries: ["z"] });
if (status !== 0) process.exit(status);
const isSame = readFileSync(file).equals(readFileSync(restored));
console.log(
  `${statSync(file).size} bytes, ${statSync(packed).size} compressed, restored ${isSame ? "intact" : "WRONGLY"}`,
);
process.exitCode = isSame ? 0 : 1;
