#include "analysis/call_tree.h"

#include <algorithm>
#include <optional>
#include <queue>
#include <span>
#include <tuple>
#include <utility>

namespace dwell {
namespace {

// Grows the tree from the top, heaviest node first, by sorting a node's stacks by their next
// frame. What is too light to be shown is therefore never built, and no node needs a map.
class TreeBuilder {
 public:
  TreeBuilder(const Profile& profile, const TreeOptions& options)
      : profile_(profile), options_(options) {
    for (const Profile::Row& row : profile.rows()) {
      if (!row.idle || options.idle != Idle::hide) cursors_.push_back(cursor_for(row));
    }
  }

  CallTree build() {
    grow({.cursors = cursors_});
    while (!candidates_.empty() && nodes_.size() < options_.most_nodes) {
      const Candidate next = candidates_.top();
      candidates_.pop();
      if (children_[next.parent].size() >= options_.most_branches) continue;
      children_[next.parent].push_back(static_cast<std::uint32_t>(nodes_.size()));
      grow(next);
    }
    return in_reading_order();
  }

 private:
  static constexpr NameId kEnd{std::numeric_limits<std::uint32_t>::max()};

  // What remains of one stack.
  struct Cursor {
    Profile::Stack frames;
    Nanos ns = 0;
    NameId root = kEnd;
    NameId name = kEnd;  // The one that it stands on.
    State state = State::unknown;
  };

  struct Candidate {
    std::span<Cursor> cursors;  // All on the same name.
    Nanos ns = 0;
    std::uint32_t parent = 0;
    const std::string* name = nullptr;

    bool operator<(const Candidate& other) const {
      return std::tie(ns, *other.name) < std::tie(other.ns, *name);
    }
  };

  Cursor cursor_for(const Profile::Row& row) const {
    Cursor cursor{.frames = row.stack, .ns = row.ns, .state = row.state};
    if (row.idle && options_.idle == Idle::fold) {
      cursor.frames = {};
      cursor.root = profile_.idle_name();
    } else if (options_.root != TreeOptions::Root::stack) {
      const Profile::Thread& thread = profile_.thread(row.thread);
      if (options_.root == TreeOptions::Root::program) {
        cursor.root = thread.program;
      } else if (thread.named) {
        cursor.root = thread.name;
      }
    }
    return cursor;
  }

  NameId take_frame(Cursor& cursor) const {
    const FrameId id = options_.from_callees ? cursor.frames.back() : cursor.frames.front();
    cursor.frames = cursor.frames.subspan(options_.from_callees ? 0 : 1, cursor.frames.size() - 1);
    return profile_.frame(id).name;
  }

  // Moves to the next name, and returns how many frames the one that it leaves stood for.
  std::uint32_t advance(Cursor& cursor, bool on_frame) const {
    if (!options_.from_callees && cursor.root != kEnd) {
      cursor.name = std::exchange(cursor.root, kEnd);
      return 1;
    }
    for (std::uint32_t frames = 1;; ++frames) {
      if (cursor.frames.empty()) {
        cursor.name = std::exchange(cursor.root, kEnd);
        return frames;
      }
      const NameId previous = std::exchange(cursor.name, take_frame(cursor));
      if (!options_.merge_recursion || !on_frame || cursor.name != previous) return frames;
    }
  }

  void grow(const Candidate& candidate) {
    const auto index = static_cast<std::uint32_t>(nodes_.size());
    TreeNode node;
    if (index != 0) {
      node.name = candidate.cursors.front().name;
      node.depth = nodes_[candidate.parent].depth + 1;
    }
    // A thread that is named after its first function is no case of recursion.
    const bool on_frame =
        node.depth > 1 || options_.from_callees || options_.root == TreeOptions::Root::stack;
    for (Cursor& cursor : candidate.cursors) {
      node.states[cursor.state] += cursor.ns;
      node.recursion = std::max(node.recursion, advance(cursor, on_frame));
      if (cursor.name == kEnd) node.self += cursor.ns;
    }
    node.total = node.states.total();
    nodes_.push_back(node);
    children_.emplace_back();
    propose_children(candidate.cursors, index);
  }

