#include "cli/call_graph.h"

#include <algorithm>

#include "cli/reading.h"

namespace dwell {

Detail detail_of(const CallGraphSettings& settings) {
  return settings.sort_key == CallGraphSettings::SortKey::address ? Detail::address
                                                                  : Detail::function;
}

std::size_t limit_of(const CallGraphSettings& settings) {
  return settings.print_limit > 0 ? settings.print_limit : TreeOptions::kUnlimited;
}

std::vector<Option> reading_options(const std::vector<Option>& own,
                                    std::initializer_list<std::string_view> call_graph_flags) {
  std::vector<Option> options{file_argument()};
  options.insert(options.end(), own.begin(), own.end());
  for (const Option& flag : call_graph_reading_options()) {
    if (std::count(call_graph_flags.begin(), call_graph_flags.end(), flag.names) > 0) {
      options.push_back(flag);
    }
  }
  for (const Option& filter : filter_options()) options.push_back(filter);
  return options;
}

}  // namespace dwell
