#include "record/rootless/stack_reader.h"

#include <sys/uio.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>

#include "base/text.h"
#include "os/procfs.h"

namespace dwell::rootless {
namespace {

ssize_t read_memory(Tid tid, std::uint64_t address, std::byte* out, std::size_t size) {
  const iovec local{out, size};
  const iovec remote{reinterpret_cast<void*>(address), size};
  const ssize_t got = process_vm_readv(raw(tid), &local, 1, &remote, 1, 0);
  if (got >= 0 || (errno != EPERM && errno != ENOSYS)) return got;
  // Not every kernel or container offers that call. The file is slower and needs the same rights.
  const Fd memory = open_for_reading(proc_path(Pid{raw(tid)}, "mem"));
  return memory ? pread(memory.get(), out, size, static_cast<off_t>(address)) : -1;
}

}  // namespace

std::vector<std::byte> copy_stack(Tid tid, std::uint64_t sp, std::uint64_t end, std::size_t limit) {
  std::vector<std::byte> bytes(end > sp ? std::min<std::uint64_t>(end - sp, limit) : limit);
  bytes.resize(std::max<ssize_t>(read_memory(tid, sp, bytes.data(), bytes.size()), 0));
  return bytes;
}

std::uint64_t StackBounds::main_stack_end(Tid tid) {
  // The entry point's frame holds a word or two above the first stack pointer.
  constexpr std::uint64_t kMargin = 64;
  if (main_stack_end_ == 0) {
    const std::optional<Stat> stat = stat_of(pid_, tid);
    if (stat && stat->stack_start != 0) main_stack_end_ = stat->stack_start + kMargin;
  }
  return main_stack_end_;
}

SyscallAbi StackBounds::abi(Tid tid) {
  const std::uint64_t end = main_stack_end(tid);
  return end != 0 && end <= UINT32_MAX ? SyscallAbi::x86 : SyscallAbi::x86_64;
}

std::uint64_t StackBounds::end_above(std::uint64_t sp, Tid tid, Nanos born, Nanos now) {
  constexpr std::uint64_t kNear = 1 << 20;
  if (const std::uint64_t end = main_stack_end(tid); end - sp < kNear) return end;

  // An old list could cut a stack short: a fiber's, say, that lies where a smaller one did.
  if (listed_ < std::max(born, now - kSecond)) {
    if (!cost_.allows(now, 1)) return 0;
    const CostLimit::Meter meter(cost_);
    mapping_ends_.clear();
    for (const MapsLine& line : maps_of(pid_).value_or(std::vector<MapsLine>{})) {
      mapping_ends_.push_back(raw(line.start) + line.size);
    }
    listed_ = now;
  }
  const auto end = std::upper_bound(mapping_ends_.begin(), mapping_ends_.end(), sp);
  return end == mapping_ends_.end() ? 0 : *end;
}

StackReader::StackReader(Pid pid, Tid tid, std::shared_ptr<StackBounds> bounds, std::size_t limit)
    : tid_(tid),
      bounds_(std::move(bounds)),
      limit_(limit),
      syscall_(pid, tid, "syscall"),
      wchan_(pid, tid, "wchan") {}

SnapshotPtr StackReader::look() {
  const Nanos now = monotonic_now();
  const std::optional<std::string_view> text = syscall_.read();
  refused_ = !text && (errno == EPERM || errno == EACCES);
  const std::optional<SyscallLine> line = parse_syscall(text.value_or(""));
  if (!line && !refused_) return nullptr;

  auto snapshot = std::make_shared<Snapshot>();
  snapshot->ts = now;
  // Kernel threads and threads that are exiting show zeros.
  if (!line || line->ip == 0) return snapshot;
  snapshot->bytes =
      copy_stack(tid_, line->sp, bounds_->end_above(line->sp, tid_, born_, now), limit_);
  if (snapshot->bytes.empty() && errno == ESRCH) return snapshot;  // It has released its memory.
  snapshot->registers.set(Reg::sp, line->sp);
  snapshot->registers.set(Reg::ip, line->ip);
  if (line->number < 0) return snapshot;
  snapshot->syscall = Syscall{bounds_->abi(tid_), line->number, line->arguments[0]};
  if (snapshot->syscall->abi != SyscallAbi::x86_64) return snapshot;
  // The arguments are registers too, and vfork keeps its return address in one.
  constexpr std::array kArguments{Reg::di, Reg::si, Reg::dx, Reg::r10, Reg::r8, Reg::r9};
  for (std::size_t i = 0; i < kArguments.size(); ++i) {
    snapshot->registers.set(kArguments[i], line->arguments[i]);
  }
  return snapshot;
}

std::string StackReader::wchan() {
  const std::string_view name = trim(wchan_.read().value_or(""));
  return std::string(name == "0" ? "" : name);
}

}  // namespace dwell::rootless
