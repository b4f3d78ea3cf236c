// An agent's /healthz and /metrics.
#pragma once

#include <atomic>

#include "http/http.h"
#include "upload/sender.h"

namespace dwell::agent {

// The recording thread writes these, and others read them.
struct Vitals {
  std::atomic<Nanos> last_round = monotonic_now();
  std::atomic<std::uint64_t> intervals = 0;
  std::atomic<std::uint64_t> long_waits = 0;
  std::atomic<std::uint64_t> flights = 0;
  std::atomic<std::uint64_t> losses = 0;
};

HttpResponse answer_status(const HttpRequest& request, const Vitals& vitals,
                           const upload::Spool& spool, const upload::Sender& sender);

}  // namespace dwell::agent
