#include "model/syscalls.h"

#include <seccomp.h>

#include <array>
#include <cstdlib>
#include <deque>
#include <memory>
#include <mutex>
#include <unordered_map>

namespace dwell {
namespace {

// What sets the architectures apart. The calls added since Linux 5.1 have one number on all of
// them, but for MIPS's offset.
struct Numbering {
  std::uint32_t seccomp_arch;
  std::int32_t futex;
  bool has_time64 = false;
  std::int32_t offset = 0;
};

// In the order of SyscallAbi.
constexpr std::array<Numbering, 8> kNumberings{{{SCMP_ARCH_X86_64, 202},
                                                {SCMP_ARCH_X86, 240, true},
                                                {SCMP_ARCH_AARCH64, 98},
                                                {SCMP_ARCH_ARM, 240, true},
                                                {SCMP_ARCH_PPC64, 221},
                                                {SCMP_ARCH_S390X, 238},
                                                {SCMP_ARCH_RISCV64, 98},
                                                {SCMP_ARCH_MIPS64, 5194, false, 5000}}};
static_assert(kNumberings.size() == static_cast<std::size_t>(SyscallAbi::unknown));

// The numbers of SyscallAbi::named, given out as names are met. The futex calls come first.
class CallNames {
 public:
  static constexpr std::int32_t kFutexCalls = 3;

  CallNames() {
    for (const char* name : {"futex", "futex_time64", "futex_wait", "unknown"}) number_of(name);
  }

  std::int32_t number_of(std::string_view name) {
    const std::lock_guard lock(mutex_);
    if (const auto known = numbers_.find(name); known != numbers_.end()) return known->second;
    if (names_.size() == kMostNames) return kFutexCalls;
    const auto number = static_cast<std::int32_t>(names_.size());
    return numbers_[names_.emplace_back(name)] = number;
  }

  std::string name_of(std::int32_t number) {
    const std::lock_guard lock(mutex_);
    return names_.at(number);
  }

 private:
  static constexpr std::size_t kMostNames = 10'000;  // Linux has had some 600.

  std::mutex mutex_;
  std::deque<std::string> names_;
  std::unordered_map<std::string_view, std::int32_t> numbers_;
};

CallNames& call_names() {
  static CallNames names;
  return names;
}

}  // namespace

SyscallAbi syscall_abi_of(std::string_view architecture) {
  if (architecture == "x86_64" || architecture == "amd64") return SyscallAbi::x86_64;
  if (architecture.ends_with("86")) return SyscallAbi::x86;
  if (architecture.starts_with("aarch64") || architecture == "arm64") return SyscallAbi::aarch64;
  if (architecture.starts_with("arm")) return SyscallAbi::arm;
  if (architecture.starts_with("ppc64") || architecture == "powerpc") return SyscallAbi::ppc64;
  if (architecture.starts_with("s390")) return SyscallAbi::s390x;
  if (architecture == "riscv64" || architecture == "riscv") return SyscallAbi::riscv64;
  return architecture.starts_with("mips64") ? SyscallAbi::mips64 : SyscallAbi::unknown;
}

Syscall syscall_named(std::string_view name) {
  return {SyscallAbi::named, call_names().number_of(name)};
}

std::string name_of(const Syscall& call) {
  if (call.abi == SyscallAbi::named) return call_names().name_of(call.number);
  // libseccomp has negative numbers of its own, for calls that an architecture lacks.
  if (call.abi != SyscallAbi::unknown && call.number >= 0) {
    const std::uint32_t arch = kNumberings.at(static_cast<std::size_t>(call.abi)).seccomp_arch;
    const std::unique_ptr<char, void (*)(void*)> name(
        seccomp_syscall_resolve_num_arch(arch, call.number), std::free);
    if (name) return name.get();
  }
  return "syscall_" + std::to_string(call.number);
}

bool is_futex_call(const Syscall& call) {
  constexpr int kFutexTime64 = 422, kFutexWait = 455;
  if (call.abi == SyscallAbi::named) return call.number < CallNames::kFutexCalls;
  if (call.abi == SyscallAbi::unknown) return false;
  const Numbering& numbering = kNumberings.at(static_cast<std::size_t>(call.abi));
  return call.number == numbering.futex || call.number == numbering.offset + kFutexWait ||
         (numbering.has_time64 && call.number == kFutexTime64);
}

}  // namespace dwell
