// bpftrace's maps: "@NAME[KEY, KEY]: VALUE". A key that is a stack takes an indented line for each
// frame, innermost first, and a histogram a line for each bucket.
#include <algorithm>
#include <array>
#include <vector>

#include "base/json.h"
#include "base/text.h"
#include "read/bpf_text/entries.h"
#include "read/format.h"
#include "read/totals/chatter.h"

namespace dwell {
namespace {

// "@usecs" of "@usecs[" and of "@usecs: 3". Empty if the line begins no entry.
std::string_view map_name_in(std::string_view line) {
  if (!line.starts_with('@')) return {};
  const std::size_t end =
      line.find_first_not_of("_0123456789abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ", 1);
  return end != std::string_view::npos && (line[end] == '[' || line[end] == ':')
             ? line.substr(0, end)
             : "";
}

std::string_view without_interrupt(std::string_view line) {
  return line.starts_with("^C") ? line.substr(2) : line;
}

bool is_indented(std::string_view line) { return line.starts_with(' ') || line.starts_with('\t'); }

Match recognise_bpftrace(const Probe& probe) {
  Match match = Match::no;
  bool in_key = false;
  for (const std::string_view whole : probe.lines) {
    const std::string_view line = without_interrupt(whole);
    if (in_key && is_indented(line)) return Match::certain;
    const bool begins = !map_name_in(line).empty();
    const bool has_value = line.find("]:") != std::string_view::npos;
    in_key = (begins || (in_key && line.starts_with(','))) &&
             line.find('[') != std::string_view::npos && !has_value;
    if (begins && has_value) match = Match::likely;
  }
  return match;
}

// The ways into the kernel, on x86 and Arm.
bool is_kernel_stack(const std::vector<const NamedFrame*>& stack) {
  constexpr std::array<std::string_view, 13> kRoots{"entry_SYS",
                                                    "entry_INT80",
                                                    "asm_",
                                                    "ret_from_",
                                                    "el0",
                                                    "el1",
                                                    "page_fault",
                                                    "tracesys",
                                                    "system_call",
                                                    "secondary_startup",
                                                    "common_startup",
                                                    "apic_timer_",
                                                    "async_page_fault"};
  return std::any_of(kRoots.begin(), kRoots.end(),
                     [&](std::string_view root) { return stack.back()->name.starts_with(root); });
}

// The mode `perf` prints "\tADDRESS FUNCTION+12 (MODULE)".
std::string_view bpftrace_function_in(std::string_view line) {
  std::string_view rest = line;
  if (!line.starts_with('\t') || !parse_integer<std::uint64_t>(take_word(rest), 16) ||
      trim(rest).empty()) {
    return trim(line);
  }
  rest = trim(rest);
  if (!rest.ends_with(')')) return rest;
  return rest.substr(0, std::min({rest.find(" (/"), rest.rfind(" (["), rest.find(" ()")}));
}

// A number, or the total of stats(): "count 3, average 4, total 12" or "{ ..., .total = 12 }".
std::optional<std::int64_t> value_in(std::string_view text) {
  if (const std::size_t at = text.rfind("total "); at != std::string_view::npos) {
    text.remove_prefix(std::min(text.find_first_of("-0123456789", at), text.size()));
    text = take_word(text);
  }
  return parse_integer<std::int64_t>(text);
}

class BpftraceReader {
 public:
  BpftraceReader(Input& input, Import& import)
      : import_(import), lines_(input, import), entries_(import, lines_) {}

  void read() {
    while (const std::optional<std::string_view> line = lines_.next()) {
      read_line(without_interrupt(*line));
    }
    close();
    entries_.flush();
  }

 private:
  enum class Within : std::uint8_t { nothing, key, histogram };

  struct Entry {
    std::string map;
    std::uint64_t first_line = 0;
    std::size_t lines = 0;
    std::vector<std::vector<const NamedFrame*>> stacks;
    bool in_stack = false;
    bool has_empty_part = false;  // That is how a stack looks that could not be taken.
    std::string others;           // The rest of the key.
    std::vector<std::pair<std::string, std::int64_t>> buckets;
  };

