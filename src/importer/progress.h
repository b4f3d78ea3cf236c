// How far an import has come, on a terminal.
#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "base/time.h"

namespace dwell {

// It appears only once the work has taken a moment, and is erased with the object.
class ProgressBar {
 public:
  explicit ProgressBar(std::string name);
  ProgressBar(const ProgressBar&) = delete;
  ProgressBar& operator=(const ProgressBar&) = delete;
  ~ProgressBar();

  // `share` is from 0 to 1. A pipe has none, and then `bytes` are shown.
  void show(std::optional<double> share, std::uint64_t bytes);
  void show_finishing() const;

 private:
  std::string name_;
  Nanos start_;
  Nanos next_;
  bool shown_ = false;
};

}  // namespace dwell
