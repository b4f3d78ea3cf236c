// Decides which saved windows are uploaded, and counts the others by their cause.
#pragma once

#include <deque>
#include <optional>
#include <string>

#include "ingest/flight/flight_recorder.h"
#include "ingest/loss_ledger.h"

namespace dwell::agent {

class Flights {
 public:
  explicit Flights(LossLedger& losses) : losses_(losses) {}

  // Removes the file. Returns its bytes if it is to be uploaded, and then it has a stall.
  std::optional<std::string> take(const SavedWindow& saved, Nanos now);

 private:
  LossLedger& losses_;
  std::deque<Nanos> taken_;  // When those of the last hour were.
};

}  // namespace dwell::agent
