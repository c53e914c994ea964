// Programs on real libraries, whose interfaces are largely macros and inline functions.
import { readdirSync } from "node:fs";
import { type Builder, i32, Module, type Value } from "irsmith";
import { type CLibrary, type CMacroArgument, importC } from "irsmith/c";
import { preprocess, run } from "irsmith/run";
import { expect, test } from "vitest";
import { example } from "../../support/examples.ts";

const target = "x86_64-linux-gnu";

interface Program {
  readonly b: Builder;
  readonly lib: CLibrary;
  call(name: string, ...args: CMacroArgument[]): ReturnType<CLibrary["call"]>;
}

async function outputOf(
  headers: string,
  options: { includeDirs?: string[]; libraries?: string[] },
  main: (program: Program) => void,
) {
  const includes = `${headers} stdio.h`.replace(/(\S+)\s*/g, "#include <$1>\n");
  const lib = importC(
    new Module("test", { target }),
    await preprocess(includes, { target, includeDirs: options.includeDirs }),
  );
  lib.module.define("main", { returns: i32 }, (b) => {
    main({ b, lib, call: (name, ...args) => lib.call(b, name, args) });
    b.ret(0);
  });
  const { status, stdout, stderr } = await run(lib.module, {
    capture: true,
    engine: "clang",
    libraries: options.libraries,
  });
  expect({ status, stderr }).toEqual({ status: 0, stderr: "" });
  return stdout;
}

test("Lua, in the example", () => {
  const message = "bad argument #1 to '?' (number expected, got string)";
  expect(example("lua.ts", [])).toMatchObject({ status: 0, stdout: `maths\t21\tfalse\t${message}\n` });
});

test("libc", async () => {
  const headers =
    "errno.h ctype.h math.h pthread.h signal.h stddef.h unistd.h sys/mman.h sys/param.h sys/queue.h sys/select.h sys/stat.h";
  const output = await outputOf(headers, { libraries: ["m"] }, ({ b, lib, call }) => {
    const status = lib.alloca(b, "struct stat");
    call("stat", "/", status.address);
    call("printf", "%d %d\n", call("S_ISDIR", status.get("st_mode")), b.icmp("sgt", status.get("st_mtime"), -1));

    const mapped = call("mmap", null, 0, lib.constant("PROT_READ"), lib.constant("MAP_PRIVATE"), -1, 0);
    const errno = lib.variable(b, "errno");
    call("printf", "%d %d\n", b.icmp("eq", mapped, lib.constant("MAP_FAILED")), b.icmp("ne", errno.get(), 0));

    const set = lib.alloca(b, "fd_set");
    call("FD_ZERO", set.address);
    call("FD_SET", 70, set.address);
    call("printf", "%d %d\n", call("FD_ISSET", 70, set.address), call("FD_ISSET", 6, set.address));

    const counter = lib.alloca(b, "int", 5);
    const next = () => {
      counter.set(b.add(counter.get(), 1));
      return counter.get();
    };
    call("printf", "%d %d\n", call("MAX", next(), 2), counter);
    call("printf", "%d %zu\n", call("isnan", lib.constant("NAN")), call("offsetof", "struct stat", "st_size"));

    const local = lib.alloca(b, "pthread_mutex_t", lib.constant("PTHREAD_MUTEX_INITIALIZER"));
    const shared = lib.global("lock", "pthread_mutex_t", "PTHREAD_MUTEX_INITIALIZER");
    const locks = [local.address, shared, shared].map((mutex) => call("pthread_mutex_trylock", mutex));
    call("printf", "%d %d %d\n", ...locks);

    const action = lib.alloca(b, "struct sigaction", { sa_handler: lib.constant("SIG_IGN") });
    call("sigaction", lib.variable(b, "SIGRTMIN"), action.address, null);
    call("raise", lib.variable(b, "SIGRTMIN"));
  });
  expect(output).toBe("1 1\n1 1\n1 0\n6 6\n1 48\n0 0 16\n");
});

test("GMP", async () => {
  const output = await outputOf("gmp.h", { libraries: ["gmp"] }, ({ b, lib, call }) => {
    const n = lib.alloca(b, "mpz_t");
    call("mpz_init", n);
    call("mpz_fac_ui", n, 25);
    call("mpz_neg", n, n);
    call(
      "gmp_printf",
      "%Zd %d %d %d",
      n,
      call("mpz_sgn", n),
      call("mpz_odd_p", n),
      b.icmp("slt", call("mpz_cmp_ui", n, 0), 0),
    );
    call("mpz_clear", n);
  });
  expect(output).toBe("-15511210043330985984000000 -1 0 1");
});

