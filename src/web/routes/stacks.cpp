#include <algorithm>

#include "web/route.h"
#include "web/stacks_json.h"

namespace dwell {
namespace {

std::string selected_stacks(ApiCall& call) {
  const Profile profile(call.recording(), Detail::function, /*find_idle=*/true);
  return stacks_json(profile, {.by_thread = call.parameters().flag("by_thread")});
}

// Ids mean nothing in another file, so its threads are chosen by name.
std::vector<std::uint32_t> namesakes(ApiCall& call, const ServedFile& other) {
  if (call.wanted().thread_ids.empty()) return {};
  const Result selected = call.recording().query("SELECT list(DISTINCT name) FROM threads");
  const std::vector<std::string_view> names = selected.texts(0, 0);
  const Result all = call.open(other, {}).recording.query("SELECT thread_id, name FROM threads");
  std::vector<std::uint32_t> ids;
  for (std::size_t row = 0; row < all.rows(); ++row) {
    if (std::ranges::count(names, all.text(row, 1)) == 0) continue;
    ids.push_back(static_cast<std::uint32_t>(all.integer(row, 0)));
  }
  if (!ids.empty()) return ids;
  throw Error(other.recording().path() + " has no thread named like a selected one",
              "select other threads, or all");
}

std::string compare_stacks(ApiCall& call) {
  const RequestParameters& given = call.parameters();
  const ServedFile* file = &call.file();
  WebSelection earlier = call.wanted();
  earlier.selection.from = given.time("before_from");
  earlier.selection.to = given.time("before_to");
  if (earlier.selection.to && earlier.selection.from >= earlier.selection.to) {
    throw UsageError("before_to must come after before_from", "both count from the start");
  }
  if (given.choice("before", {"range", "baseline"}) == "baseline") {
    file = call.baseline();
    if (file == nullptr) throw UsageError("no baseline is open", "dwell ui FILE --baseline OTHER");
    earlier.thread_ids = namesakes(call, *file);
  }
  const SelectedRecording before = call.open(*file, earlier);
  return stacks_json(
      compare_recordings({before.recording, before.selection}, {call.recording(), call.selection()},
                         {.normalize = given.flag("normalize"), .fold_idle = !given.flag("idle")}));
}

}  // namespace

std::vector<Route> stacks_routes() {
  return {
      {.name = "stacks",
       .description =
           "The selected weight by stack, as flat lists. `names` are texts, and `kinds` says of "
           "each whether it is the program's own (0), a runtime's (1), the kernel's (2), glue (3) "
           "or no function (4). `frames` has two indexes of `names` for each frame: its function "
           "and its source line. `stacks` has for each stack the number of frames that it shares "
           "with the one before, the number that it adds, and those, root first. `rows` has five "
           "numbers for each row: its stack, its thread's name, its state (0 is `running`, in the "
           "order of `--state`), 1 if it waits for work, and its weight. Beyond 300,000 rows, the "
           "lightest share the stack `[light stacks]`.",
       .parameters = {{"by_thread", "`1` gives threads' names. Otherwise they are empty."}},
       .answer = selected_stacks},
      {.name = "stacks/diff",
       .description =
           "As `stacks`, for the comparison of `dwell diff`. The selection is what comes after. "
           "`changes` has three numbers for each row: its weight before, its weight after, and the "
           "variance of their difference. A row's own weight is the greater of the two.",
       .parameters = {{"before", "`range` of the same file (the default), or `baseline`."},
                      {"before_from", "As `from`, for what comes before."},
                      {"before_to", "As `to`, likewise."},
                      {"normalize", "`1` scales what comes before to the length of what follows."},
                      {"idle", "`1` includes waits for work."}},
       .answer = compare_stacks},
  };
}

}  // namespace dwell
