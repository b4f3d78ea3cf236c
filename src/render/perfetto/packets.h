// The file: a run of packets, and the threads and the clock that they refer to.
#pragma once

#include <cstdint>
#include <map>
#include <protozero/pbf_writer.hpp>
#include <string>

#include "render/exporting.h"
#include "render/perfetto/fields.h"

namespace dwell::perfetto {

using protozero::pbf_writer;

// A thread as Perfetto is told of it.
struct Task {
  std::int32_t pid = 0;
  std::int32_t tid = 0;  // Unique in the trace, and never 0.
  std::string name;
};

class Packets {
 public:
  // Writes the processes and threads: those that are selected, and their wakers.
  Packets(const Recording& recording, const WriteBytes& write);

  // Null if it is neither.
  const Task* task(std::int64_t thread_id) const;
  std::uint64_t time(Nanos ts) const;
  // The track of a thread's slices.
  static std::uint64_t track_of(const Task& task) { return task.tid; }

  // Interned data and defaults hold within a sequence.
  std::uint32_t new_sequence() { return ++sequences_; }

  // `fill` is given the packet's writer.
  template <class Fill>
  void add(Fill fill, std::uint32_t sequence = 1) {
    {
      pbf_writer trace(pending_);
      pbf_writer fields(trace, kPacket);
      fields.add_uint32(packet::kSequenceId, sequence);
      fill(fields);
    }
    if (pending_.size() >= kPieceSize) flush();
  }
  void flush();

  // Opens the packet's TrackEvent.
  pbf_writer slice_edge(pbf_writer& fields, std::uint64_t uuid, Nanos ts, std::uint32_t type) const;
  void end_slice(std::uint64_t uuid, Nanos ts, std::uint32_t sequence = 1);

 private:
  static constexpr std::size_t kPieceSize = 1 << 16;

  void declare(const Task& task, const std::string& program, bool new_process);

  const WriteBytes& write_;
  std::string pending_;
  std::map<std::int64_t, Task> tasks_;
  std::uint64_t start_ = 0;
  std::uint32_t sequences_ = 1;
};

}  // namespace dwell::perfetto
