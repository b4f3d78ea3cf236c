#include "web/fleet/answer.h"

#include <fmt/core.h>

#include <algorithm>

#include "model/frame_names.h"
#include "upload/buckets.h"

namespace dwell::fleet {
namespace {

// Names that a C library uses among its own functions.
bool is_plumbing(std::string_view name) {
  return std::ranges::any_of(
      std::array{"__", "_IO_", "futex_", "lll_", "libc.so", "libpthread", "[vdso]"},
      [&](const char* prefix) { return name.starts_with(prefix); });
}

}  // namespace

Subject::Subject(const Question& question, Scope wanted)
    : scope(std::move(wanted)), inventory(inventory_of(question.store, scope)) {
  const std::vector<FleetEvent>& events = inventory.events;
  if (events.empty()) return;
  const std::string name = question.parameters.text("event").value_or(events[0].name);
  const auto found = std::ranges::find_if(events, [&](const FleetEvent& one) {
    return scope.event ? one.hash == scope.event : one.name == name;
  });
  if (found == events.end() && scope.event) return;
  if (found == events.end()) {
    std::string names;
    for (const FleetEvent& one : events) names += (names.empty() ? "" : ", ") + one.name;
    throw UsageError(fmt::format("no upload in the selection has the event '{}'", name), names);
  }
  event = *found;
  scope.event = event.hash;
  watched = watched_in(question.store, scope);
}

std::string Answer::of(const Question& question, const std::function<void(Answer&)>& write) {
  Answer trial;
  write(trial);
  std::vector<Hash> wanted;
  wanted.reserve(trial.texts_.size());
  for (const auto& entry : trial.texts_) wanted.push_back(entry.first);
  Answer answer;
  answer.namer_ = &question.namer;
  answer.texts_ = texts_of(question.store, std::move(wanted));
  write(answer);
  return answer.json.take();
}

const std::string& Answer::text(Hash hash) { return texts_[hash]; }

// A debug file may have come after the upload.
const std::vector<std::string>& Answer::frames(Hash stack) {
  const auto [entry, is_new] = frames_.try_emplace(stack);
  const std::string& stored = text(stack);
  if (is_new && namer_ != nullptr) {
    std::vector<upload::StackFrame> all = frames_in(stored);
    namer_->name(all);
    for (upload::StackFrame& frame : all) entry->second.push_back(std::move(frame.name));
    if (all.empty()) entry->second.emplace_back(frame_names::kNoStack);
  }
  return entry->second;
}

void Answer::add(std::string_view key, Weight weight) {
  json.key(key).verbatim(fmt::format("{}", weight));
}

void Answer::add(const Subject& subject) {
  const std::vector<Watched>& watched = subject.watched;
  json.field("hosts", watched.size());
  add("observed_ns", static_cast<Weight>(observed_by(watched)));
  if (watched.empty()) {
    json.key("from").null().key("to").null();
  } else {
    json.field("from", std::ranges::min(watched, {}, &Watched::first).first);
    json.field("to", std::ranges::max(watched, {}, &Watched::last).last);
  }
  json.field("min_wait_ns", upload::bucket_start(upload::bucket_of(subject.scope.min_wait)));
  json.field("event", subject.event.name)
      .field("unit", subject.event.unit)
      .key("events")
      .begin_array();
  for (const FleetEvent& event : subject.inventory.events) json.value(event.name);
  json.end_array().key("losses").begin_array();
  for (const auto& [cause, count] : subject.inventory.losses) {
    json.begin_object().field("cause", cause);
    add("count", count);
    json.end_object();
  }
  json.end_array();
}

void Answer::add_frames(Hash stack) {
  const std::vector<std::string>& names = frames(stack);
  json.key("frames").begin_array();
  for (const std::string& name : names) json.value(name);
  json.end_array().key("summary").begin_array();
  for (const std::string_view name : summary_of(names)) json.value(name);
  json.end_array();
}

void Answer::add(const StackState& key) {
  json.field("stack", id_of(key.stack))
      .field("state", name_of(key.state))
      .field("for_work", key.for_work);
  add_frames(key.stack);
}

void Answer::add(const Occurrence& occurrence) {
  const LongWaitRow& row = occurrence.row;
  json.field("id", id_of(row.id)).field("host", text(row.host)).field("ts", row.ts);
  json.field("dur", row.dur)
      .field("ended", row.ended != 0)
      .field("pid", row.pid)
      .field("tid", row.tid);
  json.field("thread", text(row.thread)).field("syscall", text(row.syscall));
  add(StackState{row.stack, static_cast<State>(row.state)});
  std::map<std::string_view, std::string_view> labels{{upload::kHostLabel, text(row.host)}};
  for (const auto& [key, value] : occurrence.labels) labels[text(key)] = text(value);
  json.field("has_flight", occurrence.has_flight).key("labels").begin_object();
  for (const auto& [key, value] : labels) json.field(key, value);
  json.end_object().key("waker");
  if (row.waker_kind == kNoWaker) return void(json.null());
  json.begin_object().field("kind", name_of(static_cast<WakerKind>(row.waker_kind)));
  if (row.waker_tid != 0) json.field("tid", row.waker_tid).field("thread", text(row.waker_thread));
  if (row.waker_stack != Hash{}) add_frames(row.waker_stack);
  json.end_object();
}

void Answer::add(std::string_view key, const std::vector<Occurrence>& occurrences) {
  json.key(key).begin_array();
  for (const Occurrence& occurrence : occurrences) {
    json.begin_object();
    add(occurrence);
    json.end_object();
  }
  json.end_array();
}

std::string id_of(Hash hash) { return fmt::format("{:016x}", static_cast<std::uint64_t>(hash)); }

std::vector<std::string_view> summary_of(const std::vector<std::string>& frames) {
  constexpr std::size_t kMost = 8;
  std::vector<std::string_view> summary;
  for (auto name = frames.rbegin(); name != frames.rend() && summary.size() < kMost; ++name) {
    if (!frame_names::is_marked_as_kernel(*name) && !is_plumbing(*name) && *name != "_start")
      summary.emplace_back(*name);
  }
  if (summary.empty())
    summary.assign(frames.rbegin(),
                   frames.rbegin() + static_cast<std::ptrdiff_t>(std::min(frames.size(), kMost)));
  return summary;
}

}  // namespace dwell::fleet
