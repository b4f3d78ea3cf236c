#include "read/pprof/labels.h"

#include <algorithm>
#include <array>
#include <limits>
#include <map>
#include <span>
#include <vector>

#include "base/json.h"
#include "base/text.h"

namespace dwell::pprof {
namespace {

using SampleLabel = SampleEntry::SampleLabel;

// The first of each is dwell's own. The others are Parca's, Datadog's and OpenTelemetry's.
constexpr std::array<std::string_view, 5> kNameKeys{"thread", "thread_name", "thread name",
                                                    "thread.name", "comm"};
constexpr std::array<std::string_view, 4> kTidKeys{"tid", "thread_id", "thread id", "thread.id"};
constexpr std::array<std::string_view, 3> kPidKeys{"pid", "process_id", "process.pid"};
constexpr std::array<std::string_view, 1> kStateKeys{"state"};

std::optional<std::int32_t> id_in(const SampleLabel& label, const Contents& contents) {
  const auto number =
      label.text == 0 ? label.number : parse_integer<std::int64_t>(contents.string(label.text));
  if (!number || *number < -1 || *number > std::numeric_limits<std::int32_t>::max()) return {};
  return static_cast<std::int32_t>(*number);
}

std::optional<std::string_view> name_in(const SampleLabel& label, const Contents& contents) {
  return label.text != 0 ? std::optional(contents.string(label.text)) : std::nullopt;
}

std::optional<State> state_in(const SampleLabel& label, const Contents& contents) {
  return state_named(contents.string(label.text));
}

// The value under the first of the keys that has a usable one.
template <class Value>
std::optional<Value> find(const SampleEntry& entry, const Contents& contents,
                          std::span<const std::string_view> keys,
                          std::optional<Value> (*read)(const SampleLabel&, const Contents&)) {
  for (const std::string_view key : keys) {
    for (const SampleLabel& label : entry.labels) {
      if (contents.string(label.key) != key) continue;
      if (const std::optional<Value> value = read(label, contents)) return value;
    }
  }
  return std::nullopt;
}

bool is_own(const SampleLabel& label, const Contents& contents) {
  const std::string_view key = contents.string(label.key);
  if (key == kNameKeys[0]) return name_in(label, contents).has_value();
  if (key == kTidKeys[0] || key == kPidKeys[0]) return id_in(label, contents).has_value();
  return key == kStateKeys[0] && state_in(label, contents);
}

}  // namespace

LabelledThread thread_of(const SampleEntry& entry, const Contents& contents) {
  return {Pid{find(entry, contents, kPidKeys, id_in).value_or(0)},
          Tid{find(entry, contents, kTidKeys, id_in).value_or(0)},
          find(entry, contents, kNameKeys, name_in).value_or("")};
}

std::optional<State> state_of(const SampleEntry& entry, const Contents& contents) {
  return find(entry, contents, kStateKeys, state_in);
}

std::string labels_of(const SampleEntry& entry, const Contents& contents) {
  std::map<std::string_view, std::vector<const SampleLabel*>> by_key;
  for (const SampleLabel& label : entry.labels) {
    if (!is_own(label, contents)) by_key[contents.string(label.key)].push_back(&label);
  }
  if (by_key.empty()) return {};
  JsonWriter json;
  json.begin_object();
  for (const auto& [key, labels] : by_key) {
    json.key(key);
    if (labels.size() > 1) json.begin_array();
    for (const SampleLabel* label : labels) {
      label->text != 0 ? json.value(contents.string(label->text)) : json.value(label->number);
    }
    if (labels.size() > 1) json.end_array();
  }
  return std::string(trim(json.end_object().take()));
}

}  // namespace dwell::pprof
