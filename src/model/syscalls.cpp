#include "model/syscalls.h"

#include <seccomp.h>

#include <cstdlib>
#include <memory>

namespace dwell {

std::string name_of(const Syscall& call) {
  const std::uint32_t arch = call.abi == SyscallAbi::x86 ? SCMP_ARCH_X86 : SCMP_ARCH_X86_64;
  const std::unique_ptr<char, void (*)(void*)> name(
      seccomp_syscall_resolve_num_arch(arch, call.number), std::free);
  return name ? name.get() : "syscall_" + std::to_string(call.number);
}

bool is_futex_call(const Syscall& call) {
  constexpr int kFutex = 202, kFutex32 = 240, kFutex32Time64 = 422, kFutexWait = 455;
  if (call.number == kFutexWait) return true;
  return call.abi == SyscallAbi::x86 ? call.number == kFutex32 || call.number == kFutex32Time64
                                     : call.number == kFutex;
}

}  // namespace dwell
