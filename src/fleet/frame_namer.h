// Names the frames of stripped binaries, from debug files that only the server has.
#pragma once

#include <map>
#include <memory>
#include <mutex>
#include <span>

#include "binary/debug_files.h"
#include "upload/upload.h"

namespace dwell::fleet {

// Any thread may use it.
class FrameNamer {
 public:
  explicit FrameNamer(DebugSearch search) : search_(std::move(search)) {}

  // A frame that gets a name loses its build id, and is then the same as from a binary with
  // symbols.
  void name(std::span<upload::StackFrame> frames);

 private:
  struct DebugFile;

  std::shared_ptr<DebugFile> file_of(const std::string& build_id);

  DebugSearch search_;
  std::mutex mutex_;
  std::map<std::string, std::shared_ptr<DebugFile>> files_;
};

}  // namespace dwell::fleet
