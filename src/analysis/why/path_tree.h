// Where the walk adds up its time, and what turns the sums into chains that tile it exactly.
//
// The length of a stretch is known exactly, but what a thread did in it may be known only from
// samples. Such time is added to the node above, and in the end divided among that node's sampled
// children by their weights. Doing so once for a node, rather than for each stretch, keeps
// stretches that are shorter than the sampling period from taking the stacks of their surroundings.
#pragma once

#include <cstddef>
#include <cstdint>
#include <deque>
#include <unordered_map>
#include <vector>

#include "analysis/why/chain.h"

namespace dwell::why {

// How a node's time counts for its parent.
enum class Edge : std::uint8_t {
  exact,
  borrowed,  // Exact too, but its stack is that of a similar wait.
  sampled,   // It only claims a share of what was added to the parent.
  nearby,    // Likewise, and only if the parent has no sampled child.
};

class PathTree {
 public:
  enum class Node : std::uint32_t { root };

  PathTree();

  // These find or make a child. A thread has places, and a place has threads and ends.
  Node thread(Node parent, Edge edge, FrameId label);
  Node place(Node parent, Edge edge, std::uint32_t path, State state);
  Node end(Node parent, Edge edge, Cause cause, Holder holder = Holder::none);
  // As place(), for a wait that is followed to its waker. If threads of this name wait there
  // earlier in the chain, that is the node, so a queue for a lock is one step however long.
  Node followed_place(Node parent, Edge edge, std::uint32_t path, State state);

  void add(Node node, double ns) { at(node).own += ns; }
  // Keeps the thread, or the lock, of the node's longest stretch.
  void note(Node node, Nanos length, ThreadId thread, NameId lock = {});
  // The node's sampled children get no more than their weights; the rest is Holder::unseen.
  void cap_samples(Node node) { at(node).capped = true; }
  bool has_samples(Node node) const { return at(node).has_samples; }
  std::size_t steps(Node node) const { return at(node).steps; }

  // `total` is what was added at full scale. Call it once.
  std::vector<Chain> settle(Nanos total);

 private:
  enum class Role : std::uint8_t { thread, place, followed_place, end };
  struct Key {
    Node parent{};
    std::uint32_t value = 0;  // The label, the path or the holder.
    Role role = Role::end;
    Edge edge = Edge::exact;
    State state = State::unknown;
    Cause cause = Cause::waker;

    bool operator==(const Key&) const = default;
  };
  struct Hash {
    std::size_t operator()(const Key& key) const noexcept;
  };
  struct Entry {
    Key key;
    double own = 0;
    Nanos longest = 0;
    ThreadId thread{};
    NameId lock{};
    std::uint16_t steps = 0;
    bool several = false;
    bool has_samples = false;
    bool capped = false;
  };

  Entry& at(Node node) { return nodes_[raw(node)]; }
  const Entry& at(Node node) const { return nodes_[raw(node)]; }
  Node child(const Key& key);
  Node earlier_place(const Key& key) const;
  std::vector<double> weigh();
  Chain chain_to(Node leaf, Nanos ns) const;

  std::deque<Entry> nodes_;  // A parent comes before its children.
  std::unordered_map<Key, Node, Hash> children_;
};

}  // namespace dwell::why
