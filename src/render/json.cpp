#include "render/json.h"

#include "base/json.h"
#include "render/numbers.h"
#include "render/weights.h"

namespace dwell {
namespace {

std::optional<std::string_view> or_null(std::string_view text) {
  return text.empty() ? std::nullopt : std::optional(text);
}

std::string key(const Profile& profile, std::string_view in_nanoseconds) {
  return weight_key(in_nanoseconds, profile.event().unit);
}

void write_states(JsonWriter& json, const StateTimes& states) {
  json.key("states").begin_object();
  for (const State state : kStates) {
    if (states[state] != 0) json.field(name_of(state), states[state]);
  }
  json.end_object();
}

void write_names(JsonWriter& json, const Profile& profile, const std::vector<NameId>& names) {
  json.key("frames").begin_array();
  for (const NameId name : names) json.value(profile.text(name));
  json.end_array();
}

// Leaves the object open.
void begin_node(JsonWriter& json, const Profile& profile, std::string_view name,
                const TreeNode& node, Nanos self, Nanos whole) {
  json.begin_object().field("name", name).field(key(profile, "total_ns"), node.total);
  json.field(key(profile, "self_ns"), self);
  json.field("percent", percent(node.total, whole));
  write_states(json, node.states);
}

void write_tree(JsonWriter& json, const Profile& profile, const CallTree& tree, bool from_callees,
                bool fractal) {
  std::size_t open = 0;
  const auto close_down_to = [&](std::size_t depth) {
    for (; open > depth; --open) json.end_array().end_object();
  };
  for (const TreeNode& node : tree) {
    close_down_to(node.depth);
    const Nanos self = !from_callees ? node.self : node.depth == 1 ? node.total : 0;
    begin_node(json, profile, node.depth == 0 ? "all" : profile.text(node.name), node, self,
               tree[fractal ? node.parent : 0].total);
    if (node.recursion > 1) json.field("recursion", node.recursion);
    json.key("children").begin_array();
    ++open;
  }
  close_down_to(0);
}

void write_wait_facts(JsonWriter& json, const Profile& profile, const WaitFacts& facts) {
  json.key("waits").begin_object().field("count", facts.count).field("estimated", facts.estimated);
  json.field("longest_ns", facts.longest).field("unended", facts.unended);
  json.field("syscall", or_null(facts.syscall));
  json.field("lock", or_null(facts.lock)).field("locks", facts.locks);
  json.field("waker_kind", or_null(facts.waker_kind));
  json.field("waker_threads", or_null(facts.waker_threads));
  json.field("waker_function", or_null(profile.text(facts.waker_function)));
  json.field("waker_percent", 100 * facts.waker_share).end_object();
}

void write_places(JsonWriter& json, const Profile& profile, const std::vector<Place>& places) {
  constexpr std::size_t kMostCallers = 10;
  json.begin_array();
  for (const Place& place : places) {
    json.begin_object().field("function", profile.text(place.function));
    json.field("callee", or_null(profile.text(place.callee)));
    json.field("source", or_null(profile.text(place.source)));
    json.field("state", name_of(place.state)).field(key(profile, "ns"), place.ns);
    json.field("percent", percent(place.ns, profile.total()));
    json.field("threads", place.threads.size());
    json.field("thread_names", thread_names(profile, place.threads));
    if (place.waits) write_wait_facts(json, profile, *place.waits);
    json.key("callers").begin_array();
    for (std::size_t i = 0; i < std::min(place.callers.size(), kMostCallers); ++i) {
      json.begin_object().field(key(profile, "ns"), place.callers[i].ns);
      write_names(json, profile, place.callers[i].names);
      json.end_object();
    }
    json.end_array().end_object();
  }
  json.end_array();
}

void write_findings(JsonWriter& json, const Profile& profile, const Report& report) {
  json.key("findings").begin_array();
  for (const Finding& finding : report.findings) {
    const NameId function =
        finding.path_id ? own_function(profile, profile.stack(*finding.path_id)) : NameId::none;
    json.begin_object().field("name", finding.name).field("ns", finding.ns);
    json.field("summary", finding.summary).field("function", or_null(profile.text(function)));
    json.field("command", finding.command).field("title", finding.title).end_object();
  }
  json.end_array();
}

void write_overview(JsonWriter& json, const Profile& profile, const Report& report) {
  const Overview& overview = report.overview;
  json.field("file", overview.path).key("meta").begin_object();
  for (const auto& [key, value] : overview.meta) json.field(key, value);
  json.end_object().key("losses").begin_array();
  for (const Loss& loss : overview.losses) {
    json.begin_object().field("cause", loss.cause).field("count", loss.count);
    json.field("remedy", loss.remedy).end_object();
  }
  json.end_array().field("threads", overview.threads).field("processes", overview.processes);
  json.field("event", overview.event.name).field("unit", overview.event.unit.name);
  json.key("other_events").begin_array();
  for (const std::string& name : overview.other_events) json.value(name);
  json.end_array()
      .field(key(profile, "total_ns"), overview.states.total())
      .field("exact", report.options.exact_totals);
  write_states(json, overview.states);
  json.field(key(profile, "truncated_ns"), report.truncated);
}

}  // namespace

std::string report_json(const Profile& profile, const Report& report) {
  JsonWriter json;
  write_overview(json.begin_object(), profile, report);
  write_findings(json, profile, report);
  write_places(json.key("running"), profile, report.places.running);
  write_places(json.key("waiting"), profile, report.places.waiting);
  json.key("idle")
      .begin_object()
      .field(key(profile, "ns"), profile.idle())
      .field("threads", report.idle_threads);
  write_places(json.key("places"), profile, report.places.idle);
  json.end_object().key("functions").begin_array();
  for (const TreeNode& function : report.functions) {
    begin_node(json, profile, profile.text(function.name), function, function.self,
               profile.total());
    json.end_object();
  }
  json.end_array();
  if (report.options.shape == ReportOptions::Shape::flat) {
    json.key("stacks").begin_array();
    for (const std::uint32_t end : report.stacks) {
      json.begin_object().field(key(profile, "ns"), report.tree[end].self);
      write_names(json, profile, names_down_to(report.tree, end));
      json.end_object();
    }
    json.end_array();
  } else {
    write_tree(json.key("tree"), profile, report.tree, report.options.from_callees,
               report.options.shape == ReportOptions::Shape::fractal);
  }
  return json.end_object().take();
}

std::string tree_json(const Profile& profile, const CallTree& tree, bool from_callees) {
  JsonWriter json;
  write_tree(json, profile, tree, from_callees, false);
  return json.take();
}

}  // namespace dwell
