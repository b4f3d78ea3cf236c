// The rows of schema.sql. Times count from the start of the recording.
#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/ids.h"
#include "base/time.h"
#include "model/events.h"
#include "model/state.h"
#include "store/trace_rows.h"

namespace dwell {

struct MetaRow {
  std::string key;
  std::string value;
};

// Fills `threads` and `thread_time`.
struct ThreadRow {
  ThreadId id{};
  Pid pid{};
  Tid tid{};
  std::string name;
  Nanos start_ts = 0;
  StateTimes times;  // end_ts is start_ts + times.total().
};

struct ModuleRow {
  ModuleId id{};
  std::string path;
  std::string build_id;  // Empty becomes NULL.
};

// Fills `locations` and `frames`.
struct LocationRow {
  struct Frame {
    std::string name;
    std::string file;        // Empty becomes NULL.
    std::uint32_t line = 0;  // 0 becomes NULL.
  };
  LocationId id{};
  std::optional<ModuleId> module;
  std::optional<FileAddress> address;
  std::vector<Frame> frames;
};

struct PathRow {
  PathId id{};
  StackId stack{};
  std::vector<LocationId> locations;
};

// Thousands of stacks have the same name, so it need not be copied into each.
class FrameName {
 public:
  FrameName(std::string text)
      : owned_(std::make_shared<const std::string>(std::move(text))), text_(*owned_) {}
  FrameName(const char* text) : FrameName(std::string(text)) {}
  // For text that lasts until the row has been written.
  static FrameName lasting(std::string_view text) { return {nullptr, text}; }

  std::string_view text() const { return text_; }

 private:
  FrameName(std::nullptr_t, std::string_view text) : text_(text) {}

  std::shared_ptr<const std::string> owned_;
  std::string_view text_;
};

struct StackRow {
  StackId id{};
  std::vector<FrameName> frames;
  bool complete = false;
};

struct LockRow {
  LockId id{};
  Pid pid{};
  ProcessAddress address{};
  bool shared = false;
  std::optional<std::string> name;
  std::optional<ModuleId> module;
  std::optional<FileAddress> module_address;
};

struct SampleRow {
  Nanos ts = 0;
  Nanos dur = 0;  // The stretch of time that it is spread over, for clipping.
  Nanos weight = 0;
  ThreadId thread{};
  State state = State::running;
  PathId path{};
  std::string event{kWallEvent};
  std::string labels;  // Empty becomes NULL.
};

struct WaitRow {
  Nanos ts = 0;
  Nanos dur = 0;
  Nanos weight = 0;
  ThreadId thread{};
  State state = State::sleeping;
  std::optional<Nanos> runqueue_ns;
  Nanos throttled_ns = 0;
  std::optional<std::string> syscall;
  std::optional<LockId> lock;
  PathId path{};
  std::optional<WakerKind> waker_kind;
  std::optional<ThreadId> waker_thread;
  std::optional<PathId> waker_path;
  bool ended = true;
};

// Changes to the table of store/open_waits.h.
struct OpenWaitRows {
  std::vector<ThreadId> ended;
  std::vector<WaitRow> begun;  // Each replaces its thread's last.
  bool over = false;           // The table goes, and with it the paths that only it had.
  std::vector<PathId> unused_paths;
};

// What is written in one transaction. It refers only to rows of its own or of earlier batches.
struct Batch {
  // These replace earlier rows with the same key, id or cause.
  std::vector<MetaRow> meta;
  std::vector<ThreadRow> threads;
  std::vector<Loss> losses;
  // These are appended.
  std::vector<ModuleRow> modules;
  std::vector<LocationRow> locations;
  std::vector<PathRow> paths;
  std::vector<StackRow> stacks;
  std::vector<LockRow> locks;
  std::vector<SampleRow> samples;
  std::vector<WaitRow> waits;
  TraceRows trace;
  OpenWaitRows open_waits;
};

}  // namespace dwell
