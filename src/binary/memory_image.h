// ELF files made from what is loaded in memory, for code that has no file that can be opened.
// They live in memory files. On failure there is no descriptor.
#pragma once

#include "base/fd.h"
#include "base/ids.h"

namespace dwell {

// The kernel gives every 64-bit process the same one.
Fd copy_own_vdso();

// The 64-bit file whose header is loaded at `header`: its code, unwind rules, build id and exported
// symbols. The process's variables are not read.
Fd rebuild_loaded_elf(Pid pid, ProcessAddress header);
// The same, from a file whose offsets are the addresses, such as /proc/PID/mem.
Fd rebuild_loaded_elf(const Fd& memory, ProcessAddress header);

}  // namespace dwell
