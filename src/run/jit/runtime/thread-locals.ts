// Thread-local storage for JIT code. A system's own is for what its loader loads. LLVM's emulation needs a helper that
// macOS and Windows lack, cannot reach a library's variables, and frees nothing until a thread ends.
import type { Target } from "../../../target/target.ts";
import { systemIR, wordOf } from "./system.ts";

/** A variable's descriptor has its name after this. */
export const DESCRIPTOR_PREFIX = "irsmith.thread_local.";
/** Takes a descriptor, and gives the address of the calling thread's copy. */
export const ADDRESS_FUNCTION = "irsmith.thread_local_address";
/** A `find` for a variable inside another: it takes that one's descriptor, and an offset. */
export const MEMBER_FUNCTION = "irsmith.thread_local_member";
/** Takes a descriptor, and frees every thread's copy. */
export const RELEASE_FUNCTION = "irsmith.thread_local_release";

/**
 * The words of a descriptor. `index` is 0 until first use. A variable of a module has a size, an alignment and, unless
 * it starts as zeros, a template. One of a shared library is found by `find(library, name)`, which is `dlsym`.
 */
export const DESCRIPTOR_FIELDS = ["index", "size", "align", "template", "find", "library", "name"] as const;

export function threadLocalsIR(target: Target): string {
  const word = wordOf(target);
  const field = (name: (typeof DESCRIPTOR_FIELDS)[number], type: string) => `
  %${name}.at = getelementptr ${word}, ptr %descriptor, i32 ${DESCRIPTOR_FIELDS.indexOf(name)}
  %${name} = load ${type}, ptr %${name}.at`;

  return `${systemIR(target)}
; Each thread has a table, with an entry for each index. All the tables are in one list.
%table = type { ptr, ${word}, ptr } ; the next table, the number of entries, the entries
%entry = type { ptr, ptr } ; the variable's address, the allocation that it lies in

@key = internal global ${word} 0
@guard = internal global i32 0
@tables = internal global ptr null
@last_index = internal global ${word} 0
@llvm.global_ctors = appending global [1 x { i32, ptr, ptr }] [{ i32, ptr, ptr } { i32 0, ptr @start, ptr null }]

declare ptr @calloc(${word}, ${word})
declare ptr @memcpy(ptr, ptr, ${word})
declare void @free(ptr)
declare void @abort()

define internal void @start() {
  call void @create_key(ptr @key, ptr @end_thread)
  ret void
}

define internal ptr @allocate(${word} %count, ${word} %size) {
  %memory = call ptr @calloc(${word} %count, ${word} %size)
  %failed = icmp eq ptr %memory, null
  br i1 %failed, label %fail, label %done
fail:
  call void @abort()
  unreachable
done:
  ret ptr %memory
}

; The entry for an index, or null if the table is too short.
define internal ptr @entry_of(ptr %table, ${word} %index) alwaysinline {
  %count.at = getelementptr %table, ptr %table, i32 0, i32 1
  %count = load ${word}, ptr %count.at
  %entries.at = getelementptr %table, ptr %table, i32 0, i32 2
  %entries = load ptr, ptr %entries.at
  %entry = getelementptr %entry, ptr %entries, ${word} %index
  %fits = icmp ult ${word} %index, %count
  %result = select i1 %fits, ptr %entry, ptr null
  ret ptr %result
}

define ptr @"${ADDRESS_FUNCTION}"(ptr %descriptor) {
  %key = load ${word}, ptr @key
  %table = call ptr @get_key(${word} %key)
  %has_table = icmp ne ptr %table, null
  br i1 %has_table, label %search, label %miss
search:
  %index = load atomic ${word}, ptr %descriptor monotonic, align ${target.pointerBits / 8}
  %entry = call ptr @entry_of(ptr %table, ${word} %index)
  %has_entry = icmp ne ptr %entry, null
  br i1 %has_entry, label %read, label %miss
read:
  %address = load ptr, ptr %entry
  %has_address = icmp ne ptr %address, null
  br i1 %has_address, label %hit, label %miss
hit:
  ret ptr %address
miss:
  %made = call ptr @first_use(ptr %descriptor)
  ret ptr %made
}

define ptr @"${MEMBER_FUNCTION}"(ptr %block, ${word} %offset) {
  %start = call ptr @"${ADDRESS_FUNCTION}"(ptr %block)
  %address = getelementptr i8, ptr %start, ${word} %offset
  ret ptr %address
}

define internal ptr @first_use(ptr %descriptor) noinline {
  ${field("find", "ptr")}
  %is_foreign = icmp ne ptr %find, null
  br i1 %is_foreign, label %foreign, label %own
foreign:
  ${field("library", "ptr")}
  ${field("name", "ptr")}
  %found = call ptr %find(ptr %library, ptr %name)
  call void @remember(ptr %descriptor, ptr %found, ptr null)
  ret ptr %found
own:
  ${field("size", word)}
  ${field("align", word)}
  ${field("template", "ptr")}
  %padded = add ${word} %size, %align
  %allocation = call ptr @allocate(${word} 1, ${word} %padded)
  %number = ptrtoint ptr %allocation to ${word}
  %negated = sub ${word} 0, %number
  %gap = urem ${word} %negated, %align
  %address = getelementptr i8, ptr %allocation, ${word} %gap
  %is_zero = icmp eq ptr %template, null
  br i1 %is_zero, label %done, label %copy
copy:
  call ptr @memcpy(ptr %address, ptr %template, ${word} %size)
  br label %done
done:
  call void @remember(ptr %descriptor, ptr %address, ptr %allocation)
  ret ptr %address
}

define internal void @remember(ptr %descriptor, ptr %address, ptr %allocation) {
begin:
  call void @lock(ptr @guard)
  %table = call ptr @own_table()
  %known = load ${word}, ptr %descriptor
  %is_new = icmp eq ${word} %known, 0
  br i1 %is_new, label %number, label %check
number:
  %last = load ${word}, ptr @last_index
  %next = add ${word} %last, 1
  store ${word} %next, ptr @last_index
  store atomic ${word} %next, ptr %descriptor monotonic, align ${target.pointerBits / 8}
  br label %check
check:
  %index = load ${word}, ptr %descriptor
  %entry = call ptr @entry_of(ptr %table, ${word} %index)
  %fits = icmp ne ptr %entry, null
  br i1 %fits, label %write, label %grow
grow:
  %count.at = getelementptr %table, ptr %table, i32 0, i32 1
  %entries.at = getelementptr %table, ptr %table, i32 0, i32 2
  %count = load ${word}, ptr %count.at
  %entries = load ptr, ptr %entries.at
  %bytes = mul ${word} %count, ${target.pointerBits / 4}
  %more = mul ${word} %index, 2
  %longer = call ptr @allocate(${word} %more, ${word} ${target.pointerBits / 4})
  call ptr @memcpy(ptr %longer, ptr %entries, ${word} %bytes)
  call void @free(ptr %entries)
  store ptr %longer, ptr %entries.at
  store ${word} %more, ptr %count.at
  br label %check
write:
  %allocation.at = getelementptr %entry, ptr %entry, i32 0, i32 1
  store ptr %address, ptr %entry
  store ptr %allocation, ptr %allocation.at
  call void @unlock(ptr @guard)
  ret void
}

define internal ptr @own_table() {
  %key = load ${word}, ptr @key
  %known = call ptr @get_key(${word} %key)
  %is_new = icmp eq ptr %known, null
  br i1 %is_new, label %make, label %done
make:
  %table = call ptr @allocate(${word} 3, ${word} ${target.pointerBits / 8})
  %first = load ptr, ptr @tables
  store ptr %first, ptr %table
  store ptr %table, ptr @tables
  call void @set_key(${word} %key, ptr %table)
  ret ptr %table
done:
  ret ptr %known
}

; Frees a thread's copy of one variable. It gives false past the end of the table.
define internal i1 @clear(ptr %table, ${word} %index) {
  %entry = call ptr @entry_of(ptr %table, ${word} %index)
  %fits = icmp ne ptr %entry, null
  br i1 %fits, label %free, label %done
free:
  %allocation.at = getelementptr %entry, ptr %entry, i32 0, i32 1
  %allocation = load ptr, ptr %allocation.at
  call void @free(ptr %allocation)
  store ptr null, ptr %entry
  store ptr null, ptr %allocation.at
  br label %done
done:
  ret i1 %fits
}

define void @"${RELEASE_FUNCTION}"(ptr %descriptor) {
begin:
  call void @lock(ptr @guard)
  %index = load ${word}, ptr %descriptor
  br label %next
next:
  %link = phi ptr [ @tables, %begin ], [ %table, %visit ]
  %table = load ptr, ptr %link
  %is_end = icmp eq ptr %table, null
  br i1 %is_end, label %done, label %visit
visit:
  call i1 @clear(ptr %table, ${word} %index)
  br label %next
done:
  call void @unlock(ptr @guard)
  ret void
}

define internal void @end_thread(ptr %table) {
begin:
  call void @lock(ptr @guard)
  br label %search
search:
  %link = phi ptr [ @tables, %begin ], [ %other, %search ]
  %other = load ptr, ptr %link
  %is_own = icmp eq ptr %other, %table
  br i1 %is_own, label %unlink, label %search
unlink:
  %after = load ptr, ptr %table
  store ptr %after, ptr %link
  call void @unlock(ptr @guard)
  br label %clear
clear:
  %index = phi ${word} [ 0, %unlink ], [ %next, %clear ]
  %next = add ${word} %index, 1
  %more = call i1 @clear(ptr %table, ${word} %index)
  br i1 %more, label %clear, label %done
done:
  %entries.at = getelementptr %table, ptr %table, i32 0, i32 2
  %entries = load ptr, ptr %entries.at
  call void @free(ptr %entries)
  call void @free(ptr %table)
  ret void
}`;
}
