// Finds a frame whose rule needs a register that the recorder could not see: /proc gives no rbp.
// The frame ends at its return address, so the search is for that. The danger is a stale one, left
// in the frame's uninitialised memory by calls that have long returned.
#include "unwind/walker.h"

namespace dwell {

using Reach = RuleTable::Reach;

struct Walker::Search {
  const Rule& rule;
  const Frame& frame;
  std::size_t depth;
  RuleTable* table;                     // Null in generated code.
  std::optional<FileAddress> function;  // The frame's, if known.
};

// Walks on as if the return address were at `slot`.
std::optional<Walk> Walker::try_slot(const Search& search, std::uint64_t slot) {
  Frame frame = search.frame;
  if (search.rule.cfa_expression.empty()) {
    frame.registers.set(search.rule.cfa_base, slot + 8 - search.rule.cfa_offset);
  } else {
    // A function that realigns its stack has a copy of its return address above the saved rbp.
    frame.registers.set(Reg::bp, slot - 8);
  }
  Frame caller;
  if (step(search.rule, stack_, frame, caller) || caller.ip() != stack_.word_at(slot)) {
    return std::nullopt;
  }
  --trials_left_;
  return walk(caller, search.depth);
}

Reach Walker::call_reaches(const Search& search, std::uint64_t return_address) {
  const std::optional<Place> place = place_of(return_address, true);
  if (!place) return Reach::no;
  if (place->table == nullptr) return Reach::maybe;
  const std::optional<RuleTable::Call> call = place->table->call_before(place->ip);
  if (!call) {
    const Rule* rule = place->table->find(place->ip, true);
    return rule != nullptr && rule->is_returned_into() ? Reach::maybe : Reach::no;
  }
  if (!call->target) return Reach::maybe;
  const bool same_binary = place->table == search.table;
  // Without rules a function has no known start, so any call within its binary may be to it.
  if (same_binary && !search.function) return Reach::maybe;
  return place->table->leads_to(*call->target, same_binary ? search.function : std::nullopt);
}

// A chain of stale frames can join the real one, and so reach the root. It gives itself away by
// passing through the searched function, or through the real call to it.
Walker::Finding Walker::examine(const Search& search, const Walk& trial) {
  if (!search.function) return Finding::sound;
  for (const ProcessAddress address : out_.first(trial.depth).subspan(search.depth)) {
    const std::optional<Place> place = place_of(raw(address), false);
    if (!place || place->table != search.table) continue;
    // Either the function calls itself through a pointer, or these are its own earlier callees.
    if (place->table->function_at(place->ip) == search.function) return Finding::ambiguous;
    const auto call = place->table->call_before(FileAddress{raw(place->ip) + 1});
    if (call && call->target == search.function) return Finding::stale;
  }
  return Finding::sound;
}

std::optional<Walk> Walker::search(const Rule& rule, const Frame& frame, std::size_t depth) {
  if (rule.cfa_expression.empty() && frame.registers.get(rule.cfa_base)) return std::nullopt;
  const Place place = place_of(frame.ip(), frame.after_call).value_or(Place{});
  Search search{rule, frame, depth, place.table};
  RuleTable::FrameSize size;
  if (place.table != nullptr) {
    search.function =
        place.table->function_at(FileAddress{raw(place.ip) - (frame.after_call ? 1 : 0)});
    size = place.table->frame_size(place.ip, frame.after_call);
  }

  std::uint64_t slot = frame.sp() + size.least;
  if (size.exact) {
    const std::optional<std::uint64_t> word = stack_.word_at(slot);
    if (!word) return Walk{depth, Stop::copy_exhausted};
    return trials_left_ > 0 && can_return_to(*word) ? try_slot(search, slot) : std::nullopt;
  }

  // The copy of the return address in a realigned frame is nearer than the prologue's depth says.
  if (!rule.cfa_expression.empty()) slot = std::max(slot - 16, frame.sp());
  for (; trials_left_ > 0; slot += 8) {
    const std::optional<std::uint64_t> word = stack_.word_at(slot);
    if (!word) break;
    const Reach reach = call_reaches(search, *word);
    const std::optional<Walk> trial = reach == Reach::no ? std::nullopt : try_slot(search, slot);
    if (!trial) continue;
    if (trial->why != Stop::root) {
      // This may well be the real caller, and a later one would then leave frames out.
      if (reach == Reach::yes && trial->why != Stop::bad_frame) break;
      continue;
    }
    const Finding finding = reach == Reach::yes ? Finding::sound : examine(search, *trial);
    if (finding == Finding::sound) return trial;
    if (finding == Finding::ambiguous) break;
  }
  return std::nullopt;
}

}  // namespace dwell
