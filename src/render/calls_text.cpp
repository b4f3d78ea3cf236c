#include <fmt/core.h>

#include <algorithm>
#include <array>

#include "render/names.h"
#include "render/numbers.h"
#include "render/report_text.h"
#include "render/weights.h"

namespace dwell {
namespace {

constexpr std::size_t kNumbersWidth = 25;
constexpr std::size_t kStateWidth = 10;

State main_state(const StateTimes& states) {
  return *std::max_element(kStates.begin(), kStates.end(),
                           [&](State a, State b) { return states[a] < states[b]; });
}

class CallsWriter {
 public:
  CallsWriter(const Profile& profile, const Report& report, Page& page)
      : profile_(profile), options_(report.options), report_(report), page_(page) {}

  void write_tree() {
    const CallTree& tree = report_.tree;
    write_heading(options_.from_callees ? "Calls, from callees" : "Calls, from callers");
    std::vector<Nanos> totals(profile_.name_count());
    for (const TreeNode& function : report_.functions) totals[raw(function.name)] = function.total;
    // The lines that lead to the present node, and how many of them each depth passes on.
    std::vector<std::string_view> guides;
    std::vector<std::size_t> guides_at{0};
    for (std::size_t first = 1; first < tree.size();) {
      const TreeNode& node = tree[first];
      const TreeNode& parent = tree[node.parent];
      const std::size_t last = end_of_plumbing(first);
      guides.resize(guides_at[parent.depth]);
      // A long chain of sole callees would otherwise walk off the right edge.
      const bool branches =
          parent.children > 1 || (parent.depth > 0 && percent(node.total, parent.total) < 90);
      if (branches) guides.emplace_back(node.last ? "└─ " : "├─ ");
      const std::string prefix = draw(guides);
      if (branches) guides.back() = node.last ? "   " : "│  ";
      guides_at.resize(node.depth);
      guides_at.resize(tree[last].depth + 1, guides.size());

      Row row{node, node.total, 0, prefix, label(first, last, prefix)};
      for (std::size_t i = first; i <= last; ++i) row.self += tree[i].self;
      if (options_.from_callees) {
        // Here a node's time is the self time of the function at the top of its branch.
        row.self = node.total;
        row.total = node.depth == 1 ? totals[raw(node.name)] : 0;
      }
      const bool fractal = options_.shape == ReportOptions::Shape::fractal;
      write_row(row, fractal ? parent.total : profile_.total());
      first = last + 1;
    }
    if (report_.tree_is_capped) {
      page_.paragraph(0, "Only the heaviest calls are shown; raise --threshold for a shorter tree");
    }
  }

  void write_functions() {
    write_heading("Functions");
    for (const TreeNode& node : report_.functions) {
      write_row({node, node.total, node.self, "", profile_.text(node.name)}, profile_.total());
    }
  }

  void write_stacks() {
    page_.line();
    page_.line({{options_.from_callees ? "Stacks, innermost first" : "Stacks, outermost first",
                 style::kHeading}});
    for (const std::uint32_t end : report_.stacks) {
      const Nanos ns = report_.tree[end].self;
      std::string margin =
          fmt::format("{:>7} {:>8}  ", format_share(ns, profile_.total()), weight(ns));
      if (end != report_.stacks.front()) page_.line();
      for (const NameId name : names_down_to(report_.tree, end)) {
        page_.line({{margin}, {profile_.text(name), style_of(name)}});
        margin.assign(margin.size(), ' ');
      }
    }
  }

 private:
  struct Row {
    const TreeNode& node;
    Nanos total = 0;
    Nanos self = 0;
    std::string prefix;
    std::string label;
  };

  // The width of the columns before the name.
  std::size_t indent() const { return kNumbersWidth + state_cell("").size(); }

  std::string state_cell(std::string_view text) const {
    return profile_.has_states() ? fmt::format("{:<{}}", text, kStateWidth) : " ";
  }

  std::string weight(Nanos ns) const { return format_weight(ns, profile_.event().unit); }

  std::string_view weight_heading() const {
    constexpr std::array<std::string_view, 3> kHeadings{"time", "size",
                                                        "count"};  // By WeightUnit::Kind.
    return kHeadings.at(raw(profile_.event().unit.kind));
  }

