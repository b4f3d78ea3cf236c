// Works out each thread's life and totals within an excerpt.
//
// In a trace the spans give them. Otherwise a recorder reports exact totals about once a second.
// Between the first and the last report inside the excerpt they are used as they are; at the two
// edges the rows decide, within what the reports on either side allow.
#pragma once

#include <map>
#include <vector>

#include "ingest/flight/window.h"

namespace dwell::flight {

struct Life {
  ThreadRow row;  // Its times count from the start of the excerpt.
  Nanos unknown_without_sample = 0;
};

// Of the threads that lived in it.
std::map<ThreadId, Life> lives_in(const Excerpt& excerpt);

// How much of the time from `ts` on, for `dur`, lies between `from` and `to`.
Nanos overlap(Nanos ts, Nanos dur, Nanos from, Nanos to);
Nanos share_of(Nanos value, Nanos part, Nanos whole);

}  // namespace dwell::flight
