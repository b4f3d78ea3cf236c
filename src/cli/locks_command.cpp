#include "analysis/needs.h"
#include "cli/listing.h"
#include "cli/pager.h"
#include "cli/standard_output.h"
#include "render/locks.h"

namespace dwell {
namespace {

constexpr long kLocksOnAScreen = 5;
constexpr long kEdgesOnAScreen = 24;

constexpr const char* kDelays =
    "SELECT ts, run_ts - ts AS dur, dur AS weight, 'delay' AS series FROM futex_wake_rows";
// Waits for work would dwarf the contention, so they are drawn only where there is nothing else.
constexpr const char* kWaitsOnHottest = R"(
    SELECT ts, dur, weight, name AS series FROM lock_waits wait
    JOIN (FROM listed_locks QUALIFY kind IN ('lock', 'other') OR NOT bool_or(kind IN ('lock', 'other')) OVER ()
          ORDER BY kind <> 'lock', ns DESC LIMIT 7) hot
      ON hot.lock_id IS NOT DISTINCT FROM wait.lock_id AND hot.kind = wait.kind)";

int run_locks(const Arguments& arguments) {
  const std::optional<std::string> plot = plot_path(arguments);
  const bool as_tree = arguments.has("--tree");
  const std::size_t most = most_rows(arguments, as_tree ? kEdgesOnAScreen : kLocksOnAScreen);
  const Reading reading = open_reading(arguments, Losses::listed);
  const Recording& recording = reading.recording;
  if (as_tree) need_futex_wakes(recording, "locks --tree");
  need_in_import(recording, "locks", {TraceEvents::switches, TraceEvents::syscalls});
  const std::string chosen = choose_locks(recording, arguments.text("--lock"));

  std::string text;
  if (as_tree) {
    select_wakes(recording, reading.selection, chosen);
    if (plot) plot_lengths(reading, kDelays, "From a futex wake until the thread ran", *plot);
    const WakeTree tree = find_wake_tree(recording, most);
    text = wants_json(arguments) ? wake_tree_json(tree) : wake_tree_text(listing_of(reading), tree);
  } else {
    const Profile profile(recording, Detail::function, /*find_idle=*/false);
    const LockReport report = find_locks(recording, reading.selection, profile, chosen, most);
    if (plot) plot_lengths(reading, kWaitsOnHottest, "Waits on the hottest locks", *plot);
    const bool has_releasers = has_wakers(recording);
    const LockCaptions captions{
        .whole_stacks = arguments.has("--lock"),
        .traced = is_trace(recording),
        .has_stacks = !import_lacks_stacks(recording),
        .to_see_releasers = has_releasers ? "" : record_command_with(recording, "--backend bpf")};
    text = wants_json(arguments) ? locks_json(profile, report, has_releasers)
                                 : locks_text(listing_of(reading), profile, report, captions);
  }
  if (plot == "-") return 0;
  wants_json(arguments) ? write_stdout(text) : page_to_stdout(text);
  return 0;
}

}  // namespace

Command locks_command() {
  return {
      .name = "locks",
      .summary = "Show contended locks, who waited and who released them",
      .description =
          "Lists the locks with the most time waited, each with the stacks that waited and those "
          "that released it. A lock in a global variable goes by that name. Conditions and joins "
          "are waits for work, and are kept apart. Releasers need the bpf backend.\n\n"
          "--tree needs a recording made with --trace. It prints who woke whom through futexes, "
          "with repeats folded, and marks with ! a thread that was queued while a CPU that it was "
          "allowed to use stood idle.",
      .options = listing_options(
          {{"--lock", "NAME", "Only the lock with this name or address, with whole stacks."},
           {"--tree", "", "Print who woke whom, and how long each then waited for a CPU."}},
          "the waits on the hottest locks over time, or with --tree the delays"),
      .examples = {{"dwell locks", "Find the hottest locks in recording.dwell."},
                   {"dwell locks --min-wait 1ms -o locks.svg", "Show and plot the longer waits."},
                   {"dwell locks --tree", "Follow the wakes in a trace."}},
      .run = run_locks,
  };
}

}  // namespace dwell
