struct pair { int64_t low, high; };

// On x86-64 Linux one register is left
// for `span`, which needs two. It goes
// on the stack, and `last` overtakes it.
void crowded(int a, int b, int c, int d,
             int e, struct pair span,
             int last);

long double scale(long double by,
                  _Complex float z);

int printf(const char *format, ...);
