#include <fmt/core.h>

#include <algorithm>
#include <deque>
#include <map>
#include <set>

#include "base/text.h"
#include "render/locks.h"
#include "render/numbers.h"

namespace dwell {
namespace {

using Edge = WakeTree::Edge;
using Edges = std::vector<const Edge*>;

constexpr std::size_t kDeepest = 8;  // A longer chain goes on at the margin.
constexpr std::size_t kMostStranded = 5;

std::string label_of(const WakeTree::Thread& thread) {
  return fmt::format("{} {}", thread.name, thread.tid);
}

class Branches {
 public:
  explicit Branches(const WakeTree& tree) {
    std::set<std::int64_t> listed;
    for (const Edge& edge : tree.edges) listed.insert(edge.id);
    std::map<std::int64_t, std::size_t> root_of_waker;
    for (const Edge& edge : tree.edges) {
      if (edge.parent && listed.contains(*edge.parent)) {
        children_[*edge.parent].push_back(&edge);
        continue;
      }
      const auto [entry, is_new] =
          root_of_waker.try_emplace(edge.waker ? edge.waker->id : -1, roots_.size());
      if (is_new) roots_.push_back({edge.waker ? label_of(*edge.waker) : "[not recorded]"});
      roots_[entry->second].edges.push_back(&edge);
    }
    for (; !roots_.empty(); roots_.pop_front()) {
      rows_.push_back({roots_.front().label, "", "", "", "", "", ""});
      add(roots_.front().edges, "", 1);
    }
  }

  // In a narrow terminal the futex gives way, so that the threads keep their ids.
  Table table(std::size_t room) const {
    constexpr std::size_t kNumbers = 44;
    constexpr std::size_t kShortest = 12;
    std::size_t used = 0;
    for (const Row& row : rows_) used = std::max(used, kNumbers + display_width(printable(row[0])));
    Table table({{"thread"},
                 {"wakes", kRight},
                 {"first", kRight},
                 {"delay", kRight},
                 {"max", kRight},
                 {"", kRight},
                 {"futex"}});
    for (Row row : rows_) {
      row.back() = shorten(printable(row.back()), std::max(room, used + kShortest) - used);
      table.add(std::move(row));
    }
    return table;
  }

 private:
  using Row = std::vector<std::string>;
  struct Root {
    std::string label;
    Edges edges;
  };

  void add(const Edges& edges, const std::string& margin, std::size_t depth) {
    const auto delay = [](const std::optional<Nanos>& ns) {
      return ns ? format_duration(*ns) : "-";
    };
    for (const Edge* edge : edges) {
      const bool last = edge == edges.back();
      const Edges& children = children_[edge->id];
      const bool goes_on = depth == kDeepest && !children.empty();
      rows_.push_back(
          {margin + (last ? "└ " : "├ ") + label_of(edge->woken) + (goes_on ? " …" : ""),
           with_commas(edge->count), format_duration(edge->ts), delay(edge->mean_delay),
           delay(edge->max_delay),
           edge->stranded == 0 ? ""
           : edge->count == 1  ? "!"
                               : "!" + with_commas(edge->stranded),
           short_lock_name(edge->lock) +
               (edge->locks > 1 ? fmt::format(" +{} more", edge->locks - 1) : "")});
      if (goes_on) {
        roots_.push_back({"… " + label_of(edge->woken), children});
      } else {
        add(children, margin + (last ? "  " : "│ "), depth + 1);
      }
    }
  }

  std::map<std::int64_t, Edges> children_;
  std::deque<Root> roots_;
  std::vector<Row> rows_;
};

void add_stranded(const Listing& listing, const WakeTree& tree, Page& page) {
  const std::string examined =
      tree.all_wakes > WakeTree::kMostExamined
          ? fmt::format("the {} wakes with the most delay", with_commas(WakeTree::kMostExamined))
          : counted(tree.all_wakes, "wake");
  if (tree.stranded.empty()) {
    page.line();
    page.paragraph(0,
                   "In " + examined + ", no thread queued while a CPU that it may use was idle.");
    return;
  }
  add_heading("! Queued while an allowed CPU stood idle",
              with_commas(tree.stranded.size()) + " of " + examined, page);
  Table table({{"woken at", kRight},
               {"delay", kRight},
               {"on CPU", kRight},
               {"idle CPU", kRight},
               {"idle for", kRight},
               {"thread"}});
  for (std::size_t i = 0; i < std::min(tree.stranded.size(), kMostStranded); ++i) {
    const WakeTree::Stranded& wake = tree.stranded[i];
    table.add({format_offset(wake.ts), format_duration(wake.dur), std::to_string(wake.target_cpu),
               std::to_string(wake.idle_cpu), format_duration(wake.idle_ns),
               label_of(wake.thread)});
  }
  listing.add_table(table, page);
}

}  // namespace

std::string wake_tree_text(const Listing& listing, const WakeTree& tree) {
  Page page = listing.begin();
  if (tree.edges.empty()) {
    page.line();
    page.paragraph(0, "No thread was woken through a futex.", style::kStrong);
    return page.text();
  }
  add_heading("Who woke whom", counted(tree.all_wakes, "wake") + "; the delay is until it ran",
              page);
  listing.add_table(Branches(tree).table(page.room(2)), page);
  add_remainder(tree.all_edges, tree.edges.size(), page);
  add_stranded(listing, tree, page);
  std::vector<std::string> commands{listing.command("sql", "'FROM futex_wakes ORDER BY ts'")};
  if (!tree.stranded.empty()) {
    const WakeTree::Stranded& worst = tree.stranded.front();
    commands.push_back(listing.command(
        "why", fmt::format("--tid {} {}", worst.thread.tid, time_filters(worst.ts, worst.dur))));
  }
  return page.text() + dig_in(commands, listing.terminal);
}

std::string wake_tree_json(const WakeTree& tree) {
  JsonWriter json;
  json.begin_object()
      .field("wakes", tree.all_wakes)
      .field("edge_count", tree.all_edges)
      .field("wakes_examined", std::min(tree.all_wakes, WakeTree::kMostExamined));
  json.key("edges").begin_array();
  for (const Edge& edge : tree.edges) {
    json.begin_object().field("edge_id", edge.id).field("parent_edge_id", edge.parent);
    if (edge.waker) {
      json.field("waker_tid", edge.waker->tid).field("waker", edge.waker->name);
    } else {
      json.key("waker_tid").null().key("waker").null();
    }
    json.field("woken_tid", edge.woken.tid)
        .field("woken", edge.woken.name)
        .field("woken_thread_id", edge.woken.id)
        .field("ts", edge.ts)
        .field("count", edge.count)
        .field("mean_delay_ns", edge.mean_delay)
        .field("max_delay_ns", edge.max_delay)
        .field("lock", edge.lock)
        .field("stranded", edge.stranded)
        .end_object();
  }
  json.end_array().key("stranded").begin_array();
  for (const WakeTree::Stranded& wake : tree.stranded) {
    json.begin_object()
        .field("tid", wake.thread.tid)
        .field("thread", wake.thread.name)
        .field("thread_id", wake.thread.id)
        .field("ts", wake.ts)
        .field("dur", wake.dur)
        .field("target_cpu", wake.target_cpu)
        .field("idle_cpu", wake.idle_cpu)
        .field("idle_ns", wake.idle_ns)
        .end_object();
  }
  return json.end_array().end_object().take();
}

}  // namespace dwell
