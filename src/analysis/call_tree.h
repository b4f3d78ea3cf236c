// Stacks folded into a tree, or into a list of functions.
#pragma once

#include <cstddef>
#include <cstdint>
#include <limits>
#include <vector>

#include "analysis/profile.h"

namespace dwell {

// What becomes of the rows that are idle.
enum class Idle : std::uint8_t { show, fold, hide };

struct TreeOptions {
  enum class Root : std::uint8_t { stack, thread, program };  // What lies above the first frame.
  static constexpr std::size_t kUnlimited = std::numeric_limits<std::size_t>::max();

  Root root = Root::stack;
  Idle idle = Idle::show;
  bool from_callees = false;
  bool merge_recursion = false;  // A function that calls itself is then one node.
  bool by_name = false;          // Otherwise the heaviest sibling comes first.
  // What is left out still counts in the totals above it. The lightest nodes go first.
  Nanos least = 0;
  double least_of_parent = 0;  // From 0 to 1.
  std::size_t most_branches = kUnlimited;
  std::size_t most_nodes = kUnlimited;
};

struct TreeNode {
  NameId name{};
  std::uint32_t depth = 0;
  std::uint32_t parent = 0;
  std::uint32_t children = 0;
  std::uint32_t recursion = 1;  // The most frames of one stack that were merged into it.
  bool last = true;             // Among its siblings.
  Nanos total = 0;
  Nanos self = 0;  // In the stacks that end here.
  StateTimes states;
};

// Each node is followed by its descendants. The first one has no name and stands for the whole.
using CallTree = std::vector<TreeNode>;

CallTree build_call_tree(const Profile& profile, const TreeOptions& options);

// One node for each function, by self time if `from_callees` and otherwise by total time, in which
// a stack counts once however often the function occurs in it. Obeys `idle`, `least` and
// `most_branches`.
std::vector<TreeNode> list_functions(const Profile& profile, const TreeOptions& options);

// The stacks of a tree that end at a node and take `least` or more, heaviest first, each as the
// index of that node.
std::vector<std::uint32_t> list_stacks(const CallTree& tree, Nanos least, std::size_t most);

// The names from the top of the tree down to a node.
std::vector<NameId> names_down_to(const CallTree& tree, std::uint32_t node);

}  // namespace dwell
