// Joins the BPF program, the mapping feed and the translator into a Recorder.
#pragma once

#include <memory>

#include "record/recorder.h"

namespace dwell::bpf {

std::unique_ptr<Recorder> create_recorder(const RecordOptions& options, Sink& sink);

}  // namespace dwell::bpf
