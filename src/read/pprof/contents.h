// What a pprof file holds. Its parts refer to each other and come in any order, so it is indexed
// before any of it is used. Text is an index for string().
#pragma once

#include <cstdint>
#include <optional>
#include <string_view>
#include <unordered_map>
#include <vector>

namespace dwell::pprof {

struct ValueType {
  std::uint64_t type = 0;
  std::uint64_t unit = 0;
};

struct MappingEntry {
  std::uint64_t start = 0;
  std::uint64_t limit = 0;
  std::uint64_t offset = 0;
  std::uint64_t file = 0;
  std::uint64_t build_id = 0;
  std::size_t position = 0;  // Among the mappings. The first is the program.
};

struct LocationEntry {
  struct SourceLine {
    std::uint64_t function = 0;
    std::uint64_t line = 0;
  };
  std::uint64_t mapping = 0;
  std::uint64_t address = 0;
  std::vector<SourceLine> lines;  // Innermost first.
};

struct FunctionEntry {
  std::uint64_t name = 0;
  std::uint64_t system_name = 0;
  std::uint64_t file = 0;
};

struct SampleEntry {
  struct SampleLabel {
    std::uint64_t key = 0;
    std::uint64_t text = 0;  // If 0, it is the number.
    std::int64_t number = 0;
    std::uint64_t unit = 0;
  };
  std::vector<std::uint64_t> locations;  // Innermost first.
  std::vector<std::uint64_t> values;     // Signed, in truth.
  std::vector<SampleLabel> labels;
};

struct Contents {
  // `file` must outlive it.
  explicit Contents(std::string_view file);

  // Empty if the file lacks it.
  std::string_view string(std::uint64_t index) const;
  // The sign of a cut that fell between two fields, since most writers put the strings last.
  bool lacks_strings() const;

  std::vector<std::string_view> strings;
  std::vector<ValueType> types;
  std::vector<std::string_view> samples;  // For decode_sample(): they are most of the file.
  std::unordered_map<std::uint64_t, MappingEntry> mappings;
  std::unordered_map<std::uint64_t, LocationEntry> locations;
  std::unordered_map<std::uint64_t, FunctionEntry> functions;
  std::vector<std::uint64_t> comments;
  ValueType period_type;
  std::uint64_t default_type = 0;
  std::int64_t time_nanos = 0;
  std::int64_t duration_nanos = 0;

  std::size_t readable = 0;                 // The bytes before a cut.
  std::vector<std::string_view> malformed;  // Parts that were passed over.
};

std::optional<SampleEntry> decode_sample(std::string_view message);

}  // namespace dwell::pprof
