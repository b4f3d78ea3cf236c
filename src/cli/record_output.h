// Where `dwell record` puts its events: in a file as they come, or with --last in a window that is
// saved when there is a reason. Either tells the user of each file that it has written.
#pragma once

#include <memory>
#include <string>

#include "cli/record_session.h"

namespace dwell {

class RecordOutput {
 public:
  virtual ~RecordOutput() = default;

  virtual Sink& sink() = 0;
  virtual PipelineTotals totals() const = 0;
  // The file is begun in the background. Throws Error if that fails.
  virtual void await_file() {}
  // After each poll. These throw Error.
  virtual void tick(Recorder& recorder) = 0;
  // `reason` is `exit`, `duration` or a signal's name.
  virtual void finish(Nanos start, Nanos end, const std::string& reason) = 0;
};

// Throws Error if the file cannot be written.
std::unique_ptr<RecordOutput> open_output(const SessionOptions& options);

// "3 threads, 80 samples, 1 wait"
std::string counts(const PipelineTotals& totals);

}  // namespace dwell
