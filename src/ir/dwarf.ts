// The enumerated constants of debug info: DWARF 5's, vendors' extensions, and LLVM's own.

/** A set of named numbers. Names carry their prefix, as in `DW_TAG_member`. */
export class Enumeration {
  /** What a member is called in messages. */
  readonly what: string;
  readonly prefix: string;
  private readonly listing: string;
  /** The names that came after LLVM 16, under the first version that has them. */
  private readonly additions: Readonly<Record<number, string>>;
  private codes: Map<string, number> | undefined = undefined;
  private namesByCode: Map<number, string> | undefined = undefined;

  /** In the listing, as in a C enum, a name without `=` stands for one more than the name before it. */
  constructor(what: string, prefix: string, listing: string, additions: Readonly<Record<number, string>> = {}) {
    this.what = what;
    this.prefix = prefix;
    this.listing = listing;
    this.additions = additions;
  }

  /** The names that a version of LLVM has. */
  asOf(llvm: number): Enumeration {
    const later = Object.entries(this.additions).flatMap(([since, names]) =>
      Number(since) > llvm ? names.split(" ") : [],
    );
    if (later.length === 0) return this;
    const entries = Array.from(this.members, ([name, code]) => [name.slice(this.prefix.length), code] as const);
    const kept = entries.filter(([name]) => !later.includes(name));
    return new Enumeration(this.what, this.prefix, kept.map((entry) => entry.join("=")).join(" "));
  }

  /** Every name with its number, by rising number. */
  get members(): ReadonlyMap<string, number> {
    if (this.codes !== undefined) return this.codes;
    this.codes = new Map();
    let next = 0;
    for (const entry of this.listing.split(/\s+/)) {
      const [name, code] = entry.split("=");
      if (code !== undefined) next = Number(code);
      this.codes.set(this.prefix + name, next++);
    }
    return this.codes;
  }

  code(name: string): number | undefined {
    return this.members.get(name);
  }

  name(code: number): string | undefined {
    this.namesByCode ??= new Map(Array.from(this.members, ([name, value]) => [value, name]));
    return this.namesByCode.get(code);
  }
}

export const dwarfTags = new Enumeration(
  "DWARF tag",
  "DW_TAG_",
  `null array_type class_type entry_point enumeration_type formal_parameter imported_declaration=0x8 label=0xa
  lexical_block member=0xd pointer_type=0xf reference_type compile_unit string_type structure_type
  subroutine_type=0x15 typedef union_type unspecified_parameters variant common_block common_inclusion inheritance
  inlined_subroutine module ptr_to_member_type set_type subrange_type with_stmt access_declaration base_type
  catch_block const_type constant enumerator file_type friend namelist namelist_item packed_type subprogram
  template_type_parameter template_value_parameter thrown_type try_block variant_part variable volatile_type
  dwarf_procedure restrict_type interface_type namespace imported_module unspecified_type partial_unit
  imported_unit condition=0x3f shared_type type_unit rvalue_reference_type template_alias coarray_type
  generic_subrange dynamic_type atomic_type call_site call_site_parameter skeleton_unit immutable_type
  MIPS_loop=0x4081 format_label=0x4101 function_template class_template GNU_BINCL GNU_EINCL
  GNU_template_template_param GNU_template_parameter_pack GNU_formal_parameter_pack GNU_call_site
  GNU_call_site_parameter APPLE_property=0x4200 SUN_function_template SUN_class_template SUN_struct_template
  SUN_union_template SUN_indirect_inheritance SUN_codeflags SUN_memop_info SUN_omp_child_func SUN_rtti_descriptor
  SUN_dtor_info SUN_dtor SUN_f90_interface SUN_fortran_vax_structure SUN_hi=0x42ff LLVM_ptrauth_type
  ALTIUM_circ_type=0x5101 ALTIUM_mwa_circ_type ALTIUM_rev_carry_type ALTIUM_rom=0x5111 LLVM_annotation=0x6000
  GHS_namespace=0x8004 GHS_using_namespace GHS_using_declaration GHS_template_templ_param UPC_shared_type=0x8765
  UPC_strict_type UPC_relaxed PGI_kanji_type=0xa000 PGI_interface_block=0xa020 BORLAND_property=0xb000
  BORLAND_Delphi_string BORLAND_Delphi_dynamic_array BORLAND_Delphi_set BORLAND_Delphi_variant`,
);

export const dwarfEncodings = new Enumeration(
  "DWARF type encoding",
  "DW_ATE_",
  `address=0x1 boolean complex_float float signed signed_char unsigned unsigned_char imaginary_float packed_decimal
  numeric_string edited signed_fixed unsigned_fixed decimal_float UTF UCS ASCII HP_complex_float=0x81 HP_float128
  HP_complex_float128 HP_floathpintel HP_imaginary_float90 HP_imaginary_float128`,
);

