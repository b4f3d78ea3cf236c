#include "analysis/code_tables.h"

#include <algorithm>

#include "analysis/selection.h"
#include "model/frame_names.h"
#include "store/each_row.h"

namespace dwell {

CodeTables::CodeTables(const Recording& recording) {
  const Indexes locations = load_locations(recording, load_modules(recording));
  no_stack_ = add_marker(frame_names::kNoStack);
  const Path only_kernel = add_marker(kOnlyKernel);
  for_each_row(recording, "SELECT path_id, locations FROM paths",
               [&](const Result& rows, std::size_t row) {
                 Path& path = paths_[rows.integer(row, 0)];
                 const std::vector<std::int64_t> ids = rows.integers(row, 1);
                 for (const std::int64_t id : ids) {
                   const auto found = locations.find(id);  // Not there if --no-kernel hid it.
                   if (found != locations.end()) path.push_back(found->second);
                 }
                 if (path.empty()) path = ids.empty() ? no_stack_ : only_kernel;
               });
}

const CodeTables::Path& CodeTables::path(std::int64_t path_id) const {
  const auto found = paths_.find(path_id);
  return found != paths_.end() ? found->second : no_stack_;
}

CodeTables::Indexes CodeTables::load_modules(const Recording& recording) {
  Indexes indexes;
  for_each_row(
      recording, R"(
      SELECT module_id, path, build_id FROM modules
      ORDER BY regexp_matches(path, '^\[|\.so($|\.)'), module_id)",
      [&](const Result& rows, std::size_t row) {
        indexes[rows.integer(row, 0)] = static_cast<std::uint32_t>(modules_.size());
        modules_.push_back({std::string(rows.text(row, 1)), std::string(rows.text(row, 2))});
      });
  return indexes;
}

CodeTables::Indexes CodeTables::load_locations(const Recording& recording, const Indexes& modules) {
  Indexes indexes;
  const auto add = [&](const Result& rows, std::size_t row) {
    const auto [index, is_new] = indexes.emplace(rows.integer(row, 0), locations_.size());
    if (is_new) {
      Location& location = locations_.emplace_back();
      location.address = static_cast<std::uint64_t>(rows.integer(row, 2));
      const auto module = rows.is_null(row, 1) ? modules.end() : modules.find(rows.integer(row, 1));
      if (module != modules.end()) {
        location.module = module->second;
        std::uint64_t& end = modules_[module->second].end;
        end = std::max(end, location.address + 1);
      }
    }
    locations_[index->second].frames.push_back({std::string(rows.text(row, 3)),
                                                std::string(rows.text(row, 4)),
                                                static_cast<std::uint32_t>(rows.integer(row, 5))});
  };
  for_each_row(recording,
               "SELECT location_id, module_id, address, name, file, line "
               "FROM frames LEFT JOIN locations USING (location_id) ORDER BY location_id, depth",
               add);
  return indexes;
}

CodeTables::Path CodeTables::add_marker(std::string_view name) {
  locations_.push_back({.frames = {{std::string(name)}}});
  return {static_cast<std::uint32_t>(locations_.size() - 1)};
}

}  // namespace dwell
