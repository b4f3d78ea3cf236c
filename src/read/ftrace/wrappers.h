// What Android's tools put around ftrace's text.
#pragma once

#include <memory>
#include <optional>
#include <string_view>

#include "read/byte_stream.h"
#include "read/format.h"

namespace dwell::ftrace {

enum class Wrapper : std::uint8_t { none, compressed, json, html };

Wrapper wrapper_of(std::string_view head);

// The zlib data that `atrace -z` prints after "TRACE:". `input` must outlive it.
std::unique_ptr<ByteSource> compressed_part(Input& input);

// The text in the key "systemTraceEvents". Throws Error if there is none.
std::unique_ptr<ByteSource> json_part(Input& input);

// Picks the data out of the lines of systrace's page, most of which is its viewer.
class PageFilter {
 public:
  // Unset for a line outside the data.
  std::optional<std::string_view> data_in(std::string_view line);
  bool is_within_data() const { return place_ != Place::outside; }

 private:
  enum class Place : std::uint8_t { outside, script, string };
  Place place_ = Place::outside;
};

}  // namespace dwell::ftrace
