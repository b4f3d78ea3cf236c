// The heaviest stacks, gathered by the innermost function that is the program's own. Stacks that
// differ only in their callers, or inside a library or the kernel, are one place.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "analysis/profile.h"

namespace dwell {

constexpr bool wants_cpu(State state) {
  return state == State::runnable || state == State::throttled;
}

// What `waits` knows of a place.
struct WaitFacts {
  double count = 0;
  bool estimated = false;  // Some of the waits stand for others that were not sampled.
  Nanos longest = 0;       // For a sleep, without the wait for a CPU after it.
  std::int64_t unended = 0;
  std::string syscall;
  std::string lock;  // The heaviest, by its name or else its address.
  std::size_t locks = 0;
  std::string waker_kind;  // Of the commonest waker; empty if none is known.
  std::string waker_threads;
  NameId waker_function{};
  double waker_share = 0;  // Of the time, from 0 to 1.
};

struct Place {
  struct Callers {
    std::vector<NameId> names;  // The program's own, innermost first; recursion counts once.
    Nanos ns = 0;
  };

  State state = State::unknown;
  Nanos ns = 0;
  NameId function{};
  NameId callee{};  // The library or kernel function that it called, if any.
  NameId source{};  // The line with the most time.
  // These three have the heaviest first.
  std::vector<Callers> callers;
  std::vector<ThreadId> threads;
  std::vector<std::int64_t> path_ids;
  std::optional<WaitFacts> waits;  // Set by find_wait_facts().
};

// Each list has the heaviest first.
struct Places {
  std::vector<Place> running;  // All of them, in a profile without states.
  std::vector<Place> waiting;
  std::vector<Place> idle;
};

// Whether none has more than a marker and a system call, as in most imported traces.
bool lack_stacks(const Profile& profile, const std::vector<Profile::Row>& rows);

// At most `most` in each list. Rows that lack stacks are gathered by their threads' names.
Places find_places(const Profile& profile, std::size_t most);
// The same for rows of the caller's own, whose stacks are the profile's.
Places find_places(const Profile& profile, const std::vector<Profile::Row>& rows, std::size_t most);

// Nothing if no recorded wait lies behind the place.
std::optional<WaitFacts> find_wait_facts(const Recording& recording, const Profile& profile,
                                         const Place& place);

// The function by which a place at this stack would go.
NameId own_function(const Profile& profile, Profile::Stack stack);

// "worker-*" for worker-1 and worker-2. Of different names it gives the first few.
std::string thread_names(const Profile& profile, const std::vector<ThreadId>& threads);

}  // namespace dwell
