// Locks, CPUs and devices.
#include <fmt/core.h>

#include <limits>

#include "analysis/needs.h"
#include "render/device_io.h"
#include "render/idle_cpus.h"
#include "render/locks.h"
#include "web/overview_json.h"
#include "web/route.h"

namespace dwell {
namespace {

std::size_t limit_in(const ApiCall& call, std::int64_t usual) {
  return call.parameters().integer("limit", 1, 10'000).value_or(usual);
}

std::string list_locks(ApiCall& call) {
  const Profile profile(call.recording(), Detail::function, /*find_idle=*/false);
  const LockReport report =
      find_locks(call.recording(), call.selection(), profile, "true", limit_in(call, 100));
  return locks_json(profile, report, has_wakers(call.recording()));
}

std::string list_wakes(ApiCall& call) {
  need_futex_wakes(call.recording(), "the wake tree");
  const auto lock = call.parameters().integer("lock", 0, std::numeric_limits<std::uint32_t>::max());
  select_wakes(call.recording(), call.selection(),
               lock ? fmt::format("lock_id = {}", *lock) : "true");
  return wake_tree_json(find_wake_tree(call.recording(), limit_in(call, 64)));
}

std::string with_levels(const std::string& report, const LevelCurves& curves) {
  JsonWriter json;
  write_levels(json.begin_object().key("report").verbatim(report).key("levels"), curves);
  return json.end_object().take();
}

std::string list_idle_cpus(ApiCall& call) {
  const IdleLimits limits{call.parameters().integer("busy", 0, 65535),
                          call.parameters().time("blip")};
  const IdleCpus idle = find_idle_cpus(call.recording(), call.selection(), limits);
  const Nanos from = idle.windows.front().ts;
  const Period extent{from, idle.windows.back().ts + idle.windows.back().dur - from};
  return with_levels(
      idle_cpus_json(idle),
      find_levels(
          call.recording(),
          "SELECT 'busy' AS series, ts, dur, dur::DOUBLE * busy_cpus AS weight FROM cpu_busy",
          extent, kLevelSteps));
}

std::string list_devices(ApiCall& call) {
  const IoSummary summary = summarise_io(call.recording(), call.selection(), {});
  return with_levels(io_json(call.recording(), summary),
                     find_levels(call.recording(),
                                 "SELECT device AS series, ts, dur, dur AS weight FROM io_requests",
                                 summary.extent(), kLevelSteps));
}

}  // namespace

std::vector<Route> resources_routes() {
  return {
      {.name = "locks",
       .description = "As `dwell locks --format json`.",
       .parameters = {{"limit", "The most locks in each part. Default: 100."}},
       .answer = list_locks},
      {.name = "locks/wakes",
       .description = "As `dwell locks --tree --format json`.",
       .parameters = {{"lock", "Only wakes through this `lock_id`."},
                      {"limit", "The most edges. Default: 64."}},
       .answer = list_wakes},
      {.name = "idle",
       .description = "`report` is as from `dwell idle --format json`. `levels` is as `activity`, "
                      "with the mean number of `busy` CPUs.",
       .parameters = {{"busy", "As `--busy`."}, {"blip", "As `--blip`."}},
       .answer = list_idle_cpus},
      {.name = "devices",
       .description = "`report` is as from `dwell io --format json`. `levels` is as `activity`, "
                      "with each device's mean number of requests in flight.",
       .answer = list_devices},
  };
}

}  // namespace dwell
