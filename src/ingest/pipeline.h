// Turns events into a recording. Stacks are unwound at once, on the caller's thread; naming and
// writing happen on another, so that a slow disk or a large debug file loses no events.
#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <string>
#include <vector>

#include "binary/binary_finder.h"
#include "binary/debug_files.h"
#include "model/sink.h"
#include "unwind/unwind.h"

namespace dwell {

class Previewer;

struct PipelineOptions {
  std::string output;
  UnwindMode unwind = UnwindMode::automatic;
  DebugSearch debug;
  std::string kallsyms = "/proc/kallsyms";
  // The most that may wait to be written. Beyond it, samples and waits become a counted loss.
  std::size_t queue_bytes = std::size_t{32} << 20;
  // The events come from a file. Then tick() waits for the writer rather than lose anything, no
  // running process is consulted, and the output takes its name only in finish().
  bool imported = false;
  // Such a recording gets no name at all: see Pipeline::take_temporary().
  bool temporary = false;
  // Where an imported file's binaries are looked for, besides `debug`: below each of the roots, at
  // their recorded paths, and in perf's build-id cache.
  std::vector<std::string> roots;
  std::string build_id_cache;

  BinarySearch binary_search() const { return {roots, build_id_cache, debug}; }
};

struct PipelineTotals {
  std::uint64_t threads = 0;
  std::uint64_t samples = 0;
  std::uint64_t waits = 0;
  std::uint64_t events = 0;  // Of a trace.
  std::vector<Loss> losses;
};

class Pipeline {
 public:
  // Throws Error if the output cannot be written. An older recording is left alone until the first
  // commit after begin(), so a recording that fails to start costs nothing.
  explicit Pipeline(const PipelineOptions& options);
  ~Pipeline();

  Sink& sink();

  // A live recording's file is begun in the background. This waits for that, and throws its Error,
  // which tick() would throw otherwise.
  void await_file();

  // Call often. About once a second it hands what has gathered to the writing thread. Throws that
  // thread's Error, such as a full disk. With a previewer, long waits are written while still open.
  void tick(Previewer* previewer = nullptr);

  PipelineTotals totals() const;

  // Ends the recording at `ts`, writes the rest and closes the file.
  void finish(Nanos ts);
  // Then, the recording if it is temporary. It goes with the last descriptor.
  Fd take_temporary();

 private:
  struct Impl;
  std::unique_ptr<Impl> impl_;
};

}  // namespace dwell
