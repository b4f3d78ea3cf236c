#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "analysis/overview.h"
#include "base/messages.h"
#include "cli/call_graph.h"
#include "cli/json_option.h"
#include "cli/output_file.h"
#include "cli/reading.h"
#include "cli/standard_output.h"
#include "render/flame.h"
#include "render/json.h"
#include "render/numbers.h"
#include "render/weights.h"

namespace dwell {
namespace {

// The default threshold suits a page of text. Here it would remove what zooming is for.
double chosen_threshold(const Configuration& configuration) {
  const bool chosen =
      std::any_of(configuration.values.begin(), configuration.values.end(), [](const auto& value) {
        return value.key == "threshold" && value.source != Configuration::Source::built_in;
      });
  return chosen ? configuration.call_graph.threshold : 0;
}

FlameOptions captions(const Reading& reading, const Profile& profile, const TreeOptions& tree) {
  const Overview overview = read_overview(reading.recording);
  FlameOptions options{.title = overview.text("target"), .inverted = tree.from_callees};
  if (options.title.empty()) options.title = overview.path;
  const SampledEvent& event = profile.event();
  options.subtitle = event.is_wall() ? "Wall time of " + counted(overview.threads, "thread")
                                     : "Event " + describe_event(event);
  options.subtitle += ": " + format_weight(profile.total(), event.unit) + " in all";
  if (tree.idle == Idle::hide && profile.idle() > 0) {
    options.subtitle += ", less " + format_duration(profile.idle()) + " of waiting for work";
  }
  if (tree.from_callees) options.subtitle += "; innermost functions at the top";
  if (!reading.filters.empty()) options.subtitle += "; " + reading.filters;
  return options;
}

int run_flame(const Arguments& arguments) {
  const Configuration configuration = load_configuration(arguments);
  const CallGraphSettings& settings = configuration.call_graph;
  const Reading reading = open_reading(arguments);
  const bool json = wants_json(arguments);
  const std::string path =
      arguments.text("--output").value_or(json || stdout_is_redirected() ? "-" : "flame.svg");
  ResultFile output(path);
  const Profile profile(reading.recording, detail_of(settings), /*find_idle=*/true);
  explain_gaps(reading, profile);
  announce_event(reading.recording, profile.event());

  const auto active = static_cast<double>(profile.total() - profile.idle());
  const TreeOptions options{
      .root = TreeOptions::Root::thread,
      .idle = arguments.has("--no-idle") ? Idle::hide : Idle::show,
      .from_callees =
          arguments.has("--inverted") || settings.order == CallGraphSettings::Order::callee,
      .by_name = true,
      .least = std::llround(active * chosen_threshold(configuration) / 100),
      .most_branches = limit_of(settings),
      .most_nodes = json ? TreeOptions::kUnlimited : kMostFlameFrames,
  };
  const CallTree tree = build_call_tree(profile, options);
  output.write(json ? tree_json(profile, tree, options.from_callees)
                    : flame_svg(profile, tree, captions(reading, profile, options)));
  output.finish();
  if (output.is_stdout()) return 0;
  say("wrote " + path + (json ? "" : "; open it in a browser"));
  if (options.idle == Idle::show && profile.idle() > profile.total() / 2) {
    say(format_share(profile.idle(), profile.total()) + " of it is threads that wait for work",
        "--no-idle");
  }
  return 0;
}

}  // namespace

Command flame_command() {
  return {
      .name = "flame",
      .summary = "Draw a flame graph of running and waiting time",
      .description =
          "Writes one self-contained SVG file. A frame is as wide as its wall time and coloured "
          "by state. In a browser, click to zoom and press / to search.\n\n"
          "The graph keeps its 20,000 heaviest frames. A threshold applies only if a flag or a "
          "config file sets one.",
      .options = reading_options(
          {{"-o,--output", "OUT",
            "Where to write. Default: standard output if that is redirected, else flame.svg."},
           {"--inverted", "", "Start from the innermost functions, as --order callee does."},
           {"--no-idle", "", "Leave out the threads that wait for work."},
           {"--format",
            "FORMAT",
            "Write svg (the default), or the tree as json.",
            {"svg", "json"}}},
          {"--order", "--threshold", "--print-limit", "--sort-key"}),
      .examples = {{"dwell flame -o flame.svg", "Draw recording.dwell."},
                   {"dwell flame --inverted --no-kernel -o inverted.svg",
                    "Gather the time by innermost function."},
                   {"dwell flame --state running -o cpu.svg", "Draw a plain CPU flame graph."}},
      .run = run_flame,
  };
}

}  // namespace dwell
