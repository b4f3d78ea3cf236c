#include "analysis/why/path_tree.h"

#include <algorithm>
#include <cmath>

namespace dwell::why {
namespace {

constexpr bool is_exact(Edge edge) { return edge == Edge::exact || edge == Edge::borrowed; }

// Hands out whole nanoseconds by weight. Rounding the edges rather than the parts loses none.
class Divider {
 public:
  void expect(double weight) { whole_ += weight; }
  void fill(Nanos ns) { ns_ = ns; }

  Nanos take(double weight) {
    taken_ += weight;
    const long double edge = static_cast<long double>(ns_) * taken_ / whole_;
    const Nanos part = (taken_ >= whole_ ? ns_ : std::min<Nanos>(std::llround(edge), ns_)) - given_;
    given_ += part;
    return part;
  }

 private:
  double whole_ = 0;
  double taken_ = 0;
  Nanos ns_ = 0;
  Nanos given_ = 0;
};

}  // namespace

std::size_t PathTree::Hash::operator()(const Key& key) const noexcept {
  const std::uint64_t small =
      raw(key.role) | raw(key.edge) << 2 | raw(key.state) << 4 | raw(key.cause) << 7;
  return (std::uint64_t{raw(key.parent)} << 32 | key.value) ^ small << 20;
}

PathTree::PathTree() : nodes_(1) {}

PathTree::Node PathTree::child(const Key& key) {
  const auto [found, added] = children_.try_emplace(key, Node::root);
  if (!added) return found->second;
  if (key.role == Role::followed_place) found->second = earlier_place(key);
  if (found->second != Node::root) return found->second;
  Entry& parent = at(key.parent);
  parent.has_samples |= key.edge == Edge::sampled;
  const auto steps = static_cast<std::uint16_t>(parent.steps + (key.role == Role::thread ? 1 : 0));
  nodes_.push_back({.key = key, .steps = steps});
  return found->second = static_cast<Node>(nodes_.size() - 1);
}

// Not across a sampled edge, below which time is on another scale.
PathTree::Node PathTree::earlier_place(const Key& key) const {
  const std::uint32_t label = at(key.parent).key.value;
  for (const Key* below = &key; is_exact(below->edge) && below->parent != Node::root;) {
    const Node node = below->parent;
    below = &at(node).key;
    if (below->role == key.role && below->value == key.value && below->state == key.state &&
        at(below->parent).key.value == label) {
      return node;
    }
  }
  return Node::root;
}

PathTree::Node PathTree::thread(Node parent, Edge edge, FrameId label) {
  return child({parent, raw(label), Role::thread, edge});
}

PathTree::Node PathTree::place(Node parent, Edge edge, std::uint32_t path, State state) {
  return child({parent, path, Role::place, edge, state});
}

PathTree::Node PathTree::followed_place(Node parent, Edge edge, std::uint32_t path, State state) {
  return child({parent, path, Role::followed_place, edge, state});
}

PathTree::Node PathTree::end(Node parent, Edge edge, Cause cause, Holder holder) {
  return child({parent, raw(holder), Role::end, edge, State::unknown, cause});
}

void PathTree::note(Node node, Nanos length, ThreadId thread, NameId lock) {
  Entry& entry = at(node);
  entry.several |= entry.longest > 0 && entry.thread != thread;
  if (length <= entry.longest) return;
  entry.longest = length;
  entry.thread = thread;
  entry.lock = lock;
}

// A node's weight is its own time and that of its exact descendants.
std::vector<double> PathTree::weigh() {
  std::vector<double> weights(nodes_.size());
  std::vector<double> claimed(nodes_.size());
  for (std::size_t i = nodes_.size(); i-- > 1;) {
    const Entry& entry = nodes_[i];
    weights[i] += entry.own;
    (is_exact(entry.key.edge) ? weights : claimed)[raw(entry.key.parent)] += weights[i];
  }
  for (std::size_t i = 1; i < claimed.size(); ++i) {
    if (!nodes_[i].capped || claimed[i] >= nodes_[i].own) continue;
    end(static_cast<Node>(i), Edge::sampled, Cause::cpu, Holder::unseen);
    weights.push_back(nodes_[i].own - claimed[i]);
  }
  return weights;
}

std::vector<Chain> PathTree::settle(Nanos total) {
  const std::vector<double> weights = weigh();
  struct Shares {
    Divider exact;  // Among the node's own time and its exact children.
    Divider own;    // Among its sampled children.
    bool is_leaf = true;
  };
  std::vector<Shares> shares(nodes_.size());
  const auto divider_of = [&](std::size_t i) -> Divider* {
    const Key& key = nodes_[i].key;
    if (weights[i] <= 0 || (key.edge == Edge::nearby && has_samples(key.parent))) return nullptr;
    Shares& parent = shares[raw(key.parent)];
    parent.is_leaf = false;
    return is_exact(key.edge) ? &parent.exact : &parent.own;
  };
  for (std::size_t i = 1; i < nodes_.size(); ++i) {
    shares[i].exact.expect(nodes_[i].own);
    if (Divider* divider = divider_of(i)) divider->expect(weights[i]);
  }
  shares[0].exact.fill(total);
  std::vector<Chain> chains;
  for (std::size_t i = 1; i < nodes_.size(); ++i) {
    Divider* divider = divider_of(i);
    const Nanos ns = divider != nullptr ? divider->take(weights[i]) : 0;
    shares[i].exact.fill(ns);
    if (nodes_[i].own > 0) shares[i].own.fill(shares[i].exact.take(nodes_[i].own));
    if (ns > 0 && shares[i].is_leaf) chains.push_back(chain_to(static_cast<Node>(i), ns));
  }
  return chains;
}

Chain PathTree::chain_to(Node leaf, Nanos ns) const {
  std::vector<const Entry*> entries;
  for (Node node = leaf; node != Node::root; node = at(node).key.parent) {
    entries.push_back(&at(node));
  }
  std::reverse(entries.begin(), entries.end());
  Chain chain{.ns = ns};
  Step* step = nullptr;
  for (const Entry* entry : entries) {
    const Key& key = entry->key;
    if (key.role == Role::thread) {
      step = chain.cause == Cause::cpu ? &chain.rival.emplace() : &chain.steps.emplace_back();
      *step = {static_cast<FrameId>(key.value), entry->thread, entry->several};
    } else if (key.role == Role::end) {
      chain.cause = key.cause;
      chain.holder = static_cast<Holder>(key.value);
    } else if (step != nullptr) {
      step->path = key.value;
      step->state = key.state;
      step->lock = entry->lock;
      if (entry->longest > 0) {
        step->thread = entry->thread;
        step->several = entry->several;
      }
      const bool lent = key.edge == Edge::borrowed || key.edge == Edge::nearby;
      if (lent && key.value != kNoPath) chain.estimated = ns;
    }
  }
  return chain;
}

}  // namespace dwell::why
