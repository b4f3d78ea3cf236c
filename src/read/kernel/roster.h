// The threads that are alive, with their ids and names.
//
// In a pid namespace perf's samples have the namespace's ids, while the fields of tracepoints have
// the kernel's own. A thread is kept under the id that came first, and the other becomes an alias.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <unordered_map>

#include "read/kernel/accounts.h"
#include "read/kernel/outlet.h"
#include "read/kernel/task.h"

namespace dwell::timeline {

// Unset for a number that no task can have.
inline std::optional<Tid> as_tid(std::optional<std::int64_t> number) {
  if (!number || *number < 0 || *number > INT32_MAX) return std::nullopt;
  return static_cast<Tid>(*number);
}

class Roster {
 public:
  struct Birth {
    Nanos ts = 0;
    State state = State::unknown;
    std::uint32_t cpu = trace::kNoCpu;
    std::string_view name;
    std::optional<Pid> pid;
    bool is_sample = false;
  };

  Roster(Outlet& outlet, Accounts& accounts) : outlet_(outlet), accounts_(accounts) {}

  Task* find(Tid tid);
  Task& start(Tid tid, const Birth& birth);
  void end(Task& task, Nanos ts, bool died);
  std::unordered_map<Tid, Task>& all() { return tasks_; }

  // These give the id that a thread is kept under.
  Tid of_kernel_id(Tid id) const { return translated(by_kernel_id_, id); }
  Tid of_local_id(Tid id) const { return translated(by_local_id_, id); }
  // Both ids are of one thread.
  Tid link(Tid local_id, Tid kernel_id);
  bool has_namespace() const { return has_namespace_; }
  bool is_linked(Tid local_id) const { return by_local_id_.contains(local_id); }

  // For a thread that may not have been seen yet.
  void introduce(Tid tid, std::optional<Pid> pid, std::string_view name);
  bool was_introduced(Tid tid) const { return introduced_.contains(tid); }
  std::string name_of(Tid tid);

  void rename(Task& task, std::string_view name);
  void identify(Task& task, Pid pid, Tid known_as);

 private:
  using Aliases = std::unordered_map<Tid, Tid>;
  struct Introduction {
    std::optional<Pid> pid;
    std::string name;
  };

  static Tid translated(const Aliases& aliases, Tid id);

  Outlet& outlet_;
  Accounts& accounts_;
  std::unordered_map<Tid, Task> tasks_;
  std::unordered_map<Tid, Introduction> introduced_;
  Aliases by_local_id_;
  Aliases by_kernel_id_;
  bool has_namespace_ = false;
};

}  // namespace dwell::timeline
