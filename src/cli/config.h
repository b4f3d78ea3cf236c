// The [call-graph] settings. A flag wins over dwell's config file, and that over ~/.perfconfig.
#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <vector>

#include "cli/command.h"
#include "ingest/pipeline.h"

namespace dwell {

struct CallGraphSettings {
  enum class PrintType : std::uint8_t {
    graph,    // A tree; percentages are of the whole.
    fractal,  // A tree; percentages are of the parent.
    flat,     // Each stack on its own.
  };
  enum class Order : std::uint8_t {
    caller,  // From the roots down.
    callee,  // From the leaves up.
  };
  enum class SortKey : std::uint8_t {
    function,  // Frames of one function are merged.
    address,   // Each place in a function stands alone.
  };

  UnwindMode mode{};
  std::uint32_t dump_size = 0;  // Bytes.
  PrintType print_type{};
  Order order{};
  double threshold = 0;         // Per cent.
  std::size_t print_limit = 0;  // 0: no limit.
  SortKey sort_key{};
};

// --unwind and --dump-size.
std::vector<Option> call_graph_recording_options();
// --print-type, --order, --threshold, --print-limit and --sort-key.
std::vector<Option> call_graph_reading_options();

// Throws Error for a mistake in the config file, and UsageError for one in a flag.
CallGraphSettings call_graph_settings(const Arguments& arguments);
// The same, with a warning if a setting that was meant for perf will cut stacks.
CallGraphSettings call_graph_settings_for_recording(const Arguments& arguments);

// The settings with its sources, as `dwell config` shows it.
struct Configuration {
  enum class Source : std::uint8_t { built_in, perfconfig, config, flag };
  struct Value {
    std::string key;
    std::string text;
    Source source = Source::built_in;
    std::string origin;  // "default", "FILE:LINE" or the flag.
  };
  struct File {
    std::string path;
    bool found = false;
  };

  CallGraphSettings call_graph;
  std::vector<Value> values;
  std::vector<File> files;            // In the order of reading.
  std::vector<std::string> ignored;   // What ~/.perfconfig has and dwell lacks.
  std::vector<std::string> warnings;  // What ~/.perfconfig costs a recording.
};
Configuration load_configuration(const Arguments& arguments);

}  // namespace dwell
