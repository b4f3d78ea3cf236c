// System calls by number.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>

namespace dwell {

// A 32-bit program on a 64-bit kernel numbers its calls differently. `named` is for sources that
// give a name and no number: see syscall_named().
enum class SyscallAbi : std::uint8_t {
  x86_64,
  x86,
  aarch64,
  arm,
  ppc64,
  s390x,
  riscv64,
  mips64,
  unknown,
  named
};

struct Syscall {
  SyscallAbi abi = SyscallAbi::x86_64;
  std::int32_t number = 0;
  std::uint64_t first_argument = 0;  // For futex calls, the address.
};

// That of a machine as uname(2) or perf names it: "x86_64", "i686", "armv7l", "arm64".
SyscallAbi syscall_abi_of(std::string_view architecture);

// A call whose name_of() is `name`.
Syscall syscall_named(std::string_view name);

// "futex", or "syscall_470" for one that is newer than our table.
std::string name_of(const Syscall& call);

// Whether the first argument is the address of a futex.
bool is_futex_call(const Syscall& call);

}  // namespace dwell
