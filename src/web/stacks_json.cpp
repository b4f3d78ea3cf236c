#include "web/stacks_json.h"

#include <algorithm>
#include <cmath>
#include <map>
#include <span>
#include <tuple>
#include <unordered_map>
#include <vector>

#include "base/json.h"

namespace dwell {
namespace {

constexpr std::string_view kLightStacks = "[light stacks]";

using FrameNumbers = std::vector<std::uint32_t>;

// Builds the tables. A stack is written as what it adds to the one before it, so it pays to add
// them in order.
class StackTables {
 public:
  StackTables() { name("", FrameKind::marker); }

  // The text must outlive this object.
  std::uint32_t name(std::string_view text, FrameKind kind) {
    const auto [entry, added] = name_numbers_.try_emplace(text, names_.size());
    if (added) names_.emplace_back(text, kind);
    return entry->second;
  }

  std::uint32_t frame(std::uint32_t name, std::uint32_t source) {
    const auto [entry, added] = frame_numbers_.try_emplace({name, source}, frame_numbers_.size());
    if (added) append(append(frames_, name), source);
    return entry->second;
  }

  void add_row(const FrameNumbers& stack, std::uint32_t thread, State state, bool idle,
               Nanos weight) {
    if (stack_count_ == 0 || stack != previous_) {
      const auto fresh = std::ranges::mismatch(stack, previous_).in1;
      append(append(stacks_, fresh - stack.begin()), stack.end() - fresh);
      for (const std::uint32_t number : std::span(fresh, stack.end())) append(stacks_, number);
      previous_ = stack;
      ++stack_count_;
    }
    append(append(rows_, stack_count_ - 1), thread);
    append(append(append(rows_, static_cast<int>(state)), idle ? 1 : 0), weight);
  }

  void write(JsonWriter& json) const {
    json.key("names").begin_array();
    for (const auto& [text, kind] : names_) json.value(text);
    json.end_array().key("kinds").begin_array();
    for (const auto& [text, kind] : names_) json.value(static_cast<int>(kind));
    json.end_array().key("frames").verbatim("[" + frames_ + "]");
    json.key("stacks").verbatim("[" + stacks_ + "]").key("rows").verbatim("[" + rows_ + "]");
  }

 private:
  static std::string& append(std::string& list, std::int64_t number) {
    if (!list.empty()) list += ',';
    return list += std::to_string(number);
  }

  std::vector<std::pair<std::string_view, FrameKind>> names_;
  std::unordered_map<std::string_view, std::uint32_t> name_numbers_;
  std::map<std::pair<std::uint32_t, std::uint32_t>, std::uint32_t> frame_numbers_;
  FrameNumbers previous_;
  std::int64_t stack_count_ = 0;
  std::string frames_;
  std::string stacks_;
  std::string rows_;
};

struct MergedRow {
  Profile::Stack stack;  // Empty for the light ones.
  NameId thread{};
  State state = State::unknown;
  bool idle = false;
  Nanos ns = 0;

  auto key() const { return std::tuple(stack.data(), thread, state, idle); }
};

void merge_alike(std::vector<MergedRow>& rows) {
  std::ranges::sort(rows, {}, &MergedRow::key);
  std::size_t kept = 0;
  for (const MergedRow& row : rows) {
    if (kept > 0 && rows[kept - 1].key() == row.key()) {
      rows[kept - 1].ns += row.ns;
    } else {
      rows[kept++] = row;
    }
  }
  rows.resize(kept);
}

std::vector<MergedRow> rows_to_send(const Profile& profile, const StacksOptions& options) {
  std::vector<MergedRow> rows;
  rows.reserve(profile.rows().size());
  for (const Profile::Row& row : profile.rows()) {
    const NameId thread = options.by_thread ? profile.thread(row.thread).name : NameId::none;
    rows.push_back({row.stack, thread, row.state, row.idle, row.ns});
  }
  merge_alike(rows);
  if (rows.size() > options.most_rows) {
    const auto light = rows.begin() + static_cast<std::ptrdiff_t>(options.most_rows);
    std::ranges::nth_element(rows, light, std::greater<>(), &MergedRow::ns);
    for (MergedRow& row : std::span(light, rows.end())) row.stack = {};
    merge_alike(rows);
  }
  std::ranges::sort(rows, std::ranges::lexicographical_compare, &MergedRow::stack);
  return rows;
}

}  // namespace

std::string stacks_json(const Profile& profile, const StacksOptions& options) {
  StackTables tables;
  const auto name = [&](NameId id) { return tables.name(profile.text(id), profile.kind(id)); };
  std::unordered_map<FrameId, std::uint32_t> numbers;
  FrameNumbers stack;
  for (const MergedRow& row : rows_to_send(profile, options)) {
    stack.clear();
    for (const FrameId id : row.stack) {
      const auto [entry, added] = numbers.try_emplace(id);
      if (added) {
        const std::uint32_t function = name(profile.frame(id).name);
        entry->second = tables.frame(function, name(profile.frame(id).source));
      }
      stack.push_back(entry->second);
    }
    if (stack.empty()) stack = {tables.frame(tables.name(kLightStacks, FrameKind::marker), 0)};
    tables.add_row(stack, name(row.thread), row.state, row.idle, row.ns);
  }
  JsonWriter json;
  tables.write(json.begin_object());
  return json.end_object().take();
}

std::string stacks_json(const Diff& diff) {
  StackTables tables;
  FrameNumbers frames;
  frames.reserve(diff.names.size());
  for (const Diff::Name& name : diff.names) {
    frames.push_back(tables.frame(tables.name(name.text, name.kind), 0));
  }
  JsonWriter json;
  json.begin_object().key("changes").begin_array();
  FrameNumbers stack;
  for (const auto& [names, state, change] : diff.whole_stacks) {
    stack.clear();
    for (const std::uint32_t name : names) stack.push_back(frames.at(name));
    tables.add_row(stack, 0, state, false, std::llround(std::max(change.before, change.after)));
    json.value(change.before).value(change.after).value(change.variance);
  }
  tables.write(json.end_array());
  return json.end_object().take();
}

}  // namespace dwell
