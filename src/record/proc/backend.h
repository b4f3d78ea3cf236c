// The backend that needs no more rights than a debugger does.
#pragma once

#include "record/recorder.h"

namespace dwell {

Backend proc_backend();

}  // namespace dwell
