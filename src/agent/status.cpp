#include "agent/status.h"

#include "base/json.h"
#include "http/metrics.h"

namespace dwell::agent {

HttpResponse answer_status(const HttpRequest& request, const Vitals& vitals,
                           const upload::Spool& spool, const upload::Sender& sender) {
  const upload::Sender::Figures sent = sender.figures();
  if (request.path == "/healthz") {
    // A server that is away is no fault of the agent's, and a restart would not mend it.
    if (monotonic_now() - vitals.last_round > 60 * kSecond)
      throw HttpError(503, "the recorder is stuck");
    JsonWriter json;
    json.begin_object().field("status", "ok").field("uploading", sent.trouble.empty());
    return {200, kJsonType, json.end_object().take()};
  }
  if (request.path != "/metrics")
    throw HttpError(404, "there is no such page", "/healthz or /metrics");
  const upload::Spool::Figures spooled = spool.figures();
  const auto real = [](std::uint64_t number) { return static_cast<double>(number); };
  return MetricsPage()
      .counter("dwell_agent_intervals_total", "Intervals that were summed.", real(vitals.intervals))
      .counter("dwell_agent_long_waits_total", "Reports of long waits.", real(vitals.long_waits))
      .counter("dwell_agent_flights_total", "Flight recordings that were saved.",
               real(vitals.flights))
      .counter("dwell_agent_losses_total", "Stacks and long waits that were cut or lost.",
               real(vitals.losses))
      .counter("dwell_agent_uploads_total", "Uploads that the server acknowledged.",
               real(sent.uploads))
      .counter("dwell_agent_uploaded_bytes_total", "Their size.", real(sent.bytes))
      .counter("dwell_agent_upload_failures_total", "Tries that have to be repeated.",
               real(sent.failures))
      .counter("dwell_agent_dropped_uploads_total", "Uploads that were refused, or found no room.",
               real(spooled.dropped))
      .gauge("dwell_agent_spooled_uploads", "Uploads that wait for the server.",
             real(spooled.uploads))
      .gauge("dwell_agent_spooled_bytes", "Their size.", real(spooled.bytes))
      .response();
}

}  // namespace dwell::agent
