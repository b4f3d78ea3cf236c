// Joins a reader to the pipeline: makes a recording of another tool's file.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "base/fd.h"
#include "ingest/pipeline.h"
#include "read/input.h"
#include "store/recording.h"

namespace dwell {

struct ImportOptions {
  std::vector<std::string> sysroots;
  DebugSearch debug;
  // If empty, perf's own: PERF_BUILDID_DIR, or ~/.debug.
  std::string build_id_cache;
  // False where the caller shows them itself.
  bool warn_of_losses = true;
};

struct ImportResult {
  std::string_view format;
  PipelineTotals totals;
  Fd temporary;  // The recording, if it was given no name.
};

// Whether it is a .dwell file already.
bool is_recording(Input& input);

// Shows its progress, and warns of each loss and of an empty result. If `output` is empty, the
// recording is a temporary file. Throws Error, and then leaves no file and changes none.
ImportResult import_input(Input& input, const std::string& output, const ImportOptions& options);

// Opens a recording, or imports any other format into a temporary one. `path` is a file, a folder
// or "-", and stays the recording's name in messages. Throws Error.
Recording open_recording(const std::string& path, const ImportOptions& options = {});

}  // namespace dwell
