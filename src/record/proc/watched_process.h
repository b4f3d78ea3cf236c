// What the threads of one polled process share. Nothing announces an exec or a new mapping, so
// this reads the mappings again when the sizes in a thread's status have changed.
#pragma once

#include <memory>
#include <set>
#include <vector>

#include "model/sink.h"
#include "os/procfs.h"
#include "record/proc/loaded_libraries.h"
#include "record/rootless/stack_reader.h"

namespace dwell::rootless {

class WatchedProcess {
 public:
  WatchedProcess(Pid pid, Sink& sink) : pid_(pid), sink_(sink) {}

  Pid pid() const { return pid_; }
  const std::shared_ptr<StackBounds>& bounds() const { return bounds_; }

  // Tells the sink what has changed, as of `now`. The status and the stack, which may be null, are
  // those of `tid`. False if there is new code that we cannot afford to read about yet.
  bool update(Tid tid, const Status& status, const Snapshot* stack, Nanos now);
  // Whether the code of a stack from that time is still where the sink now knows it to be.
  bool same_code_since(Nanos ts) const { return ts >= code_dropped_; }
  // Whether the sink would give it the names of a library that has been replaced. If so, the next
  // update() reads the mappings.
  bool would_misname(Tid tid, const Snapshot& stack);
  // A setuid program that starts while it is traced runs without its privileges, so a child that
  // is probably about to call exec is left alone.
  bool may_be_about_to_exec(Nanos now) const;
  // Each counts its loss once.
  void stacks_were_refused();
  void stop_was_refused();

  std::set<Tid> tids;  // Also a first thread that has exited, which /proc goes on listing.
  std::size_t live_threads = 0;

 private:
  bool knows_code_of(const Snapshot& stack) const;
  bool read_mappings(Tid tid, Nanos now);

  Pid pid_;
  Sink& sink_;
  std::shared_ptr<StackBounds> bounds_ = std::make_shared<StackBounds>(pid_);
  bool stacks_refused_ = false;
  bool stop_refused_ = false;

  std::optional<Stat> program_;
  Nanos program_seen_ = 0;
  Nanos code_dropped_ = 0;          // When an exec or an unloaded library was last noticed.
  std::vector<MapsLine> reported_;  // By address.
  LoadedLibraries libraries_;
  bool library_replaced_ = false;
  std::uint64_t mapped_kb_ = 0;
  std::uint64_t code_kb_ = 0;
  CostLimit cost_;
};

}  // namespace dwell::rootless
