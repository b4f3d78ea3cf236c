#include "upload/source_digest.h"

#include <fmt/core.h>

#include <array>
#include <unordered_map>

#include "base/ids.h"
#include "store/each_row.h"
#include "upload/identity.h"

namespace dwell::upload {
namespace {

// Where there is a build id, names depend on the debug files that are found. So does whether an
// address is an offset in the file, but that leaves its place within a page alone.
constexpr const char* kPaths = R"(
    WITH places AS (
      SELECT location_id, if(any_value(build_id) <> '' AND any_value(address) IS NOT NULL,
                             any_value(build_id) || ' ' || any_value(address) % 4096,
                             string_agg(name, ';' ORDER BY depth)) AS place
      FROM all_frames JOIN locations USING (location_id) LEFT JOIN modules USING (module_id)
      GROUP BY location_id)
    SELECT path_id, list(coalesce(place, '') ORDER BY step)
    FROM (SELECT path_id, unnest(locations) AS location_id,
                 generate_subscripts(locations, 1) AS step FROM all_paths)
    LEFT JOIN places USING (location_id) GROUP BY path_id)";

// The query gives an id and a list of texts.
std::unordered_map<std::int64_t, Hash> hashes_by_id(const Recording& recording, const char* query) {
  std::unordered_map<std::int64_t, Hash> hashes;
  for_each_row(recording, query, [&](const Result& rows, std::size_t row) {
    std::vector<Hash> parts;
    for (const std::string_view text : rows.texts(row, 1)) parts.push_back(hash_of(text));
    hashes[rows.integer(row, 0)] = hash_of(parts);
  });
  return hashes;
}

}  // namespace

std::string source_digest(const Recording& recording, const PushOptions& options) {
  // How far the stacks of a perf.data unwind depends on the files that are found, and its times
  // tell it from any other. Other formats may have nothing but their stacks to do so.
  std::unordered_map<std::int64_t, Hash> paths;
  if (recording.meta("source_format") != "perf.data") paths = hashes_by_id(recording, kPaths);
  auto threads = hashes_by_id(recording, "SELECT thread_id, [tid::VARCHAR, name] FROM all_threads");

  std::vector<Hash> parts{Hash{options.from}, Hash{options.to}, hash_of(options.hidden_frames)};
  for (const PushedEvent& event : options.events) {
    std::uint64_t sum = 0;  // So that the rows' order makes no difference.
    const auto take = [&](const Result& rows, std::size_t row) {
      sum += raw(hash_of(std::array{threads[rows.integer(row, 0)], paths[rows.integer(row, 1)],
                                    Hash{rows.integer(row, 2)}, Hash{rows.integer(row, 3)},
                                    hash_of(rows.text(row, 4))}));
    };
    for_each_row(
        recording,
        "SELECT thread_id, path_id, ts, weight, state FROM samples WHERE " + event.condition, take);
    parts.insert(parts.end(), {hash_of(event.name), hash_of(event.unit), static_cast<Hash>(sum)});
  }
  return fmt::format("{:016x}", static_cast<std::uint64_t>(hash_of(parts)));
}

}  // namespace dwell::upload
