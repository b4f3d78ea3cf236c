// The part of parameters.h that needs a recording.
#include <fmt/core.h>

#include "web/parameters.h"

namespace dwell {

Selection apply_web_selection(const Recording& recording, const WebSelection& wanted) {
  Selection selection = wanted.selection;
  std::string ids;
  for (const std::uint32_t id : wanted.thread_ids) ids += fmt::format("{},", id);
  if (!ids.empty()) {
    const Result tids =
        recording.query("SELECT DISTINCT tid FROM threads WHERE thread_id IN (" + ids + ")");
    if (tids.rows() == 0) {
      throw UsageError("threads: " + recording.path() + " has no such thread",
                       "values of thread_id, not tids");
    }
    for (std::size_t row = 0; row < tids.rows(); ++row) {
      selection.tids.push_back(static_cast<int>(tids.integer(row, 0)));
    }
  }
  apply_selection(recording, selection);
  // Other threads may have had the same tids. The selected views all read this table.
  if (!ids.empty()) {
    recording.query("DELETE FROM selected_threads WHERE thread_id NOT IN (" + ids + ")");
  }
  return selection;
}

}  // namespace dwell