  void read_line(std::string_view line) {
    if (const std::string_view map = map_name_in(line); !map.empty()) {
      close();
      begun_ = true;
      within_ = Within::key;
      entry_ = {.map = std::string(map), .first_line = lines_.number()};
      const std::string_view rest = line.substr(map.size() + 1);
      return line[map.size()] == '[' ? read_key(rest, true) : read_value(rest);
    }
    if (within_ != Within::nothing && ++entry_.lines < kMostLinesOfEntry) {
      if (trim(line).empty() && within_ == Within::key) return;
      if (within_ == Within::histogram && read_bucket(line)) return;
      if (within_ == Within::key && is_indented(line)) return read_frame(line);
      if (within_ == Within::key && line.find_first_of(",])") == 0) return read_key(line, false);
    }
    close();
    if (const std::optional<Loss> loss = loss_in(line)) import_.sink().on(*loss);
    if (begun_ && !is_chatter(line)) lines_.reject();
  }

  void read_frame(std::string_view line) {
    if (!std::exchange(entry_.in_stack, true)) entry_.stacks.emplace_back();
    entry_.stacks.back().push_back(entries_.frame(bpftrace_function_in(line)));
  }

  // What stands before, between or after the stacks.
  void read_key(std::string_view text, bool first) {
    entry_.in_stack = false;
    const std::size_t end = text.rfind("]:");
    const std::vector<std::string_view> parts = split(text.substr(0, end), ',');
    for (std::size_t i = first ? 0 : 1; i < parts.size(); ++i) {
      if (end == std::string_view::npos && i + 1 == parts.size()) break;  // A stack follows.
      const std::string_view part = trim(parts[i]);
      entry_.has_empty_part = entry_.has_empty_part || part.empty();
      if (!part.empty()) entry_.others.append(entry_.others.empty() ? "" : ", ").append(part);
    }
    if (end != std::string_view::npos) read_value(text.substr(end + 2));
  }

  void read_value(std::string_view text) {
    within_ = trim(text).empty() ? Within::histogram : Within::nothing;
    if (within_ == Within::histogram) return;
    const std::optional<std::int64_t> value = value_in(trim(text));
    if (value || !has_stack()) return add(value.value_or(0), {});
    lines_.reject("stacks whose value is no number");
  }

  // "[8K, 16K)   560 |@@@@  |", "[1]   3 |@  |" or "(..., 0)   1 |  |".
  bool read_bucket(std::string_view line) {
    const std::size_t end = line.find_first_of("])");
    if (line.find_first_of("[(") != 0 || end == std::string_view::npos ||
        line.find('|') == std::string_view::npos)
      return false;
    std::string_view rest = line.substr(end + 1);
    const auto count = parse_integer<std::int64_t>(take_word(rest));
    if (count) entry_.buckets.emplace_back(line.substr(0, end + 1), *count);
    return count.has_value();
  }

  void close() {
    const Within within = std::exchange(within_, Within::nothing);
    if (within == Within::nothing) return;
    if (entry_.buckets.empty()) return entries_.count_unfinished(entry_.first_line);
    JsonWriter labels;
    labels.begin_object();
    std::int64_t sum = 0;
    for (const auto& [range, count] : entry_.buckets) {
      if (__builtin_add_overflow(sum, count, &sum))
        return lines_.reject("weights too large to add up");
      if (count != 0) labels.field(range, count);
    }
    add(sum, std::string(trim(labels.end_object().take())));
  }

  bool has_stack() const { return !entry_.stacks.empty() || entry_.has_empty_part; }

  void add(std::int64_t weight, std::string labels) {
    if (!has_stack()) {
      return import_.problems().count(
          "map entries without a stack",
          [&] { return "line " + std::to_string(entry_.first_line); },
          "put kstack or ustack into the key, or clear() the map in END");
    }
    // [ustack, kstack] is as usual as [kstack, ustack].
    std::stable_partition(entry_.stacks.begin(), entry_.stacks.end(), is_kernel_stack);
    MapEntry entry{.weight = weight, .event = entry_.map, .labels = std::move(labels)};
    for (const auto& stack : entry_.stacks) {
      entry.frames.insert(entry.frames.end(), stack.begin(), stack.end());
    }
    entries_.add(std::move(entry_.others), Tid{}, std::move(entry));
  }

  Import& import_;
  Lines lines_;
  MapEntries entries_;
  bool begun_ = false;
  Within within_ = Within::nothing;
  Entry entry_;
};

Nanos read_bpftrace(Input& input, Import& import) {
  BpftraceReader(input, import).read();
  return 0;
}

}  // namespace

Format bpftrace_format() { return {"bpftrace maps", recognise_bpftrace, read_bpftrace}; }

}  // namespace dwell
