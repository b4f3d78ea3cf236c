#include "ingest/flight/window.h"

#include <algorithm>
#include <array>
#include <utility>

#include "base/text.h"

namespace dwell::flight {
namespace {

constexpr std::array kCountingFacts{"trace_events", "estimated_stacks", "estimated_ns",
                                    "unseen_waits"};

void subtract(Facts& facts, const Facts& before) {
  const auto number = [](const std::string& text) {
    return parse_integer<std::int64_t>(text).value_or(0);
  };
  for (const char* key : kCountingFacts) {
    if (!before.contains(key)) continue;
    facts[key] = std::to_string(number(facts[key]) - number(before.at(key)));
  }
}

}  // namespace

void Window::add(Chunk chunk, Nanos taken_at, std::vector<Loss> losses) {
  Tally before = tally_;
  for (MetaRow& row : std::exchange(chunk.meta, {})) tally_.facts[row.key] = std::move(row.value);
  tally_.losses = std::move(losses);
  for (const CallNameRow& row : chunk.trace.call_names) lasting_.call_names.push_back(row);
  for (const EventNameRow& row : chunk.trace.event_names) lasting_.event_names.push_back(row);
  for (const DeviceRow& row : chunk.trace.devices) lasting_.devices.push_back(row);

  bytes_ += chunk.bytes();
  slices_.push_back({std::make_shared<const Chunk>(std::move(chunk)), taken_at, std::move(before)});
  while (bytes_ > most_bytes_ && slices_.size() > 1) drop_oldest();
}

void Window::forget_before(Nanos ts) {
  while (slices_.size() > 1 && slices_.front().taken_at < ts) drop_oldest();
}

void Window::drop_oldest() {
  const Chunk& chunk = *slices_.front().chunk;
  for (const AffinityRow& row : chunk.trace.affinities) affinities_[row.thread] = row;
  for (const ThreadId thread : chunk.ended_threads) affinities_.erase(thread);
  bytes_ -= chunk.bytes();
  whole_since_ = slices_.front().taken_at;
  slices_.pop_front();
}

Excerpt Window::excerpt(Nanos from, Nanos to) const {
  Excerpt excerpt{.from = std::min(std::max(from, whole_since_), to),
                  .to = to,
                  .shortened = whole_since_ > std::max<Nanos>(from, 0),
                  .facts = tally_.facts,
                  .losses = tally_.losses,
                  .lasting = lasting_};
  for (const auto& entry : affinities_) excerpt.lasting.affinities.push_back(entry.second);
  for (const Slice& slice : slices_) excerpt.chunks.push_back(slice.chunk);

  const auto first = std::find_if(slices_.begin(), slices_.end(), [&](const Slice& slice) {
    return slice.taken_at > excerpt.from;
  });
  const Tally& before = first != slices_.end() ? first->before : tally_;
  subtract(excerpt.facts, before.facts);
  // The ledger only appends, so a cause keeps its place.
  for (std::size_t i = 0; i < before.losses.size(); ++i) {
    excerpt.losses[i].count -= before.losses[i].count;
  }
  return excerpt;
}

}  // namespace dwell::flight
