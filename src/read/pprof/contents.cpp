#include "read/pprof/contents.h"

#include <algorithm>
#include <array>
#include <utility>

#include "model/pprof_fields.h"
#include "read/pprof/wire.h"

namespace dwell::pprof {
namespace {

// A message's integer fields, by their numbers. Those that later versions add are passed over.
struct Integers {
  explicit Integers(std::string_view message) {
    const auto keep = [&](const WireField& field) {
      if (field.number < by_number.size()) by_number[field.number] = field.integer;
    };
    whole = for_each_field(message, keep) == message.size();
  }
  std::uint64_t operator[](std::uint32_t number) const { return by_number.at(number); }

  std::array<std::uint64_t, mapping::kBuildId + 1> by_number{};
  bool whole = false;
};

LocationEntry decode_location(std::string_view message, const Integers& fields) {
  LocationEntry entry{fields[location::kMappingId], fields[location::kAddress]};
  for_each_field(message, [&](const WireField& field) {
    if (field.number != location::kLine) return;
    const Integers place(field.bytes);
    entry.lines.push_back({place[line::kFunctionId], place[line::kLine]});
  });
  return entry;
}

void add_entry(const WireField& part, Contents& contents) {
  const Integers fields(part.bytes);
  // A type keeps its place, or the later ones would take the wrong values.
  if (part.number == profile::kSampleType) {
    contents.types.push_back({fields[value_type::kType], fields[value_type::kUnit]});
  }
  if (!fields.whole) return contents.malformed.push_back(part.bytes);
  if (part.number == profile::kPeriodType) {
    contents.period_type = {fields[value_type::kType], fields[value_type::kUnit]};
  } else if (part.number == profile::kMapping) {
    const std::size_t position = contents.mappings.size();
    contents.mappings.emplace(
        fields[mapping::kId],
        MappingEntry{fields[mapping::kMemoryStart], fields[mapping::kMemoryLimit],
                     fields[mapping::kFileOffset], fields[mapping::kFilename],
                     fields[mapping::kBuildId], position});
  } else if (part.number == profile::kLocation) {
    contents.locations[fields[location::kId]] = decode_location(part.bytes, fields);
  } else if (part.number == profile::kFunction) {
    contents.functions[fields[function::kId]] = {
        fields[function::kName], fields[function::kSystemName], fields[function::kFilename]};
  }
}

}  // namespace

Contents::Contents(std::string_view file) {
  readable = for_each_field(file, [&](const WireField& field) {
    switch (field.number) {
      case profile::kSampleType:
      case profile::kPeriodType:
      case profile::kMapping:
      case profile::kLocation:
      case profile::kFunction:
        if (field.has_bytes()) add_entry(field, *this);
        break;
      case profile::kSample:
        if (field.has_bytes()) samples.push_back(field.bytes);
        break;
      case profile::kStringTable: strings.push_back(field.bytes); break;
      case profile::kComment: append_integers(field, comments); break;
      case profile::kDefaultSampleType: default_type = field.integer; break;
      case profile::kTimeNanos: time_nanos = static_cast<std::int64_t>(field.integer); break;
      case profile::kDurationNanos:
        duration_nanos = static_cast<std::int64_t>(field.integer);
        break;
      default: break;
    }
  });
}

std::string_view Contents::string(std::uint64_t index) const {
  return index > 0 && index < strings.size() ? strings[index] : std::string_view();
}

bool Contents::lacks_strings() const {
  std::uint64_t last = 0;
  for (const ValueType& type : types) last = std::max({last, type.type, type.unit});
  for (const auto& [id, entry] : functions) last = std::max({last, entry.name, entry.file});
  for (const auto& [id, entry] : mappings) last = std::max({last, entry.file, entry.build_id});
  return last >= strings.size();
}

std::optional<SampleEntry> decode_sample(std::string_view message) {
  SampleEntry entry;
  bool whole = true;
  const std::size_t size = for_each_field(message, [&](const WireField& field) {
    if (field.number == sample::kLocationId) whole &= append_integers(field, entry.locations);
    if (field.number == sample::kValue) whole &= append_integers(field, entry.values);
    if (field.number != sample::kLabel) return;
    const Integers fields(field.bytes);
    whole &= fields.whole;
    entry.labels.push_back({fields[label::kKey], fields[label::kStr],
                            static_cast<std::int64_t>(fields[label::kNum]),
                            fields[label::kNumUnit]});
  });
  if (!whole || size != message.size()) return std::nullopt;
  return entry;
}

}  // namespace dwell::pprof
