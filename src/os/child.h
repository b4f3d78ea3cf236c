// A command that is held before its exec, so that a recorder can attach first.
#pragma once

#include <string>
#include <vector>

#include "base/fd.h"
#include "base/ids.h"

namespace dwell {

// The command inherits streams, limits and signal dispositions as they are at construction. If it
// is never released, or dwell dies first, it never runs; once released it outlives dwell.
class Child {
 public:
  explicit Child(std::vector<std::string> command);
  Child(const Child&) = delete;
  Child& operator=(const Child&) = delete;
  ~Child();

  Pid pid() const { return pid_; }

  // Returns once the exec has happened. Throws Error if it failed.
  void release();

  // The child is not reaped before the object goes, so its pid names nobody else.
  bool has_exited() const;
  // As a shell gives it. Only once has_exited().
  int exit_status() const;
  void signal(int number) const;

 private:
  std::string program_;
  Pid pid_{};
  Fd channel_;
};

}  // namespace dwell
