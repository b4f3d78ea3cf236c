// What is being recorded: checks it, starts it if it is a command, and notices its end.
#pragma once

#include <memory>
#include <string>
#include <vector>

#include "base/fd.h"
#include "os/child.h"
#include "record/recorder.h"

namespace dwell {

class LiveTarget {
 public:
  // These throw Error.
  static LiveTarget of_command(const std::vector<std::string>& command);
  static LiveTarget of_processes(const std::vector<int>& ids);
  static LiveTarget of_cgroup(const std::string& name);
  static LiveTarget of_machine();

  const Target& target() const { return target_; }
  const std::string& description() const { return description_; }
  // Null unless it is a command.
  Child* child() const { return child_.get(); }

  // A command or all the given processes have exited, or a cgroup that had members has none.
  bool has_ended();

 private:
  Target target_;
  std::string description_;
  std::unique_ptr<Child> child_;
  std::vector<Fd> status_files_;  // Unlike a pid, an open file cannot come to mean another process.
  bool was_populated_ = false;
};

}  // namespace dwell
