// The folder in which uploads wait for the server: a file for each, as it is sent. Since an upload
// counts once however often it is sent, any number of agents may share one, without locks.
#pragma once

#include <cstdint>
#include <deque>
#include <map>
#include <mutex>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "upload/upload.h"

namespace dwell::upload {

// The wall clock, as of one moment. Read later, it has gone on evenly, however the system's was set
// meanwhile; so the server can tell how long ago an upload's times were.
struct SteadyClock {
  static SteadyClock current();
  // The system's wall clock, if the machine has booted since.
  Nanos now() const;

  std::string boot;
  Nanos offset = 0;  // From CLOCK_BOOTTIME.
};

// Any thread may use it.
class Spool {
 public:
  struct Entry {
    std::string name;
    std::string body;
    SteadyClock clock;
  };
  struct Figures {
    std::uint64_t uploads = 0;
    std::uint64_t bytes = 0;
    std::uint64_t dropped = 0;  // Since this object was made.
  };

  // Makes the folder if need be. Throws Error.
  Spool(std::string folder, std::uint64_t most_bytes);

  // Returns once it is on the disk; where that fails, it waits in memory. To make room, flight
  // recordings go first and then the oldest, and are counted among this one's losses.
  void add(Upload upload, const SteadyClock& clock);
  std::optional<Entry> oldest();
  void remove(const Entry& entry);
  // Likewise, and the next upload has it among its losses.
  void drop(const Entry& entry, const std::string& cause);
  Figures figures() const;
  // For a file of the caller's own. Should that be left behind, a later agent removes it.
  std::string draft_path() const;

 private:
  struct File {
    std::string name;
    std::uint64_t size = 0;
  };

  std::vector<File> list() const;  // Oldest first.
  std::optional<std::string> body_of(const std::string& name) const;
  void erase(const std::string& name);
  void count_dropped(const std::string& body, const std::string& cause);
  std::vector<std::string> choose_victims(std::uint64_t needed);
  bool write(const std::string& name, const std::string& body) const;

  std::string folder_;
  std::uint64_t most_bytes_;
  mutable std::mutex mutex_;
  std::map<std::string, std::string> in_memory_;
  std::set<std::string> unremovable_;  // They count as gone.
  std::deque<File> queue_;             // So that a long spool is not listed for each upload.
  std::map<std::string, std::uint64_t> losses_;
  std::uint64_t dropped_ = 0;
};

}  // namespace dwell::upload