test("CPython", async () => {
  const python = readdirSync("/usr/include").find((name) => /^python3\.\d+$/.test(name)) as string;
  const options = { includeDirs: [`/usr/include/${python}`], libraries: [python] };
  const output = await outputOf("Python.h", options, ({ b, lib, call }) => {
    const twice = lib.define("twice", "PyCFunction", (inner, _self, n) => {
      lib.ret(inner, lib.call(inner, "PyNumber_Add", [n, n]));
    });
    const method = { ml_name: "twice", ml_meth: twice, ml_flags: lib.constant("METH_O") };
    const definition = lib.global("definition", "PyModuleDef", {
      m_base: lib.constant("PyModuleDef_HEAD_INIT"),
      m_name: "ours",
      m_size: -1,
      m_methods: lib.global("methods", "PyMethodDef[]", [method, {}]),
    });
    const init = lib.define("init", "PyObject *(void)", (inner) =>
      lib.ret(inner, lib.call(inner, "PyModule_Create", [definition])),
    );
    call("PyImport_AppendInittab", "ours", init);
    call("Py_Initialize");
    call("PyRun_SimpleString", "import ours; print(ours.twice(21), flush=True)");

    const list = call("PyList_New", 1);
    call("PyList_SET_ITEM", list, 0, call("Py_NewRef", lib.constant("Py_None")));
    call("Py_INCREF", list);
    const name = lib.object(b, "PyObject", list).get("ob_type->tp_name");
    const isNone = call("Py_IsNone", call("PyList_GET_ITEM", list, 0));
    call("printf", "%s %zd %d %d", name, call("Py_REFCNT", list), call("PyList_Check", list), isNone);
    const held = lib.alloca(b, "PyObject *", list);
    call("Py_CLEAR", held);
    call("printf", " %zd %p", call("Py_REFCNT", list), held);
  });
  expect(output).toBe("42\nlist 2 1 1 1 (nil)");
});

test("GLib", async () => {
  const includeDirs = ["/usr/include/glib-2.0", "/usr/lib/x86_64-linux-gnu/glib-2.0/include"];
  const output = await outputOf(
    "glib-object.h",
    { includeDirs, libraries: ["gobject-2.0", "glib-2.0"] },
    ({ b, lib, call }) => {
      const onNotify = lib.define(
        "on_notify",
        "void (GObject *, GParamSpec *, gpointer)",
        (inner, _object, _spec, data) => {
          lib.call(inner, "printf", ["notified %d\n", lib.call(inner, "GPOINTER_TO_INT", [data])]);
        },
      );
      const object = call("g_object_new", lib.constant("G_TYPE_OBJECT"), null);
      call("g_signal_connect", object, "notify", call("G_CALLBACK", onNotify), call("GINT_TO_POINTER", 7));
      call("g_signal_emit_by_name", object, "notify", call("g_param_spec_boolean", "on", null, null, 0, 3));
      call("g_assert", call("G_IS_OBJECT", object));

      const array = call("g_array_new", 0, 0, 8);
      call("g_array_append_val", array, lib.alloca(b, "double", 1.5));
      lib.variable(b, "g_array_index", [array, "double", 0]).set(2.5);
      const value = lib.alloca(b, "GValue", "G_VALUE_INIT");
      call("g_value_init", value.address, lib.constant("G_TYPE_INT"));
      const numbers: Value = call("g_new0", "gint", 4);
      const text = call("g_string_new", "a");
      call("g_string_append_c", text, 98);
      const first = call("g_array_index", array, lib.type("double"), 0);
      const str = lib.object(b, "GString", text).get("str");
      call("printf", "%g %d %d %s", first, call("G_VALUE_HOLDS_INT", value.address), b.load(i32, numbers), str);
    },
  );
  expect(output).toBe("notified 7\n2.5 1 0 ab");
});

test("SDL2", async () => {
  const output = await outputOf("SDL2/SDL.h", { libraries: ["SDL2"] }, ({ b, lib, call }) => {
    const format = lib.constant("SDL_PIXELFORMAT_ARGB8888");
    const [from, to] = [0, 1].map(() => call("SDL_CreateRGBSurfaceWithFormat", 0, 4, 4, 32, format));
    call("SDL_FillRect", from, null, 0xff102030);
    call("SDL_BlitSurface", from, null, to, null);
    const pixel = b.load(i32, lib.object(b, "SDL_Surface", to).get("pixels"));
    const version = lib.alloca(b, "SDL_version");
    call("SDL_VERSION", version.address);
    const isInside = call(
      "SDL_PointInRect",
      lib.alloca(b, "SDL_Point", [1, 1]).address,
      lib.alloca(b, "SDL_Rect", [0, 0, 2, 2]).address,
    );
    call(
      "printf",
      "%x %d %d %d",
      call("SDL_SwapBE32", pixel),
      call("SDL_BYTESPERPIXEL", format),
      version.get("major"),
      isInside,
    );
  });
  expect(output).toBe("302010ff 4 2 1");
});