  void propose_children(std::span<Cursor> cursors, std::uint32_t parent) {
    const auto by_name = [](const Cursor& a, const Cursor& b) { return a.name < b.name; };
    if (!std::is_sorted(cursors.begin(), cursors.end(), by_name)) {
      std::sort(cursors.begin(), cursors.end(), by_name);
    }
    const double share = static_cast<double>(nodes_[parent].total) * options_.least_of_parent;
    const Nanos least = std::max(options_.least, static_cast<Nanos>(share));
    while (!cursors.empty() && cursors.front().name != kEnd) {
      const NameId name = cursors.front().name;
      std::size_t size = 0;
      Nanos ns = 0;
      for (; size < cursors.size() && cursors[size].name == name; ++size) ns += cursors[size].ns;
      if (ns >= least) candidates_.push({cursors.first(size), ns, parent, &profile_.text(name)});
      cursors = cursors.subspan(size);
    }
  }

  // No recursion: a file decides how deep the stacks are.
  CallTree in_reading_order() {
    CallTree tree;
    for (std::vector<std::uint32_t> pending{0}; !pending.empty();) {
      std::vector<std::uint32_t>& children = children_[pending.back()];
      tree.push_back(nodes_[pending.back()]);
      tree.back().children = static_cast<std::uint32_t>(children.size());
      pending.pop_back();
      if (options_.by_name) {
        std::sort(children.begin(), children.end(), [&](std::uint32_t a, std::uint32_t b) {
          return profile_.text(nodes_[a].name) < profile_.text(nodes_[b].name);
        });
      }
      for (const std::uint32_t child : children) {
        nodes_[child].parent = static_cast<std::uint32_t>(tree.size() - 1);
        nodes_[child].last = child == children.back();
      }
      pending.insert(pending.end(), children.rbegin(), children.rend());
    }
    return tree;
  }

  const Profile& profile_;
  const TreeOptions& options_;
  std::vector<Cursor> cursors_;
  std::priority_queue<Candidate> candidates_;
  std::vector<TreeNode> nodes_;
  std::vector<std::vector<std::uint32_t>> children_;
};

}  // namespace

CallTree build_call_tree(const Profile& profile, const TreeOptions& options) {
  return TreeBuilder(profile, options).build();
}

std::vector<TreeNode> list_functions(const Profile& profile, const TreeOptions& options) {
  std::vector<TreeNode> functions(profile.name_count());
  std::vector<const Profile::Row*> counted_in(profile.name_count());
  for (const Profile::Row& row : profile.rows()) {
    const auto count = [&](NameId name) -> TreeNode& {
      TreeNode& function = functions[raw(name)];
      if (std::exchange(counted_in[raw(name)], &row) != &row) {
        function.name = name;
        function.total += row.ns;
        function.states[row.state] += row.ns;
      }
      return function;
    };
    if (!row.idle || options.idle == Idle::show) {
      for (const FrameId id : row.stack) count(profile.frame(id).name);
      count(profile.frame(row.stack.back()).name).self += row.ns;
    } else if (options.idle == Idle::fold) {
      count(profile.idle_name()).self += row.ns;
    }
  }
  const auto rank = [&](const TreeNode& node) {
    return options.from_callees ? std::pair(node.self, node.total)
                                : std::pair(node.total, node.self);
  };
  std::erase_if(functions, [&](const TreeNode& node) {
    return rank(node).first < std::max<Nanos>(options.least, 1);
  });
  std::sort(functions.begin(), functions.end(), [&](const TreeNode& a, const TreeNode& b) {
    return rank(a) != rank(b) ? rank(a) > rank(b) : profile.text(a.name) < profile.text(b.name);
  });
  functions.resize(std::min(functions.size(), options.most_branches));
  return functions;
}

std::vector<std::uint32_t> list_stacks(const CallTree& tree, Nanos least, std::size_t most) {
  std::vector<std::uint32_t> ends;
  for (std::uint32_t i = 0; i < tree.size(); ++i) {
    if (tree[i].self > 0 && tree[i].self >= least) ends.push_back(i);
  }
  std::stable_sort(ends.begin(), ends.end(),
                   [&](std::uint32_t a, std::uint32_t b) { return tree[a].self > tree[b].self; });
  ends.resize(std::min(ends.size(), most));
  return ends;
}

std::vector<NameId> names_down_to(const CallTree& tree, std::uint32_t node) {
  std::vector<NameId> names;
  for (; node != 0; node = tree[node].parent) names.push_back(tree[node].name);
  std::reverse(names.begin(), names.end());
  return names;
}

}  // namespace dwell
