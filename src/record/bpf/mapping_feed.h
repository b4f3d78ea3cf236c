// Keeps a sink up to date with the targets' mappings: from perf's side-band records where they
// reach, and from /proc for a process that existed before or slipped out of their sight.
#pragma once

#include <deque>
#include <unordered_map>

#include "model/sink.h"
#include "record/perf_rings.h"
#include "record/recorder.h"

namespace dwell::bpf {

class MappingFeed {
 public:
  explicit MappingFeed(Sink& sink);

  // Throws Error if a process that was asked for cannot be read.
  void start(const Target& target);
  // Then, each becomes readable when a ring is half full.
  std::vector<int> descriptors() const { return rings_.descriptors(); }

  // Makes sure that the sink has everything up to `ts`.
  void catch_up(Nanos ts);
  // Whether records from about then are missing, so that a stack might be given the names of a
  // library or a program that had been replaced.
  bool is_in_doubt(Nanos ts) const;
  // About when a task last began or ended, or mapped something.
  Nanos last_change() const { return last_change_; }

  // What the BPF program saw of a process.
  void process_appeared(Pid pid, Nanos ts);
  void process_execed(Pid pid, Nanos ts);
  void process_ended(Pid pid);
  void code_changed(Pid pid, std::uint64_t pages, Nanos ts);

 private:
  struct Process {
    unsigned execs_ahead = 0;  // Seen here, and not yet by the BPF program.
    bool has_unfollowed_threads = false;
    std::uint64_t code_pages = 0;
  };

  struct Gap {
    Nanos from = 0;
    Nanos to = 0;
  };

  void count_lost(std::uint64_t records);
  void take_on(Pid pid, Nanos ts);
  int follow_threads(Pid pid);
  void receive(const perf::Record& record);

  Sink& sink_;
  PerfRings rings_;
  bool follows_threads_ = true;  // Rather than a cgroup or the machine.
  std::unordered_map<Pid, Process> processes_;
  Nanos complete_to_ = 0;
  Nanos last_change_ = 0;
  bool records_were_lost_ = false;
  std::uint64_t lost_in_advance_ = 0;  // Counted before the kernel has announced them.
  std::deque<Gap> gaps_;               // The latest few.
};

}  // namespace dwell::bpf
