// A frame ends at its return address, so the search is for that. Where the prologue gives the
// frame's size, there is one place to look. A frame that grows must be scanned, and its
// uninitialised memory holds stale return addresses, whose chains can join the real stack and so
// reach the root.
#include "unwind/frame_search.h"

#include <limits>

namespace dwell {
namespace {

using Place = Walker::Place;
using Reach = RuleTable::Reach;

class Search {
 public:
  Search(Walker& walker, const Rule& rule, const Frame& frame, std::size_t depth)
      : walker_(walker), rule_(rule), frame_(frame), depth_(depth), own_(function_of(frame)) {}

  std::optional<Walk> run() {
    const std::uint64_t slot = frame_.sp() + own_.extent.least_frame;
    if (own_.extent.slack == 0U) {
      const std::optional<std::uint64_t> word = walker_.stack().word_at(slot);
      if (!word) return Walk{depth_, Stop::copy_exhausted};
      return walker_.can_return_to(*word) ? try_slot(slot) : std::nullopt;
    }
    // A scan could not tell stale words from the true one in a function of unknown start, nor in
    // the loader's lazy binder, whose frame hangs on rbx and is mostly uninitialised.
    if (own_.table != nullptr && own_.extent.size == 0) return std::nullopt;
    if (rule_.cfa_expression.empty()) return rule_.cfa_base == Reg::bp ? scan(slot) : std::nullopt;
    // A realigned frame's copy of its return address is nearer than the prologue's depth says.
    return scan(std::max(slot - 16, frame_.sp()));
  }

 private:
  struct Function {
    RuleTable* table = nullptr;
    RuleTable::Function extent;
  };

  Function function_of(const Frame& frame) {
    const Place place = walker_.place_of(frame.ip(), frame.after_call).value_or(Place{});
    if (place.table == nullptr) return {};
    return {place.table, place.table->function_at(place.ip, frame.after_call)};
  }

  // Whether the call before `return_address` can have led into `function`.
  Reach reaches(std::uint64_t return_address, const Function& function) {
    const std::optional<Place> place = walker_.place_of(return_address, true);
    // The end of one mapping's code is often the start of a library, to which much data points.
    if (!place || !walker_.place_of(return_address, false)) return Reach::no;
    if (place->table == nullptr) return Reach::maybe;
    const std::optional<RuleTable::Call> call = place->table->call_before(place->ip);
    if (!call) {
      const Rule* rule = place->table->find(place->ip, true);
      return rule != nullptr && rule->is_returned_into() ? Reach::maybe : Reach::no;
    }
    if (!call->target) return Reach::maybe;
    if (place->table != function.table) return place->table->leads_to(*call->target, {});
    return function.extent.size == 0 ? Reach::maybe
                                     : place->table->leads_to(*call->target, function.extent);
  }

  // Walks on as if the return address were at `slot`.
  std::optional<Walk> try_slot(std::uint64_t slot) {
    Frame frame = frame_;
    if (rule_.cfa_expression.empty()) {
      frame.registers.set(rule_.cfa_base, slot + 8 - rule_.cfa_offset);
    } else {
      frame.registers.set(Reg::bp, slot - 8);
    }
    Frame caller;
    if (step(rule_, walker_.stack(), frame, caller) ||
        caller.ip() != walker_.stack().word_at(slot) || !walker_.may_try()) {
      return std::nullopt;
    }
    trail_.clear();
    return walker_.walk(caller, depth_, &trail_);
  }

  bool trail_has_own_function() {
    for (const Frame& frame : trail_) {
      const Place place = walker_.place_of(frame.ip(), frame.after_call).value_or(Place{});
      const std::uint64_t offset = raw(place.ip) - raw(own_.extent.start) - 1;
      if (place.table == own_.table && offset < own_.extent.size) return true;
    }
    return false;
  }

  // The slot of the outermost return address whose call cannot have led to the frame below it.
  std::optional<std::uint64_t> last_seam_in_trail() {
    for (std::size_t i = trail_.size(); i-- > 1;) {
      const Frame& caller = trail_[i];
      if (caller.after_call && reaches(caller.ip(), function_of(trail_[i - 1])) == Reach::no) {
        return caller.sp() - 8;
      }
    }
    return std::nullopt;
  }

  // Whether the trail has a second indirect call, which could as well be the one to this function.
  // The start-up code's call to main or to a thread's function does not count.
  bool trail_has_rival(std::uint64_t last_slot) {
    constexpr std::size_t kStartUpFrames = 3;
    // Generated code has indirect calls only, but also small frames without stale words.
    if (own_.table == nullptr) return false;
    for (std::size_t i = 1; i + kStartUpFrames < trail_.size(); ++i) {
      const Frame& frame = trail_[i];
      if (frame.sp() - 8 <= last_slot && reaches(frame.ip(), own_) == Reach::maybe) return true;
    }
    return false;
  }

  // A direct call to the function is believed. An indirect one only if no direct one is found.
  std::optional<Walk> scan(std::uint64_t slot) {
    std::uint64_t last = own_.extent.slack
                             ? frame_.sp() + own_.extent.least_frame + *own_.extent.slack
                             : std::numeric_limits<std::uint64_t>::max();
    std::optional<std::uint64_t> indirect;
    bool in_doubt = false;
    for (; slot <= last; slot += 8) {
      const std::optional<std::uint64_t> word = walker_.stack().word_at(slot);
      if (!word) break;
      const Reach reach = reaches(*word, own_);
      if (reach == Reach::no || (reach == Reach::maybe && indirect)) continue;
      const std::optional<Walk> trial = try_slot(slot);
      if (!trial || trial->why == Stop::bad_frame) continue;
      if (reach == Reach::yes) return trial->why == Stop::root ? trial : std::nullopt;
      // This may well be the real caller, and a later one would then leave frames out.
      if (trial->why == Stop::no_rule) break;
      if (trial->why != Stop::root) continue;

      if (const std::optional<std::uint64_t> seam = last_seam_in_trail()) {
        last = std::min(last, *seam);  // The real stack begins at or below where it was joined.
      } else if (trail_has_own_function()) {
        return std::nullopt;  // It calls itself through a pointer, or these are its past callees.
      } else {
        indirect = slot;
        in_doubt = trail_has_rival(last);
      }
    }
    return indirect && !in_doubt ? try_slot(*indirect) : std::nullopt;
  }

  Walker& walker_;
  const Rule& rule_;
  const Frame& frame_;
  std::size_t depth_;
  Function own_;
  std::vector<Frame> trail_;  // Of the last trial.
};

}  // namespace

std::optional<Walk> search_for_caller(Walker& walker, const Rule& rule, const Frame& frame,
                                      std::size_t depth) {
  // Then it is the return address that is in an unknown register.
  if (rule.cfa_expression.empty() && frame.registers.get(rule.cfa_base)) return std::nullopt;
  return Search(walker, rule, frame, depth).run();
}

}  // namespace dwell
