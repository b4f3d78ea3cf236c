// Follows the address spaces of all processes through mmap, fork, exec and the reuse of pids.
#pragma once

#include <cstdint>
#include <limits>
#include <list>
#include <map>
#include <memory>
#include <string>
#include <unordered_map>
#include <utility>
#include <vector>

#include "ingest/address_space.h"
#include "ingest/modules.h"
#include "ingest/recorded_modules.h"
#include "model/events.h"

namespace dwell {

// A process from its fork or exec to its next exec or its end.
struct Program {
  Nanos since = std::numeric_limits<Nanos>::min();
  bool began_with_exec = false;
  AddressSpace space;
  std::shared_ptr<Module> generated_code;
  LockTable private_locks;
};

class Processes {
 public:
  // With `recorded`, the processes are those of an imported file, and none that runs is consulted.
  explicit Processes(std::vector<std::string> debug_directories,
                     RecordedModules* recorded = nullptr);

  void begin(Nanos ts) { start_ = ts; }
  void on(const Mapping& event);
  void on(const Fork& event);
  void on(const Exec& event);

  // What the pid ran at that time. One that is unknown has no mappings.
  Program& program_at(Pid pid, Nanos ts);
  // The one that an exec replaced with `program`, while it is remembered.
  const Program* replaced_by(Pid pid, const Program& program);

  // A process is remembered as long as it has threads.
  void thread_started(Pid pid);
  void thread_ended(Pid pid, Nanos ts);

  // No stack from before `ts` will come any more. Call about once a second.
  void forget_before(Nanos ts);

 private:
  struct Process {
    std::list<Program> programs{1};  // By time.
    std::optional<Pid> parent;
    unsigned threads = 0;
    Nanos last_event = std::numeric_limits<Nanos>::min();
  };

  Program& start_program(Pid pid, Nanos ts);
  std::vector<Pid> lineage_of(Pid pid) const;
  std::optional<Nanos> wall_clock_at(Nanos ts) const;
  std::shared_ptr<Module> module_of(const Mapping& event, Program& program);
  std::shared_ptr<Module> generated_code_of(Pid pid, Program& program) const;
  std::shared_ptr<LockTable> shared_locks_of(const Mapping& event);

  Nanos start_ = std::numeric_limits<Nanos>::max();
  Modules modules_;
  RecordedModules* recorded_;
  std::unordered_map<Pid, Process> processes_;
  std::map<std::pair<std::uint64_t, std::uint64_t>, std::weak_ptr<LockTable>> shared_locks_;
};

}  // namespace dwell
