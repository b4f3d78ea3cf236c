#include "web/overview_json.h"
#include "web/route.h"

namespace dwell {
namespace {

std::string describe_recording(ApiCall& call) {
  const Recording* baseline =
      call.baseline() != nullptr ? &call.open(*call.baseline(), {}).recording : nullptr;
  return recording_json(call.open(call.file(), {}).recording, baseline);
}

}  // namespace

std::vector<Route> recording_routes() {
  return {
      {.name = "recording",
       .description =
           "What the file holds, whatever is selected: `path`, `duration`, the numbers of "
           "`threads` and `processes`, whether it is a `trace` and has `wakers`, the "
           "`trace_command` that would record one, `meta` and `losses`. `event` is the default "
           "among its `events`, whose weights times `scale` are nanoseconds, bytes or a count, as "
           "`kind` says. `baseline` has the same "
           "for the file of `--baseline`.",
       .answer = describe_recording},
      {.name = "threads",
       .description = "The selected `threads`, each with its `thread_id`, `pid`, `tid`, `name` and "
                      "`states`: the nanoseconds in each, or an imported event's weight. Within a "
                      "range these are summed from "
                      "samples.",
       .answer = [](ApiCall& call) { return threads_json(call.recording()); }},
      {.name = "activity",
       .description = "The mean number of threads in each state, in 400 equal steps between `from` "
                      "and `to`: `series` has a list for each state. For an imported event it is "
                      "the weight a nanosecond.",
       .answer = [](ApiCall& call) { return activity_json(call.recording(), call.selection()); }},
      {.name = "summary",
       .description = "`report` is as from `dwell report --format json`, with six places in each "
                      "list. `evidence` has an entry for each finding: the `command` that digs in, "
                      "and any `from`, `to`, `threads`, `states` and kind `of` latency to select.",
       .answer = [](ApiCall& call) { return summary_json(call.recording(), call.selection()); }},
  };
}

}  // namespace dwell
