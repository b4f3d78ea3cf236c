// Runs a function in a child process, and gives the records that it writes. libbabeltrace2 asserts
// on some damaged traces and can spin or allocate without end on others: there, that harms nobody.
// It also decodes on one CPU while the reader works on another.
#pragma once

#include <sys/types.h>

#include <cstddef>
#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "base/byte_cursor.h"
#include "base/fd.h"
#include "base/time.h"
#include "read/ctf/wire.h"

namespace dwell::ctf {

struct Patience {
  Nanos cpu_time = 60 * kSecond;                  // Without a word from the process.
  std::uint64_t memory = std::uint64_t{4} << 30;  // Beyond what it starts with.
};

class Confined {
 public:
  // `work` must take no lock that another thread can hold. Throws Error.
  Confined(const std::function<void(WireWriter&)>& work, Patience patience = {});
  Confined(const Confined&) = delete;
  Confined& operator=(const Confined&) = delete;
  ~Confined();

  // Valid until the next call. Unset once the process has ended.
  std::optional<Bytes> next();
  // Why it ended before it was done: "crashed (Aborted)".
  std::string fate();

 private:
  bool fill();
  bool wait_for_output();
  void stop();

  Patience patience_;
  pid_t pid_ = -1;
  Fd pipe_;
  std::uint64_t first_memory_ = 0;
  std::vector<std::byte> buffer_;
  std::size_t begin_ = 0;
  std::size_t end_ = 0;
  std::string fate_;
};

}  // namespace dwell::ctf
