// System calls by number.
#pragma once

#include <cstdint>
#include <string>

namespace dwell {

// A 32-bit program on a 64-bit kernel numbers its calls differently.
enum class SyscallAbi : std::uint8_t { x86_64, x86 };

struct Syscall {
  SyscallAbi abi = SyscallAbi::x86_64;
  std::int32_t number = 0;
  std::uint64_t first_argument = 0;  // For futex calls, the address.
};

// "futex", or "syscall_470" for one that is newer than our table.
std::string name_of(const Syscall& call);

// Whether the first argument is the address of a futex.
bool is_futex_call(const Syscall& call);

}  // namespace dwell
