// What `push` sends. The same file and labels always give an upload with the same id.
#pragma once

#include "store/recording.h"
#include "upload/upload.h"

namespace dwell::upload {

struct PushedEvent {
  std::string name;
  std::string unit;
  std::string condition;  // For a WHERE over `samples`.
};

struct PushOptions {
  Labels labels;  // They override those that the file gives.
  std::vector<PushedEvent> events;
  // The selected time, from the start of the recording.
  Nanos from = 0;
  Nanos to = 0;
  Nanos keep_over = 0;
  std::string hidden_frames;  // Spells those filters that change stacks and leave weights alone.
};

// The recording must have been through apply_selection().
Upload upload_of(const Recording& recording, const PushOptions& options);

}  // namespace dwell::upload