export const dwarfLanguages = new Enumeration(
  "DWARF language",
  "DW_LANG_",
  `C89=0x1 C Ada83 C_plus_plus Cobol74 Cobol85 Fortran77 Fortran90 Pascal83 Modula2 Java C99 Ada95 Fortran95 PLI
  ObjC ObjC_plus_plus UPC D Python OpenCL Go Modula3 Haskell C_plus_plus_03 C_plus_plus_11 OCaml Rust C11 Swift
  Julia Dylan C_plus_plus_14 Fortran03 Fortran08 RenderScript BLISS Kotlin Zig Crystal C_plus_plus_17=0x2a
  C_plus_plus_20 C17 Fortran18 Ada2005 Ada2012 HIP Assembly C_sharp Mojo GLSL GLSL_ES HLSL OpenCL_CPP
  CPP_for_OpenCL SYCL Metal=0x3d Ruby=0x40 Move Hylo Mips_Assembler=0x8001 GOOGLE_RenderScript=0x8e57
  BORLAND_Delphi=0xb000`,
  {
    17: "Mojo",
    19: "HIP Assembly C_sharp GLSL GLSL_ES HLSL OpenCL_CPP CPP_for_OpenCL SYCL Ruby Move Hylo",
    20: "Metal",
  },
);

export const dwarfLanguageNames = new Enumeration(
  "DWARF source language name",
  "DW_LNAME_",
  `Ada=0x1 BLISS C C_plus_plus Cobol Crystal D Dylan Fortran Go Haskell Java Julia Kotlin Modula2 Modula3 ObjC
  ObjC_plus_plus OCaml OpenCL_C Pascal PLI Python RenderScript Rust Swift UPC Zig Assembly C_sharp Mojo GLSL
  GLSL_ES HLSL OpenCL_CPP CPP_for_OpenCL SYCL Ruby Move Hylo HIP Metal=0x2c`,
  { 23: "HIP" },
);

export const dwarfConventions = new Enumeration(
  "DWARF calling convention",
  "DW_CC_",
  `normal=0x1 program nocall pass_by_reference pass_by_value GNU_renesas_sh=0x40 GNU_borland_fastcall_i386
  BORLAND_safecall=0xb0 BORLAND_stdcall BORLAND_pascal BORLAND_msfastcall BORLAND_msreturn BORLAND_thiscall
  BORLAND_fastcall LLVM_vectorcall=0xc0 LLVM_Win64 LLVM_X86_64SysV LLVM_AAPCS LLVM_AAPCS_VFP LLVM_IntelOclBicc
  LLVM_SpirFunction LLVM_DeviceKernel LLVM_Swift LLVM_PreserveMost LLVM_PreserveAll LLVM_X86RegCall LLVM_M68kRTD
  LLVM_PreserveNone LLVM_RISCVVectorCall LLVM_SwiftTail LLVM_RISCVVLSCall GDB_IBM_OpenCL=0xff`,
  {
    18: "LLVM_M68kRTD",
    19: "LLVM_PreserveNone LLVM_RISCVVectorCall LLVM_SwiftTail",
    21: "LLVM_DeviceKernel LLVM_RISCVVLSCall",
  },
);

export const dwarfOperations = new Enumeration(
  "DWARF operation",
  "DW_OP_",
  `addr=0x3 deref=0x6 const1u=0x8 const1s const2u const2s const4u const4s const8u const8s constu consts dup drop
  over pick swap rot xderef abs and div minus mod mul neg not or plus plus_uconst shl shr shra xor bra eq ge gt le
  lt ne skip lit0 lit1 lit2 lit3 lit4 lit5 lit6 lit7 lit8 lit9 lit10 lit11 lit12 lit13 lit14 lit15 lit16 lit17
  lit18 lit19 lit20 lit21 lit22 lit23 lit24 lit25 lit26 lit27 lit28 lit29 lit30 lit31 reg0 reg1 reg2 reg3 reg4
  reg5 reg6 reg7 reg8 reg9 reg10 reg11 reg12 reg13 reg14 reg15 reg16 reg17 reg18 reg19 reg20 reg21 reg22 reg23
  reg24 reg25 reg26 reg27 reg28 reg29 reg30 reg31 breg0 breg1 breg2 breg3 breg4 breg5 breg6 breg7 breg8 breg9
  breg10 breg11 breg12 breg13 breg14 breg15 breg16 breg17 breg18 breg19 breg20 breg21 breg22 breg23 breg24 breg25
  breg26 breg27 breg28 breg29 breg30 breg31 regx fbreg bregx piece deref_size xderef_size nop push_object_address
  call2 call4 call_ref form_tls_address call_frame_cfa bit_piece implicit_value stack_value implicit_pointer addrx
  constx entry_value const_type regval_type deref_type xderef_type convert reinterpret GNU_push_tls_address=0xe0
  HP_is_value HP_fltconst4 HP_fltconst8 HP_mod_range HP_unmod_range HP_tls INTEL_bit_piece=0xe8 LLVM_user
  WASM_location=0xed WASM_location_int APPLE_uninit=0xf0 GNU_implicit_pointer=0xf2 GNU_entry_value
  PGI_omp_thread_num=0xf8 GNU_addr_index=0xfb GNU_const_index LLVM_fragment=0x1000 LLVM_convert LLVM_tag_offset
  LLVM_entry_value LLVM_implicit_pointer LLVM_arg LLVM_extract_bits_sext LLVM_extract_bits_zext`,
  // By when a DIExpression could first hold them.
  { 17: "eq ne gt ge lt le", 19: "LLVM_extract_bits_sext LLVM_extract_bits_zext", 22: "neg abs rot" },
);

