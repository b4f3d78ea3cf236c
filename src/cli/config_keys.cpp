#include "cli/config_keys.h"

#include <strings.h>

#include <charconv>
#include <type_traits>

#include "base/text.h"

namespace dwell {
namespace {

using Shown = std::optional<std::string>;

constexpr std::uint64_t kKibibyte = 1024;
constexpr std::uint64_t kLeastDumpSize = 256;
constexpr std::uint64_t kMostDumpSize = kKibibyte * kKibibyte;

bool same_letters(std::string_view a, std::string_view b) {
  return a.size() == b.size() && strncasecmp(a.data(), b.data(), a.size()) == 0;
}

// The flag's choices are in the order of the enumerators.
template <auto member>
Shown apply_choice(const ConfigKey& key, std::string_view text, CallGraphSettings& settings) {
  for (std::size_t i = 0; i < key.flag.choices.size(); ++i) {
    if (!same_letters(text, key.flag.choices[i])) continue;
    settings.*member = static_cast<std::remove_reference_t<decltype(settings.*member)>>(i);
    return key.flag.choices[i];
  }
  return std::nullopt;
}

Shown apply_dump_size(const ConfigKey&, std::string_view text, CallGraphSettings& settings) {
  const std::string_view digits = text.substr(0, text.find_first_not_of("0123456789"));
  const std::string_view unit = trim(text.substr(digits.size()));
  const auto unit_is = [&](const std::string& prefix) {
    return same_letters(unit, prefix) || same_letters(unit, prefix + "b") ||
           (!prefix.empty() && same_letters(unit, prefix + "ib"));
  };
  std::uint64_t bytes = parse_integer<std::uint32_t>(digits).value_or(0);
  bytes *= unit_is("") ? 1 : unit_is("k") ? kKibibyte : unit_is("m") ? kKibibyte * kKibibyte : 0;
  if (bytes < kLeastDumpSize || bytes > kMostDumpSize) return std::nullopt;
  settings.dump_size = static_cast<std::uint32_t>(bytes);
  return std::to_string(bytes);
}

Shown apply_threshold(const ConfigKey&, std::string_view text, CallGraphSettings& settings) {
  if (text.ends_with('%')) text = trim(text.substr(0, text.size() - 1));
  double percent = 0;
  const auto [end, error] = std::from_chars(text.begin(), text.end(), percent);
  if (error != std::errc{} || end != text.end() || !(percent >= 0 && percent <= 100)) {
    return std::nullopt;
  }
  settings.threshold = percent;
  return std::string(text);
}

Shown apply_print_limit(const ConfigKey&, std::string_view text, CallGraphSettings& settings) {
  const auto limit = parse_integer<std::uint32_t>(text);
  if (!limit) return std::nullopt;
  settings.print_limit = *limit;
  return std::to_string(*limit);
}

std::vector<Option> flags(bool affects_recording) {
  std::vector<Option> options;
  for (const ConfigKey& key : config_keys()) {
    if (key.affects_recording != affects_recording) continue;
    options.push_back(key.flag);
    options.back().help += " Default: " + key.built_in + ".";
  }
  return options;
}

}  // namespace

const std::vector<ConfigKey>& config_keys() {
  static const std::vector<ConfigKey> keys{
      {.name = "mode",
       .flag = {"--unwind",
                "MODE",
                "Walk stacks by unwind tables (dwarf), by frame pointers (fp), or by tables where "
                "they exist and pointers elsewhere (auto).",
                {"auto", "dwarf", "fp"}},
       .built_in = "auto",
       .affects_recording = true,
       .apply = apply_choice<&CallGraphSettings::mode>},
      {.name = "dump-size",
       .flag = {"--dump-size", "BYTES", "Copy at most this much of a stack to unwind it."},
       .built_in = "64K",
       .expected = "a size from 256 bytes to 1M, such as 32768 or 32K",
       .affects_recording = true,
       .apply = apply_dump_size},
      {.name = "print-type",
       .flag = {"--print-type",
                "TYPE",
                "A tree with percentages of the whole (graph) or of the parent (fractal), or each "
                "stack on its own (flat).",
                {"graph", "fractal", "flat"}},
       .built_in = "graph",
       .apply = apply_choice<&CallGraphSettings::print_type>},
      {.name = "order",
       .flag = {"--order",
                "ORDER",
                "Start from the outermost caller or from the innermost callee.",
                {"caller", "callee"}},
       .built_in = "caller",
       .apply = apply_choice<&CallGraphSettings::order>},
      {.name = "threshold",
       .flag = {"--threshold", "PERCENT", "Leave out branches below this share of the time."},
       .built_in = "0.5",
       .expected = "a percentage from 0 to 100, such as 0.5",
       .apply = apply_threshold},
      {.name = "print-limit",
       .flag = {"--print-limit", "N", "Print at most N entries of a call graph; 0 for all."},
       .built_in = "0",
       .expected = "a whole number, or 0 for no limit",
       .apply = apply_print_limit},
      {.name = "sort-key",
       .flag = {"--sort-key",
                "KEY",
                "Tell frames apart by function or by address.",
                {"function", "address"}},
       .built_in = "function",
       .apply = apply_choice<&CallGraphSettings::sort_key>},
  };
  return keys;
}

std::vector<Option> call_graph_recording_options() { return flags(true); }
std::vector<Option> call_graph_reading_options() { return flags(false); }

}  // namespace dwell
