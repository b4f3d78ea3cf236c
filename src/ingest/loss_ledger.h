// Adds up losses by cause, for any thread.
#pragma once

#include <cstdint>
#include <mutex>
#include <string_view>
#include <vector>

#include "ingest/chunk.h"
#include "model/events.h"

namespace dwell {

class LossLedger {
 public:
  // The remedies for an imported file are another recorder's.
  explicit LossLedger(bool imported = false) : imported_(imported) {}

  void add(std::string_view cause, std::uint64_t count, std::string_view remedy);
  // One sample or wait whose stack was cut. Cut::none is no loss.
  void add(Cut cut);
  std::vector<Loss> all() const;

 private:
  bool imported_;
  mutable std::mutex mutex_;
  std::vector<Loss> losses_;
};

}  // namespace dwell