  void write_heading(const std::string& title) {
    const bool fractal = options_.shape == ReportOptions::Shape::fractal;
    std::string note = fractal ? " (shares of the parent" : " (shares of the whole";
    if (options_.threshold > 0) note += fmt::format("; threshold {}%", options_.threshold);
    page_.line();
    page_.line({{title, style::kHeading}, {note + ")"}});
    page_.line({{fmt::format("{:>7} {:>8} {:>7} {}function",
                             options_.from_callees ? "self" : "total", weight_heading(),
                             options_.from_callees ? "total" : "self", state_cell("mostly")),
                 style::kFaint}});
  }

  void write_row(const Row& row, Nanos whole) {
    const Nanos lead = options_.from_callees ? row.self : row.total;
    const Nanos other = options_.from_callees ? row.total : row.self;
    const State state = main_state(row.node.states);
    page_.line({{fmt::format("{:>7} {:>8} {:>7} ", format_share(lead, whole), weight(lead),
                             percent(other, whole) >= 0.005 ? format_share(other, whole) : "")},
                {state_cell(name_of(state)), style::of(state)},
                {row.prefix, style::kFaint},
                {row.label, style_of(row.node.name)}});
  }

  std::string_view style_of(NameId name) const {
    const FrameKind kind = profile_.kind(name);
    if (kind == FrameKind::own) return style::kStrong;
    return kind == FrameKind::kernel || kind == FrameKind::glue ? style::kFaint : "";
  }

  // Library frames, or kernel frames, that pass nearly all their time on share one line.
  std::size_t end_of_plumbing(std::size_t first) const {
    const CallTree& tree = report_.tree;
    const auto layer = [&](std::size_t i) {
      const FrameKind kind = profile_.kind(tree[i].name);
      return kind == FrameKind::glue ? FrameKind::kernel : kind;
    };
    if (layer(first) != FrameKind::runtime && layer(first) != FrameKind::kernel) return first;
    std::size_t last = first;
    while (tree[last].children == 1 && percent(tree[last + 1].total, tree[first].total) >= 90 &&
           layer(last + 1) == layer(first)) {
      ++last;
    }
    return last;
  }

  std::string label(std::size_t first, std::size_t last, std::string_view prefix) const {
    const CallTree& tree = report_.tree;
    std::vector<std::string_view> names;
    for (std::size_t i = first; i <= last; ++i) {
      if (profile_.kind(tree[i].name) == FrameKind::glue) continue;
      names.emplace_back(profile_.text(tree[i].name));
    }
    if (names.empty()) names.emplace_back(profile_.text(tree[last].name));
    // A name on its own stays whole wherever that is not cut.
    const bool whole = first == last && page_.fits(indent() + display_width(prefix), names[0]);
    std::string text =
        whole ? std::string(names[0])
              : join_within(names, options_.from_callees ? " ← " : " → ",
                            page_.room(indent() + display_width(prefix)), Last::always);
    if (tree[last].recursion == 1) return text;
    return fmt::format("{} (recursive, up to {} deep)", text, tree[last].recursion);
  }

  // The names keep half the room, however deep the tree is.
  std::string draw(const std::vector<std::string_view>& guides) const {
    const std::size_t most = std::max<std::size_t>(page_.room(indent()) / 6, 2);
    const std::size_t hidden = guides.size() > most ? guides.size() - most + 1 : 0;
    std::string text = hidden > 0 ? fmt::format("{:<3}", fmt::format("+{}", hidden)) : "";
    for (std::size_t i = hidden; i < guides.size(); ++i) text += guides[i];
    return text;
  }

  const Profile& profile_;
  const ReportOptions& options_;
  const Report& report_;
  Page& page_;
};

}  // namespace

void write_calls(const Profile& profile, const Report& report, Page& page) {
  if (profile.rows().empty()) return;
  CallsWriter writer(profile, report, page);
  if (report.options.shape == ReportOptions::Shape::flat) {
    writer.write_functions();
    writer.write_stacks();
  } else {
    writer.write_tree();
  }
}

}  // namespace dwell
