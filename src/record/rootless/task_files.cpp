#include "record/rootless/task_files.h"

#include <sys/resource.h>
#include <unistd.h>

#include <algorithm>
#include <array>

#include "base/text.h"
#include "os/procfs.h"

namespace dwell::rootless {
namespace {

// The last descriptors are left to the rest of dwell, which must still open binaries.
bool may_keep(const Fd& fd) {
  rlimit limit{};
  return getrlimit(RLIMIT_NOFILE, &limit) == 0 &&
         static_cast<rlim_t>(fd.get()) < limit.rlim_cur / 2;
}

std::optional<std::string_view> read_from_start(const Fd& fd) {
  // The kernel hands over a page at most, less a partial item; only `children` is ever longer.
  constexpr std::size_t kPage = 4096, kLongestItem = 32;
  thread_local std::string buffer;
  for (std::size_t size = 0;;) {
    if (buffer.size() < size + kPage) buffer.resize(size + kPage);
    const ssize_t got = pread(fd.get(), buffer.data() + size, kPage, static_cast<off_t>(size));
    if (got < 0) return std::nullopt;
    size += got;
    if (static_cast<std::size_t>(got) < kPage - kLongestItem) {
      return std::string_view(buffer.data(), size);
    }
  }
}

std::optional<std::uint64_t> parse_address(std::string_view word) {
  return word.starts_with("0x") ? parse_integer<std::uint64_t>(word.substr(2), 16) : std::nullopt;
}

std::uint64_t leading_number(std::string_view text) {
  return parse_integer<std::uint64_t>(take_word(text)).value_or(0);
}

}  // namespace

std::optional<std::string_view> TaskFile::read() {
  if (fd_) return read_from_start(fd_);
  Fd fd = open_for_reading(proc_path(pid_, tid_, name_));
  if (!fd) return std::nullopt;
  if (!may_keep(fd)) return read_from_start(fd);
  fd_ = std::move(fd);
  return read_from_start(fd_);
}

std::optional<SyscallLine> parse_syscall(std::string_view text) {
  const auto number = parse_integer<std::int32_t>(take_word(text));
  if (!number) return std::nullopt;
  SyscallLine line{.number = *number};
  bool whole = true;
  const auto take = [&](std::uint64_t& value) {
    const std::optional<std::uint64_t> parsed = parse_address(take_word(text));
    whole = whole && parsed;
    value = parsed.value_or(0);
  };
  if (line.number >= 0) std::for_each(line.arguments.begin(), line.arguments.end(), take);
  take(line.sp);
  take(line.ip);
  return whole ? std::optional(line) : std::nullopt;
}

std::optional<SchedStat> parse_schedstat(std::string_view text) {
  const auto run = parse_integer<Nanos>(take_word(text));
  const auto delay = parse_integer<Nanos>(take_word(text));
  const auto arrivals = parse_integer<std::uint64_t>(take_word(text));
  if (!run || !delay || !arrivals) return std::nullopt;
  return SchedStat{.run = *run, .delay = *delay, .arrivals = *arrivals};
}

std::optional<Stat> parse_stat(std::string_view text) {
  // As numbered in proc(5), and the PF_ flags of the kernel's sched.h.
  constexpr int kState = 3, kParent = 4, kFlags = 9, kStartCode = 26, kStartStack = 28;
  constexpr std::uint64_t kExiting = 0x4, kForkNoExec = 0x40;

  // A name may hold anything, parentheses too.
  const std::size_t open = text.find('('), close = text.rfind(')');
  if (close == std::string_view::npos || open > close) return std::nullopt;
  std::array<std::string_view, kStartStack + 1> fields;
  std::string_view rest = text.substr(close + 1);
  for (int field = kState; field <= kStartStack; ++field) fields[field] = take_word(rest);
  if (fields[kStartStack].empty()) return std::nullopt;
  const std::uint64_t flags = leading_number(fields[kFlags]);
  return Stat{.name = std::string(text.substr(open + 1, close - open - 1)),
              .letter = fields[kState].front(),
              .parent = static_cast<Pid>(leading_number(fields[kParent])),
              .exiting = (flags & kExiting) != 0,
              .forked_without_exec = (flags & kForkNoExec) != 0,
              .code_start = leading_number(fields[kStartCode]),
              .stack_start = leading_number(fields[kStartStack])};
}

std::optional<Stat> stat_of(Pid pid, Tid tid) {
  const std::optional<std::string_view> text = TaskFile(pid, tid, "stat").read();
  return text ? parse_stat(*text) : std::nullopt;
}

std::optional<Status> parse_status(std::string_view text) {
  const auto field = [&](std::string_view name) { return status_field(text, name).value_or(""); };
  const std::string_view state = field("State");
  if (state.empty()) return std::nullopt;
  return Status{.escaped_name = std::string(field("Name")),
                .letter = state.front(),
                .threads = leading_number(field("Threads")),
                .mapped_kb = leading_number(field("VmSize")),
                .code_kb = leading_number(field("VmExe")) + leading_number(field("VmLib")),
                .voluntary_switches = leading_number(field("voluntary_ctxt_switches"))};
}

State wait_state_of(char letter) {
  switch (letter) {
    case 'S':
    case 'I':  // An idle kernel thread.
    case 'P':  // A parked one.
      return State::sleeping;
    case 'D': return State::blocked;
    case 'T':
    case 't': return State::stopped;
    default: return State::unknown;
  }
}

}  // namespace dwell::rootless
