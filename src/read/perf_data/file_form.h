// The header of perf.data, and the sections that it leads to in the file form.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "read/import.h"
#include "read/perf_data/description.h"

namespace dwell::perf {

// All that the pipe form has for a header.
struct Magic {
  static constexpr std::size_t kSize = 16;

  bool swapped = false;
  bool is_pipe = false;

  // Nothing if it is no perf.data.
  static std::optional<Magic> of(std::string_view head);
};

// Gives `description` the events and the features, and returns the records. Throws Error if the
// file has no events.
Bytes read_sections(Bytes file, const std::string& name, Description& description,
                    Problems& problems);

}  // namespace dwell::perf
