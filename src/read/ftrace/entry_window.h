// Holds entries back for a while. An event's stack is an entry of its own, which follows on the
// same CPU, and other CPUs' entries may come between the two.
#pragma once

#include <cstdint>
#include <string>
#include <unordered_map>
#include <vector>

#include "read/ftrace/entry.h"
#include "read/printed/printed_fields.h"

namespace dwell::ftrace {

class EntryWindow {
 public:
  using Frames = std::vector<const NamedFrame*>;

  EntryWindow(Timeline& timeline, Problems& problems);

  // `cut`: the line has been counted as one that may be cut short.
  void add(const TraceEntry& entry, std::uint64_t line, bool cut);
  // They were lost before that CPU's next entry.
  void add(const LostEntries& lost) { lost_[lost.cpu] += lost.count; }
  // Where the frames of a stack's entry go, until the next add().
  Frames& frames_for(const TraceEntry& stack, std::uint64_t line);
  // Adds a line to the last entry if that is a message, which may have several.
  bool continue_message(std::string_view line);
  void flush();
  // Whether the timeline has had none yet.
  bool holds_all() const { return emitted_ == 0; }

 private:
  struct Held {
    TraceEntry entry;  // Its views are of the strings below only while it is emitted.
    std::string comm;
    std::string name;
    std::string payload;
    Frames kernel;
    Frames user;
    std::uint64_t line = 0;
    std::uint64_t lost_before = 0;
    std::uint64_t previous_on_cpu = 0;
    bool cut = false;
  };

  // Entries are numbered from 1. Null for one that has left.
  Held* held(std::uint64_t number);
  void emit(Held& held);
  bool read_fields(const Held& held);

  Timeline& timeline_;
  Problems& problems_;
  std::vector<Held> ring_;
  std::uint64_t added_ = 0;
  std::uint64_t emitted_ = 0;
  Nanos now_ = 0;
  std::unordered_map<std::uint32_t, std::uint64_t> last_on_cpu_;
  std::unordered_map<std::uint32_t, std::uint64_t> lost_;

  PrintedFields fields_;
};

}  // namespace dwell::ftrace
