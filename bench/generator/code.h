// The stacks of a made-up program.
#pragma once

#include <map>
#include <string>
#include <vector>

#include "store/rows.h"

namespace dwell::generator {

class Code {
 public:
  // Adds the rows that are new to the batch. Root first.
  PathId path(Batch& batch, const std::vector<std::string>& frames);
  std::size_t count() const { return paths_.size(); }

 private:
  std::map<std::string, LocationId> locations_;
  std::map<std::vector<LocationId>, PathId> paths_;
};

// The same for the same number: "storage::Table::flush_12".
std::string function_name(std::uint64_t number);

}  // namespace dwell::generator
