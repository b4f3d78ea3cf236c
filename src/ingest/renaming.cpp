#include "ingest/renaming.h"

#include <algorithm>
#include <string_view>
#include <unordered_map>

#include "ingest/hash.h"

namespace dwell {
namespace {

// The names of every location, the new in place of the old.
class FrameNames {
 public:
  FrameNames(const Recording& recording, const std::vector<LocationRow>& renamed)
      : stored_(
            recording.query("SELECT location_id, name FROM frames ORDER BY location_id, depth")) {
    for (std::size_t row = 0; row < stored_.rows(); ++row) {
      locations_[stored_.integer(row, 0)].add(stored_.text(row, 1));
    }
    for (const LocationRow& row : renamed) {
      Names& names = locations_[raw(row.id)] = {.renamed = true};
      for (const LocationRow::Frame& frame : row.frames) names.add(frame.name);
    }
  }

  bool any_renamed(const std::vector<std::int64_t>& path) {
    return std::any_of(path.begin(), path.end(),
                       [&](std::int64_t location) { return locations_[location].renamed; });
  }

  std::uint64_t hash_of(const std::vector<std::int64_t>& path, bool complete) {
    ListHash hash;
    hash.add(complete ? 1 : 0);
    for (const std::int64_t location : path) {
      for (const std::uint64_t name : locations_[location].hashes) hash.add(name);
    }
    return hash.value();
  }

  std::vector<FrameName> names_of(const std::vector<std::int64_t>& path) {
    std::vector<FrameName> names;
    for (const std::int64_t location : path) {
      for (const std::string_view text : locations_[location].texts) {
        names.emplace_back(std::string(text));
      }
    }
    return names;
  }

 private:
  struct Names {
    std::vector<std::string_view> texts;
    std::vector<std::uint64_t> hashes;
    bool renamed = false;

    void add(std::string_view name) {
      texts.push_back(name);
      hashes.push_back(std::hash<std::string_view>{}(name));
    }
  };

  Result stored_;
  std::unordered_map<std::int64_t, Names> locations_;
};

}  // namespace

Revision rename_locations(const Recording& recording, std::vector<LocationRow> locations) {
  Revision revision{.locations = std::move(locations)};
  FrameNames names(recording, revision.locations);
  const Result paths = recording.query(
      "SELECT path_id, stack_id, locations, complete FROM paths JOIN stacks USING (stack_id)");
  std::int64_t last_stack = recording.query("SELECT max(stack_id) FROM stacks").integer(0, 0);

  std::unordered_map<std::uint64_t, StackId> stack_by_hash;
  std::vector<std::size_t> affected;
  for (std::size_t row = 0; row < paths.rows(); ++row) {
    const std::vector<std::int64_t> path = paths.integers(row, 2);
    if (names.any_renamed(path)) {
      affected.push_back(row);
    } else {
      stack_by_hash.emplace(names.hash_of(path, paths.boolean(row, 3)),
                            static_cast<StackId>(paths.integer(row, 1)));
    }
  }
  for (const std::size_t row : affected) {
    const std::vector<std::int64_t> path = paths.integers(row, 2);
    const bool complete = paths.boolean(row, 3);
    const auto [entry, is_new] = stack_by_hash.try_emplace(names.hash_of(path, complete));
    if (is_new) {
      entry->second = static_cast<StackId>(++last_stack);
      revision.stacks.push_back({entry->second, names.names_of(path), complete});
    }
    revision.paths.push_back({static_cast<PathId>(paths.integer(row, 0)), entry->second});
  }
  return revision;
}

}  // namespace dwell
