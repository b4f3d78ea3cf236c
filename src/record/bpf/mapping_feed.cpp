#include "record/bpf/mapping_feed.h"

#include <fmt/core.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <set>
#include <utility>

#include "base/error.h"
#include "os/procfs.h"
#include "record/side_band.h"

namespace dwell::bpf {
namespace {

constexpr std::size_t kRingBytes = 512 << 10;
constexpr std::size_t kGapsKept = 256;

// A thread takes one for each CPU. Binaries and the recording need some too.
std::size_t descriptors_for_events() {
  const auto limit = static_cast<std::size_t>(sysconf(_SC_OPEN_MAX));
  return limit - std::min<std::size_t>(limit / 2, 4096);
}

bool means_gone(int error) { return error == ESRCH || error == ENOENT; }

Error attach_error(Pid pid, int error) {
  const bool refused = error == EACCES || error == EPERM;
  return Error(
      fmt::format("cannot attach to {}: {}", raw(pid),
                  refused ? "it belongs to another user, or is not dumpable" : errno_text(error)),
      refused ? fmt::format("sudo dwell record -p {}, or add CAP_SYS_PTRACE", raw(pid))
              : "raise `ulimit -n` and `ulimit -l`, or record its cgroup with --cgroup");
}

}  // namespace

MappingFeed::MappingFeed(Sink& sink) : sink_(sink), rings_(side_band_attr(), kRingBytes) {}

void MappingFeed::start(const Target& target) {
  last_change_ = complete_to_ = monotonic_now();
  if (target.kind == Target::Kind::machine) {
    if (const int error = rings_.follow_machine()) {
      throw Error("cannot follow the machine's mappings: " + errno_text(error),
                  "sudo dwell record -a");
    }
    follows_threads_ = false;
  } else if (target.kind == Target::Kind::cgroup) {
    // This fails if a version 1 hierarchy has the perf_event controller.
    follows_threads_ = rings_.follow_cgroup(target.cgroup) != 0;
  }
  for (const Pid pid : target.pids) {
    processes_.try_emplace(pid);
    int error = follow_threads(pid);
    // A command's mappings all come with its exec.
    if (error == 0 && target.kind != Target::Kind::command) {
      error = report_mappings(pid, complete_to_, sink_);
    }
    if (error != 0 && !means_gone(error)) throw attach_error(pid, error);
  }
}

int MappingFeed::follow_threads(Pid pid) {
  // A thread that starts meanwhile may have inherited nothing, so look again, though not for ever.
  std::set<Tid> seen;
  std::uint64_t unfollowed = 0;
  const std::size_t most_events = descriptors_for_events();
  for (int round = 0; round < 3; ++round) {
    for (const Tid tid : threads_of(pid)) {
      if (!seen.insert(tid).second) continue;
      if (rings_.events() >= most_events) {
        ++unfollowed;
      } else if (const int error = rings_.follow_thread(tid); error != 0 && !means_gone(error)) {
        return error;
      }
    }
  }
  if (unfollowed == 0) return 0;
  processes_[pid].has_unfollowed_threads = true;
  sink_.on(Loss{"threads whose new mappings are seen late, for lack of file descriptors",
                unfollowed, "raise `ulimit -n`, or record its cgroup with --cgroup"});
  return 0;
}

void MappingFeed::code_changed(Pid pid, std::uint64_t pages, Nanos ts) {
  const auto found = processes_.find(pid);
  if (found == processes_.end() || !found->second.has_unfollowed_threads) return;
  if (std::exchange(found->second.code_pages, pages) != pages) report_mappings(pid, ts, sink_);
}

void MappingFeed::take_on(Pid pid, Nanos ts) {
  int error = follows_threads_ ? follow_threads(pid) : 0;
  if (const int read_error = report_mappings(pid, ts, sink_)) error = read_error;
  if (error == 0 || means_gone(error)) return;
  sink_.on(Loss{"processes whose mappings could not be read (" + errno_text(error) + ")", 1,
                "record as root, or add CAP_SYS_PTRACE"});
}

void MappingFeed::count_lost(std::uint64_t records) {
  sink_.on(Loss{"mapping records lost because dwell fell behind", records,
                "give dwell more CPU time, as with `nice -n -10`"});
}

void MappingFeed::receive(const perf::Record& record) {
  if (const auto* lost = std::get_if<perf::Lost>(&record.body)) {
    const std::uint64_t counted = std::exchange(lost_in_advance_, 0);
    if (lost->count > counted) count_lost(lost->count - counted);
    records_were_lost_ |= counted == 0;
    return;
  }
  if (record.pid <= Pid{0}) return;  // Outside our pid namespace, or already reaped.
  const auto* comm = std::get_if<perf::Comm>(&record.body);
  if (comm != nullptr && comm->exec) {
    ++processes_[record.pid].execs_ahead;
  } else if (!follows_threads_ && !std::holds_alternative<perf::TaskExit>(record.body)) {
    process_appeared(record.pid, complete_to_);
  }
  const auto* fork = std::get_if<perf::TaskFork>(&record.body);
  if (fork != nullptr && fork->pid != fork->parent_pid) processes_[fork->pid] = {};
  report_side_band(record, sink_);
  last_change_ = record.ts;
}

void MappingFeed::catch_up(Nanos ts) {
  if (ts <= complete_to_) return;
  complete_to_ = rings_.drain([this](const perf::Record& record) { receive(record); });
  if (const std::optional<Nanos> since = rings_.full_since()) {
    count_lost(1);
    ++lost_in_advance_;
    records_were_lost_ = true;
    gaps_.push_back({*since, monotonic_now()});
    if (gaps_.size() > kGapsKept) gaps_.pop_front();
  }
  if (!std::exchange(records_were_lost_, false) && !rings_.met_new_cpu()) return;
  for (const auto& [pid, process] : processes_) report_mappings(pid, complete_to_, sink_);
}

bool MappingFeed::is_in_doubt(Nanos ts) const {
  for (auto gap = gaps_.rbegin(); gap != gaps_.rend() && ts <= gap->to; ++gap) {
    if (ts > gap->from) return true;
  }
  return false;
}

void MappingFeed::process_appeared(Pid pid, Nanos ts) {
  if (processes_.try_emplace(pid).second) take_on(pid, ts);
}

void MappingFeed::process_execed(Pid pid, Nanos ts) {
  unsigned& ahead = processes_[pid].execs_ahead;
  if (ahead > 0) {
    --ahead;
    return;
  }
  // The kernel takes perf events away from a process that gains privileges in an exec.
  sink_.on(Exec{ts, pid});
  take_on(pid, ts);
}

void MappingFeed::process_ended(Pid pid) {
  processes_.erase(pid);
  last_change_ = complete_to_;
}

}  // namespace dwell::bpf
