// The backend that sees everything, through a BPF program on the scheduler's tracepoints.
#pragma once

#include "record/recorder.h"

namespace dwell {

Backend bpf_backend();

}  // namespace dwell
