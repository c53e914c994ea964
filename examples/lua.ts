// Embeds Lua in a program that is built from Lua's real headers. Much of their interface is macros, such as lua_pcall,
// lua_pop and luaL_newlib, and they are called like any function.
// Usage: npx tsx examples/lua.ts [SCRIPT]    It needs Lua 5.4's headers and library (Debian's liblua5.4-dev).
import { i32, Module } from "irsmith";
import { importC } from "irsmith/c";
import { defaultTarget, preprocess, run } from "irsmith/run";

const DEFAULT_SCRIPT = 'print(maths.name, maths.gcd(1071, 462), pcall(maths.gcd, "one"))';

const target = defaultTarget();
const module = new Module("embed", { target });
const headers = ["stdio.h", "lua.h", "lauxlib.h", "lualib.h"].map((name) => `#include <${name}>\n`).join("");
const lua = importC(module, await preprocess(headers, { target, includeDirs: ["/usr/include/lua5.4"] }));

const gcd = lua.define("gcd", { type: "lua_CFunction", linkage: "internal" }, (b, L) => {
  const [first, second] = [1, 2].map((index) => b.variable(lua.call(b, "luaL_checkinteger", [L, index])));
  b.while(
    () => b.icmp("ne", second.get(), 0),
    () => {
      const remainder = b.srem(first.get(), second.get());
      first.set(second.get());
      second.set(remainder);
    },
  );
  lua.call(b, "lua_pushinteger", [L, first.get()]);
  lua.ret(b, 1);
});

lua.global("maths_functions", "const luaL_Reg[]", [{ name: "gcd", func: gcd }, {}], { linkage: "internal" });

module.define("main", { returns: i32 }, (b) => {
  const L = lua.call(b, "luaL_newstate");
  lua.call(b, "luaL_openlibs", [L]);
  lua.call(b, "luaL_newlib", [L, lua.variable(b, "maths_functions")]);
  lua.call(b, "lua_pushliteral", [L, "maths"]);
  lua.call(b, "lua_setfield", [L, -2, "name"]);
  lua.call(b, "lua_setglobal", [L, "maths"]);

  const failed = lua.call(b, "luaL_dostring", [L, process.argv[2] ?? DEFAULT_SCRIPT]);
  b.if(b.icmp("ne", failed, 0), () => {
    lua.call(b, "fprintf", [lua.variable(b, "stderr"), "%s\n", lua.call(b, "lua_tostring", [L, -1])]);
    lua.call(b, "lua_pop", [L, 1]);
  });
  lua.call(b, "lua_close", [L]);
  b.ret(failed);
});

process.exitCode = (await run(module, { libraries: ["lua5.4"] })).status;
