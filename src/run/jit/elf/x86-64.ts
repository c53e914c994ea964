/** The relocations that the JIT rewrites or makes (x86-64 psABI, "Relocation Types"). */
export const R_X86_64 = {
  ABSOLUTE_64: 1,
  PC32: 2,
  PLT32: 4,
  ABSOLUTE_32: 10,
  ABSOLUTE_32S: 11,
  DTPOFF64: 17,
  TLSGD: 19,
  TLSLD: 20,
  DTPOFF32: 21,
} as const;
