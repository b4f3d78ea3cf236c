// Feeds events to a real pipeline, and asks the recording that comes out.
#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "ingest/pipeline.h"
#include "os/procfs.h"
#include "store/recording.h"
#include "support/process.h"
#include "support/scratch.h"

namespace dwell::test {

// No kernel gives out pids this large, so they never name a real process.
inline constexpr Pid kPid{5'000'001};
inline constexpr Pid kOtherPid{5'000'002};
inline constexpr Tid kTid = main_thread_of(kPid);
inline constexpr Tid kOtherTid = main_thread_of(kOtherPid);

// The recording begins at time 0, unless `start` says otherwise.
class Feed {
 public:
  explicit Feed(const std::function<void(PipelineOptions&)>& adjust = {}, Nanos start = 0);

  template <class Event>
  void operator()(const Event& event) {
    pipeline_->sink().on(event);
  }
  Pipeline& pipeline() { return *pipeline_; }
  std::string file() const { return dir_ / "recording.dwell"; }

  // Makes up a kernel stack of these functions, innermost first. Valid as long as the Feed.
  std::span<const std::uint64_t> kernel(const Words& functions);
  void report_mappings_of(Pid pid);
  // A running sample of one frame.
  void sample(Nanos ts, Tid tid, std::uint64_t address);

  void finish(Nanos ts);
  // After the file was replaced.
  void reopen() { recording_.emplace(file()); }
  // A line for each row, with spaces between the columns.
  Words rows(const std::string& sql) const;
  // The samples' stacks by time, as "root;...;leaf".
  Words sampled_stacks() const;

 private:
  ScratchDir dir_;
  std::string kallsyms_;
  std::uint64_t next_kernel_address_ = 0xffffffff81000000;
  std::vector<std::vector<std::uint64_t>> kernel_stacks_;
  std::optional<Pipeline> pipeline_;
  std::optional<Recording> recording_;
};

// One of the plugins of programs/, or a copy of it, to be mapped wherever a test likes.
class Plugin {
 public:
  explicit Plugin(const std::string& name, const std::string& copy_to = {});
  static std::string path_of(const std::string& name);

  // Takes every name out of a copy.
  void strip() const;

  Mapping mapped(Nanos ts, Pid pid, std::uint64_t start) const;
  // Where its function in_NAME then is.
  std::uint64_t function(std::uint64_t start) const { return start + function_offset_; }

 private:
  MapsLine code_;
  std::uint64_t function_offset_ = 0;
};

}  // namespace dwell::test