export const dwarfVirtualities = new Enumeration("DWARF virtuality", "DW_VIRTUALITY_", "none virtual pure_virtual");

export const dwarfDialects = new Enumeration("DWARF language dialect", "DW_LLVM_LANG_DIALECT_", "simt=1 tile");

export const dwarfEnumKinds = new Enumeration("DWARF enum kind", "DW_APPLE_ENUM_KIND_", "Closed Open");

export const dwarfMacroTypes = new Enumeration(
  "DWARF macro type",
  "DW_MACINFO_",
  "define=0x1 undef start_file end_file vendor_ext=0xff",
);

export const checksumKinds = new Enumeration("checksum kind", "CSK_", "MD5=0x1 SHA1 SHA256");

export const emissionKinds = new Enumeration(
  "emission kind",
  "",
  "NoDebug FullDebug LineTablesOnly DebugDirectivesOnly",
);

export const nameTableKinds = new Enumeration("name table kind", "", "Default GNU None Apple", { 17: "Apple" });

export const fixedPointKinds = new Enumeration("fixed-point kind", "", "Binary Decimal Rational");

export const debugFlags = new Enumeration(
  "debug info flag",
  "DIFlag",
  `Zero Private Protected Public FwdDecl AppleBlock=0x8 ReservedBit4=0x10 Virtual=0x20 IndirectVirtualBase=0x24
  Artificial=0x40 Explicit=0x80 Prototyped=0x100 ObjcClassComplete=0x200 ObjectPointer=0x400 Vector=0x800
  StaticMember=0x1000 LValueReference=0x2000 RValueReference=0x4000 ExportSymbols=0x8000 SingleInheritance=0x10000
  MultipleInheritance=0x20000 VirtualInheritance=0x30000 IntroducedVirtual=0x40000 BitField=0x80000
  NoReturn=0x100000 TypePassByValue=0x400000 TypePassByReference=0x800000 EnumClass=0x1000000 Thunk=0x2000000
  NonTrivial=0x4000000 BigEndian=0x8000000 LittleEndian=0x10000000 AllCallsDescribed=0x20000000
  NameIsSimplified=0x40000000`,
  { 22: "NameIsSimplified" },
);

export const subprogramFlags = new Enumeration(
  "subprogram flag",
  "DISPFlag",
  `Zero Virtual PureVirtual LocalToUnit=0x4 Definition=0x8 Optimized=0x10 Pure=0x20 Elemental=0x40 Recursive=0x80
  MainSubprogram=0x100 Deleted=0x200 ObjCDirect=0x800`,
);

/** Groups of bits in `flags` that hold one choice rather than a flag each: access, and the inheritance model. */
const FLAG_CHOICES = [0x3, 0x3_0000];
const INDIRECT_VIRTUAL_BASE = 0x24;

/** Splits a set of flags into their names, in LLVM's order, and a number for any bits that have no name. */
export function flagNames(flags: Enumeration, value: number): string[] {
  const names: string[] = [];
  let left = value;
  const take = (mask: number): void => {
    const name = (left & mask) === 0 ? undefined : flags.name(left & mask);
    if (name === undefined) return;
    names.push(name);
    left &= ~mask;
  };
  if (flags === debugFlags) {
    FLAG_CHOICES.forEach(take);
    if ((left & INDIRECT_VIRTUAL_BASE) === INDIRECT_VIRTUAL_BASE) take(INDIRECT_VIRTUAL_BASE);
  }
  for (let bit = 0; bit < 31; bit++) take(1 << bit);
  if (left !== 0 || names.length === 0) names.push(String(left >>> 0));
  return names;
}
