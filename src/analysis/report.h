// Everything that `dwell report` shows, before it is laid out as text or JSON.
#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <vector>

#include "analysis/call_tree.h"
#include "analysis/findings.h"
#include "analysis/overview.h"
#include "analysis/places.h"

namespace dwell {

struct ReportOptions {
  enum class Shape : std::uint8_t { graph, fractal, flat };

  Shape shape = Shape::graph;
  bool from_callees = false;
  double threshold = 0;  // Per cent.
  std::size_t limit = TreeOptions::kUnlimited;
  bool exact_totals = true;
  std::string filters;
};

struct Report {
  ReportOptions options;
  Overview overview;
  std::vector<Finding> findings;  // From find_findings().
  Places places;
  std::size_t idle_threads = 0;
  Nanos truncated = 0;  // The time whose stacks do not reach their root.
  CallTree tree;
  bool tree_is_capped = false;
  std::vector<TreeNode> functions;
  std::vector<std::uint32_t> stacks;  // Only for the flat shape: nodes of `tree`.
};

Report make_report(const Recording& recording, const Profile& profile, ReportOptions options);

}  // namespace dwell
