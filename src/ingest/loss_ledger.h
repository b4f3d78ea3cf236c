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
  void add(std::string_view cause, std::uint64_t count, std::string_view remedy);
  // One sample or wait whose stack was cut. Cut::none is no loss.
  void add(Cut cut);
  std::vector<Loss> all() const;

 private:
  mutable std::mutex mutex_;
  std::vector<Loss> losses_;
};

}  // namespace dwell
