// The backend for an ordinary user who may open perf events on their own processes.
#pragma once

#include "record/recorder.h"

namespace dwell {

Backend perf_backend();

}  // namespace dwell
