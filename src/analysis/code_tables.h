// The selection's stacks with all that is known of their code, for exports. A Profile has only what
// reports show.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <unordered_map>
#include <vector>

#include "store/recording.h"

namespace dwell {

class CodeTables {
 public:
  struct Module {
    std::string path;
    std::string build_id;
    std::uint64_t end = 0;  // Above all its addresses.
  };
  struct Frame {
    std::string name;
    std::string file;
    std::uint32_t line = 0;
  };
  struct Location {
    std::optional<std::size_t> module;  // Indexes modules().
    std::uint64_t address = 0;
    std::vector<Frame> frames;  // The function, then those inlined into it. Never empty.
  };
  using Path = std::vector<std::uint32_t>;  // Root first, and never empty. Indexes locations().

  // The recording must have been through apply_selection().
  explicit CodeTables(const Recording& recording);

  // Programs come before libraries.
  const std::vector<Module>& modules() const { return modules_; }
  const std::vector<Location>& locations() const { return locations_; }
  const Path& path(std::int64_t path_id) const;

 private:
  using Indexes = std::unordered_map<std::int64_t, std::uint32_t>;  // By the file's ids.

  Indexes load_modules(const Recording& recording);
  Indexes load_locations(const Recording& recording, const Indexes& modules);
  Path add_marker(std::string_view name);

  std::vector<Module> modules_;
  std::vector<Location> locations_;
  std::unordered_map<std::int64_t, Path> paths_;
  Path no_stack_;
};

}  // namespace dwell
