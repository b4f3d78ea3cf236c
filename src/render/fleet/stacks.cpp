#include "render/fleet/stacks.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "base/temporary.h"
#include "base/text.h"
#include "model/frame_names.h"
#include "render/flame_page.h"
#include "render/fleet/text.h"
#include "render/numbers.h"
#include "render/pprof.h"
#include "store/writer.h"

namespace dwell::fleet {
namespace {

__int128 large_number(std::string_view text) {
  constexpr std::size_t kMostDigits = 30;
  __int128 number = 0;
  for (const char digit : text.substr(0, kMostDigits)) {
    if (digit >= '0' && digit <= '9') number = 10 * number + (digit - '0');
  }
  return text.starts_with('-') ? -number : number;
}

struct FlameNode {
  std::string_view name;
  std::uint32_t depth = 0;
  double total = 0;
  std::array<double, kStates.size()> states{};
};

// Each node is followed by its descendants.
std::vector<FlameNode> tree_of(
    const std::map<std::pair<std::vector<std::string_view>, State>, double>& stacks) {
  std::vector<FlameNode> nodes{{"all"}};
  std::vector<std::size_t> path{0};
  for (const auto& [key, weight] : stacks) {
    const auto& [names, state] = key;
    for (std::uint32_t depth = 0; depth <= names.size(); ++depth) {
      if (depth > 0 && (depth >= path.size() || nodes[path[depth]].name != names[depth - 1])) {
        path.resize(depth);
        path.push_back(nodes.size());
        nodes.push_back({names[depth - 1], depth});
      }
      nodes[path[depth]].total += weight;
      nodes[path[depth]].states.at(raw(state)) += weight;
    }
  }
  return nodes;
}

}  // namespace

SummedStacks::SummedStacks(const Json& answer, bool no_kernel)
    : event_(answer["event"].text()),
      unit_(answer["unit"].text()),
      names_(answer["names"].texts()) {
  const auto only_kernel = static_cast<std::uint32_t>(names_.size());
  names_.emplace_back(kOnlyKernel);
  for (const Json& stack : answer["stacks"].items()) {
    Row& row =
        rows_.emplace_back(Row{.group = std::string(stack["group"].text()),
                               .state = state_named(stack["state"].text()).value_or(State::unknown),
                               .weight = large_number(stack["total"].text())});
    for (const Json& frame : stack["frames"].items()) {
      const auto number = std::min(static_cast<std::uint32_t>(frame.integer()), only_kernel);
      if (!no_kernel || !frame_names::is_marked_as_kernel(names_[number]))
        row.frames.push_back(number);
    }
    if (row.frames.empty()) row.frames.push_back(only_kernel);
  }
}

void SummedStacks::write_folded(const WriteBytes& write) const {
  // The format has no escapes.
  const auto spelt = [](const std::string& name) {
    std::string text = printable(name);
    std::ranges::replace(text, ';', ':');
    return text + ';';
  };
  std::vector<std::string> names(names_.size());
  std::ranges::transform(names_, names.begin(), spelt);
  std::map<std::string, __int128> lines;
  for (const Row& row : rows_) {
    std::string line = row.group.empty() ? "" : spelt(row.group);
    for (const std::uint32_t frame : row.frames) line += names[frame];
    line.pop_back();
    lines[line] += row.weight;
  }
  for (const auto& [line, weight] : lines) write(fmt::format("{} {}\n", line, weight));
}

// By way of a recording, whose exporter then serves.
void SummedStacks::write_pprof(const WriteBytes& write) const {
  Batch batch{.meta = {{"unit:" + event_, unit_}}};
  for (const std::string& name : names_) {
    batch.locations.push_back(
        {.id = static_cast<LocationId>(batch.locations.size()), .frames = {{name}}});
  }
  Numbering<std::string> groups;
  for (const Row& row : rows_) {
    if (row.weight > INT64_MAX || row.weight < INT64_MIN) {
      throw Error("a stack weighs more than pprof can hold",
                  "a shorter --since, --no-idle, or --format folded");
    }
    const auto number = static_cast<std::uint32_t>(batch.paths.size());
    PathRow& path = batch.paths.emplace_back(PathRow{PathId{number}, StackId{number}});
    for (const std::uint32_t frame : row.frames) path.locations.push_back(LocationId{frame});
    batch.stacks.push_back({path.stack, {names_[row.frames[0]]}, true});
    const auto thread = static_cast<ThreadId>(groups.of(row.group, [&](std::uint64_t id) {
      batch.threads.push_back({.id = static_cast<ThreadId>(id), .name = row.group});
    }));
    batch.samples.push_back({.weight = static_cast<std::int64_t>(row.weight),
                             .thread = thread,
                             .state = row.state,
                             .path = path.id,
                             .event = event_});
  }
  Writer writer("", Publication::never);
  writer.write(batch);
  writer.finish();
  const Fd file = writer.take_temporary();
  const Recording recording(path_of_descriptor(file));
  apply_selection(recording, {});
  dwell::write_pprof(recording, {}, write);
}

std::string SummedStacks::flame_svg(const FlameOptions& options) const {
  std::map<std::pair<std::vector<std::string_view>, State>, double> stacks;
  for (const Row& row : rows_) {
    std::vector<std::string_view> names;
    if (!row.group.empty()) names.emplace_back(row.group);
    for (const std::uint32_t frame : row.frames) names.emplace_back(names_[frame]);
    if (options.inverted) std::ranges::reverse(names);
    if (row.weight > 0) stacks[{std::move(names), row.state}] += static_cast<double>(row.weight);
  }
  const std::vector<FlameNode> nodes = tree_of(stacks);
  std::vector<double> totals(nodes.size());
  std::ranges::transform(nodes, totals.begin(), &FlameNode::total);
  std::ranges::sort(totals, std::greater<>());
  const double least = totals.size() > kMostFlameFrames ? totals[kMostFlameFrames] : 0;
  // Widths are relative, since a fleet's weights need not fit in 63 bits.
  const auto width = [&](double weight) -> Nanos {
    return std::llround(weight / std::max(totals[0], 1.0) * 1e15);
  };
  const Nanos whole = width(totals[0]);

  FlamePage page{.complete = least == 0};
  for (const FlameNode& node : nodes) {
    if (node.depth > 0 && node.total <= least) continue;
    FlamePage::Frame& frame = page.frames.emplace_back(FlamePage::Frame{
        .name = std::string(node.name),
        .kind = frame_names::is_marked_as_kernel(node.name) ? FrameKind::kernel : FrameKind::own,
        .depth = node.depth,
        .width = width(node.total),
        .details = {fmt::format("{}, {} of all", format_amount(node.total, unit_),
                                format_share(width(node.total), whole))}});
    for (const State state : kStates) {
      const double weight = node.states.at(raw(state));
      if (weight == 0) continue;
      frame.bands.push_back({colour_of(state), width(weight)});
      frame.details.push_back(fmt::format("{} {}", name_of(state), format_amount(weight, unit_)));
      if (node.depth > 0) continue;
      page.keys.push_back({colour_of(state), fmt::format("{} {}", name_of(state),
                                                         format_share(width(weight), whole))});
    }
  }
  return flame_page_svg(page, options);
}

}  // namespace dwell::fleet
