#include "upload/tally.h"

#include <algorithm>
#include <cmath>
#include <set>

#include "base/text.h"
#include "upload/buckets.h"

namespace dwell::upload {
namespace {

constexpr double kCountUnit = 256;

}  // namespace

std::uint32_t StackTable::number_of(const StackFrame& frame) {
  const auto [entry, is_new] = frame_numbers_.try_emplace(hash_of(frame), frames_.size());
  if (is_new) frames_.push_back(frame);
  return entry->second;
}

std::uint32_t StackTable::number_of(const Stack& stack) {
  const std::string_view bytes(reinterpret_cast<const char*>(stack.data()),
                               stack.size() * sizeof stack[0]);
  const auto [entry, is_new] = stack_numbers_.try_emplace(hash_of(bytes), stacks_.size());
  if (is_new) stacks_.push_back(stack);
  return entry->second;
}

void StackTable::complete(Upload& upload) const {
  constexpr std::uint32_t kUnused = UINT32_MAX;
  std::vector<std::uint32_t> new_frames(frames_.size(), kUnused);
  std::vector<std::uint32_t> new_stacks(stacks_.size(), kUnused);
  const auto renumber = [&](std::uint32_t& stack) {
    if (new_stacks[stack] == kUnused) {
      new_stacks[stack] = static_cast<std::uint32_t>(upload.stacks.size());
      for (std::uint32_t& frame : upload.stacks.emplace_back(stacks_[stack])) {
        if (new_frames[frame] == kUnused) {
          new_frames[frame] = static_cast<std::uint32_t>(upload.frames.size());
          upload.frames.push_back(frames_[frame]);
        }
        frame = new_frames[frame];
      }
    }
    stack = new_stacks[stack];
  };
  for (Series& series : upload.series) {
    for (StackSum& sum : series.sums) renumber(sum.stack);
    for (LongWait& wait : series.long_waits) {
      renumber(wait.stack);
      if (wait.waker_stack) renumber(*wait.waker_stack);
    }
  }
}

StackFrame frame_named(std::string name, const std::string& build_id) {
  constexpr std::string_view kMark = "+0x";
  const std::size_t mark = build_id.empty() ? std::string::npos : name.rfind(kMark);
  const std::optional<std::uint64_t> address =
      mark == std::string::npos
          ? std::nullopt
          : parse_integer<std::uint64_t>(std::string_view(name).substr(mark + kMark.size()), 16);
  if (!address) return {std::move(name)};
  return {std::move(name), build_id, *address};
}

void SumTally::add(Place place, std::int64_t weight) {
  cells_[{place.stack, place.state, place.for_work, kNoWait}].weight += weight;
}

void SumTally::add_waits(Place place, Nanos dur, Nanos weight, double count) {
  Cell& cell = cells_[{place.stack, place.state, place.for_work, bucket_of(dur)}];
  cell.weight += weight;
  cell.count += std::llround(count * kCountUnit);
  cell.longest = std::max(cell.longest, dur);
}

std::vector<StackSum> SumTally::sums() const {
  std::vector<StackSum> sums;
  for (const auto& [key, cell] : cells_) {
    const auto [stack, state, for_work, bucket] = key;
    if (cell.weight == 0 && cell.count == 0) continue;
    const bool goes_on = !sums.empty() && !sums.back().bands.empty() &&
                         sums.back().stack == stack && sums.back().state == state &&
                         sums.back().for_work == for_work;
    StackSum& sum = goes_on ? sums.back() : sums.emplace_back(StackSum{stack, state, for_work});
    sum.weight += cell.weight;
    sum.longest = std::max(sum.longest, cell.longest);
    if (bucket == kNoWait) continue;
    sum.bands.push_back({static_cast<std::uint8_t>(bucket),
                         static_cast<double>(cell.count) / kCountUnit, cell.weight});
  }
  return sums;
}

void limit_long_waits(Upload& upload, std::size_t most) {
  struct Candidate {
    std::size_t rank = 0;  // Among those of its stack.
    Nanos dur = 0;
    std::uint64_t id = 0;
  };
  std::vector<Candidate> all;
  for (Series& series : upload.series) {
    std::ranges::stable_sort(series.long_waits, std::greater<>(), &LongWait::dur);
    std::map<std::uint32_t, std::size_t> seen;
    for (const LongWait& wait : series.long_waits) {
      all.push_back({seen[wait.stack]++, wait.dur, wait.id});
    }
  }
  if (all.size() <= most) return;
  std::ranges::stable_sort(all, {},
                           [](const Candidate& wait) { return std::pair(wait.rank, -wait.dur); });
  std::set<std::uint64_t> kept;
  for (const Candidate& wait : std::span(all).first(most)) kept.insert(wait.id);
  for (Series& series : upload.series) {
    std::erase_if(series.long_waits, [&](const LongWait& wait) { return !kept.contains(wait.id); });
  }
  const std::string cause = "long waits beyond the budget, which are only in the sums";
  const auto earlier = std::ranges::find(upload.losses, cause, &LossCount::cause);
  LossCount& loss =
      earlier != upload.losses.end() ? *earlier : upload.losses.emplace_back(LossCount{cause});
  loss.count += all.size() - most;
}

}  // namespace dwell::upload
