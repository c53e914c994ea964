// The libraries whose headers are measured, as Debian installs them.
import { readdirSync } from "node:fs";

export interface Library {
  readonly name: string;
  readonly target: string;
  readonly text: string;
  readonly includeDirs: readonly string[];
  /** The files that count as its own. */
  readonly files: RegExp;
  /** The types that its macros most often take, beside `int` and `void *`. */
  readonly types: readonly string[];
}

const LINUX = "x86_64-linux-gnu";

const LIBC_HEADERS = `assert.h complex.h ctype.h dirent.h dlfcn.h endian.h errno.h fcntl.h fenv.h float.h glob.h grp.h
  inttypes.h limits.h locale.h math.h netdb.h poll.h pthread.h pwd.h regex.h sched.h setjmp.h signal.h stdio.h stdlib.h
  string.h syslog.h termios.h time.h unistd.h wchar.h wctype.h arpa/inet.h netinet/in.h sys/epoll.h sys/ioctl.h sys/mman.h
  sys/param.h sys/resource.h sys/select.h sys/socket.h sys/stat.h sys/time.h sys/wait.h`.split(/\s+/);

function including(...headers: string[]): string {
  return headers.map((header) => `#include <${header}>\n`).join("");
}

const python = readdirSync("/usr/include").find((name) => /^python3\.\d+$/.test(name));

export const LIBRARIES: readonly Library[] = [
  {
    name: "libc",
    target: LINUX,
    text: `#define _GNU_SOURCE\n${including(...LIBC_HEADERS)}`,
    includeDirs: [],
    files: /^\/usr\/include\//,
    types: ["double", "fd_set *", "cpu_set_t *", "struct timeval *", "struct msghdr *", "struct stat *"],
  },
  {
    name: "Lua",
    target: LINUX,
    text: including("lua.h", "lauxlib.h", "lualib.h"),
    includeDirs: ["/usr/include/lua5.4"],
    files: /lua5\.4/,
    types: ["lua_State *", "luaL_Buffer *"],
  },
  {
    name: "CPython",
    target: LINUX,
    text: including("Python.h"),
    includeDirs: [`/usr/include/${python}`],
    files: /python3/,
    types: ["PyObject *", "PyTypeObject *"],
  },
  {
    name: "GMP",
    target: LINUX,
    text: including("stdio.h", "gmp.h"),
    includeDirs: [],
    files: /gmp/,
    types: ["mpz_ptr", "mpq_ptr", "mpf_ptr"],
  },
  {
    name: "GLib",
    target: LINUX,
    text: including("glib.h", "glib-object.h"),
    includeDirs: ["/usr/include/glib-2.0", "/usr/lib/x86_64-linux-gnu/glib-2.0/include"],
    files: /glib-2\.0/,
    types: ["GList *", "GArray *", "GNode *", "GValue *", "int *"],
  },
  {
    name: "SDL2",
    target: LINUX,
    text: including("SDL2/SDL.h"),
    includeDirs: [],
    files: /SDL2/,
    types: ["SDL_RWops *", "SDL_Surface *", "SDL_atomic_t *"],
  },
  {
    name: "windows.h",
    target: "x86_64-w64-windows-gnu",
    text: including("windows.h"),
    includeDirs: [],
    files: /mingw/,
    types: ["long *", "LIST_ENTRY *"],
  },
];
