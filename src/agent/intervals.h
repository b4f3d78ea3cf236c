// Adds rows up into one upload after another. Times count from the start of the recording.
//
// A wait that outlasts an interval is in each that it touches, with the time that it took there. It
// is counted in the first, and moves on to a longer bucket with each later report.
#pragma once

#include <functional>
#include <map>
#include <optional>
#include <unordered_map>

#include "agent/named_stacks.h"
#include "agent/programs.h"
#include "upload/wait_habits.h"

namespace dwell::agent {

struct IntervalOptions {
  upload::Labels labels;  // No process' own overrides them.
  std::string origin;     // Of this run of the agent.
  Nanos keep_over = 0;
  std::size_t most_long_waits = 0;
};

class Intervals {
 public:
  // `excuse` hears of each long wait at a stack that can have no stall, by its thread and its
  // start.
  Intervals(IntervalOptions options, Programs& programs, LossLedger& losses,
            std::function<void(Tid, Nanos)> excuse);

  // The recording's start, on the clock of `programs`.
  void begin(Nanos ts) { start_ = ts; }
  void add(Chunk chunk);
  // Of a preview, only the open waits are taken. Call it after add() and before close().
  void add_open(Chunk preview);
  // `wall_clock` is the time since 1970 that `now` is.
  upload::Upload close(Nanos now, Nanos wall_clock);

  std::uint64_t wait_id(Tid tid, Nanos ts) const;

 private:
  struct OpenWait {
    Nanos ts = 0;
    Nanos until = 0;  // Up to here it has been uploaded.
    std::uint64_t id = 0;
    std::optional<bool> is_stall;  // See judge().
  };
  struct Life {
    ThreadRow row;
    bool ended = false;
    Nanos last_wait_end = 0;
    // The rootless backends may report the end of one wait after the next has been seen open.
    std::vector<OpenWait> open;
  };
  struct Book {
    std::size_t series = 0;  // Into the upload's.
    upload::SumTally tally;
    Nanos first = INT64_MAX;
    Nanos last = 0;
  };

  Book& book_of(const Life& life, Nanos from, Nanos to);
  void add_wait(const WaitRow& row, bool is_preview);
  void add_time(const WaitRow& row, const OpenWait* earlier, bool is_preview, Book& book);
  std::optional<bool> judge(const WaitRow& row, const Life& life);
  void add_long_wait(const WaitRow& row, const Life& life, const OpenWait& report, Book& book);
  void forget_the_past();

  IntervalOptions options_;
  Programs& programs_;
  LossLedger& losses_;
  std::function<void(Tid, Nanos)> excuse_;
  std::optional<NamedStacks> stacks_;
  upload::WaitHabits habits_;
  Nanos start_ = 0;
  std::unordered_map<ThreadId, Life> lives_;
  std::map<std::string, std::uint64_t> reported_losses_;

  Nanos opened_ = 0;
  upload::Upload upload_;
  std::map<upload::Labels, Book> books_;
};

}  // namespace dwell::agent
