// The kernel's catalogue of tracepoints.
#pragma once

#include <string>
#include <vector>

#include "base/fd.h"

namespace dwell {

// Only reads. If the machine has not mounted tracefs, this holds a mount that is attached nowhere,
// which no other process sees and which ends with the object.
class Tracefs {
 public:
  Tracefs();  // Throws Error.

  // Each as SUBSYSTEM:EVENT, sorted.
  std::vector<std::string> names() const;
  // The text that describes its fields. Throws Error.
  std::string format(const std::string& name) const;

 private:
  Fd mount_;
  std::string events_;
};

}  // namespace dwell
