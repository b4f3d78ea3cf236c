#include "read/printed/architecture.h"

#include <utility>

#include "model/syscalls.h"
#include "read/printed/printed_fields.h"
#include "read/printed/scan.h"

namespace dwell {
namespace {

using Arguments = std::array<std::uint64_t, 6>;

// The commoner first, which wins a tie.
constexpr std::array<std::string_view, 6> kMachines{"x86_64", "aarch64", "armv7l",
                                                    "i686",   "ppc64le", "s390x"};

// A 32-bit program's libraries would not tell: it may run on a 64-bit kernel.
constexpr std::array<std::pair<std::string_view, std::string_view>, 6> kSymbols{
    {{"entry_SYSCALL_64", "x86_64"},
     {"__x64_sys_", "x86_64"},
     {"/x86_64-linux-", "x86_64"},
     {"el0_svc", "aarch64"},
     {"__arm64_sys_", "aarch64"},
     {"/aarch64-linux-", "aarch64"}}};

// Common calls whose arguments give them away.
bool fits(std::string_view call, const Arguments& arguments) {
  constexpr std::uint32_t kCurrentFolder = 0xffffff9c;
  constexpr std::uint64_t kSignalSetBytes = 8;
  constexpr std::uint64_t kPrivateFutex = 0x80;
  constexpr std::uint64_t kCommandAndClock = 0x10f;
  constexpr std::uint64_t kLowestAddress = 0x10000;
  if (call == "openat") return static_cast<std::uint32_t>(arguments[0]) == kCurrentFolder;
  if (call == "rt_sigprocmask") return arguments[0] <= 2 && arguments[3] == kSignalSetBytes;
  if (call == "epoll_pwait")
    return arguments[1] > kLowestAddress && arguments[5] == kSignalSetBytes;
  return call == "futex" && arguments[0] > kLowestAddress / 4 &&
         (arguments[1] & ~kCommandAndClock) == kPrivateFutex;
}

}  // namespace

void ArchitectureClues::look_at(std::string_view line) {
  if (scan::take(line, "# arch : ")) stated_ = scan::stripped(line);
  for (const auto& [symbol, machine] : kSymbols) {
    if (by_symbols_.empty() && scan::contains(line, symbol)) by_symbols_ = machine;
  }
  constexpr std::string_view kEntry = "sys_enter: ";
  if (const std::size_t at = line.find(kEntry); at != scan::kNowhere) {
    line.remove_prefix(at + kEntry.size());
    // perf may print the address after it.
    look_at_call(line.substr(0, line.find_first_of(")]") + 1));
  }
}

void ArchitectureClues::look_at_call(std::string_view payload) {
  PrintedFields fields;
  if (!fields.parse("sys_enter", payload)) return;
  has_numbered_calls_ = true;
  Arguments arguments{};
  fields.arguments(arguments);
  const auto number = static_cast<std::int32_t>(fields.number("id").value_or(-1));
  for (std::size_t i = 0; i < kMachines.size(); ++i) {
    if (fits(name_of(Syscall{syscall_abi_of(kMachines[i]), number}), arguments)) ++votes_[i];
  }
}

std::string_view ArchitectureClues::verdict() const {
  if (!stated_.empty()) return stated_;
  const auto* const most = std::max_element(votes_.begin(), votes_.end());
  return by_symbols_.empty() && *most > 0 ? kMachines[most - votes_.begin()] : by_symbols_;
}

void ArchitectureClues::report(Sink& sink) const {
  if (!has_numbered_calls_ || !verdict().empty()) return;
  sink.on(Loss{.cause = "files whose system calls keep their numbers, as no line tells the machine",
               .count = 1,
               .remedy = "use perf script --header, or add a first line such as: # arch : x86_64"});
}

}  // namespace dwell
