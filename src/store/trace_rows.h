// The rows of trace_schema.sql. A trace has millions a second, so the frequent ones are kept small:
// an id of 0 stands for NULL.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/ids.h"
#include "base/time.h"
#include "model/state.h"

namespace dwell {

enum class PathId : std::uint32_t {};
enum class CallNameId : std::uint16_t {};
enum class ArgumentsId : std::uint32_t {};
enum class WakeId : std::uint32_t {};
using Cpu = std::uint16_t;

struct SpanRow {
  Nanos ts = 0;
  Nanos dur = 0;
  ThreadId thread{};
  ThreadId waker{};
  Cpu cpu = 0;
  State state = State::unknown;
  std::optional<WakerKind> waker_kind;
};

struct CallNameRow {
  CallNameId id{};
  std::string name;
};

struct ArgumentsRow {
  ArgumentsId id{};
  std::array<std::uint64_t, 6> values{};
};

struct CallRow {
  Nanos ts = 0;
  Nanos dur = 0;
  std::int64_t result = 0;
  Nanos off_cpu_ns = 0;
  ThreadId thread{};
  ArgumentsId arguments{};
  LockId lock{};
  std::optional<std::uint32_t> woken;
  CallNameId name{};
  Cpu cpu = 0;
  bool returned = false;
  bool moved = false;
  bool clipped = false;
};

struct CallStackRow {
  Nanos ts = 0;
  Nanos dur = 0;
  Nanos weight = 0;
  ThreadId thread{};
  CallNameId name{};
  std::optional<std::int64_t> result;
  PathId path{};
};

struct FutexWakeRow {
  WakeId id{};
  WakeId parent{};
  Nanos ts = 0;
  ProcessAddress address{};
  LockId lock{};
  ThreadId waker{};
  ThreadId woken{};
  std::optional<Cpu> target_cpu;
  std::optional<Nanos> run_ts;
  Nanos wait_ts = 0;
};

struct IdleRow {
  Nanos ts = 0;
  Nanos dur = 0;
  ThreadId last_thread{};
  ThreadId next_thread{};
  CallNameId last_call{};
  CallNameId next_call{};
  Cpu cpu = 0;
};

struct BusyRow {
  Nanos ts = 0;
  Nanos dur = 0;
  std::int32_t cpus = 0;
};

struct AffinityRow {
  Nanos ts = 0;
  ThreadId thread{};
  std::vector<Cpu> cpus;
};

struct InterruptRow {
  Nanos ts = 0;
  Nanos dur = 0;
  Cpu cpu = 0;
  bool soft = false;
  std::string name;
};

struct DeviceRow {
  std::string name;
  std::string blind_because;
};

struct BlockRow {
  Nanos ts = 0;
  Nanos dur = 0;
  std::optional<Nanos> queue_ns;
  std::string device;
  std::string op;
  std::int64_t bytes = 0;
  ThreadId thread{};
};

enum class EventNameId : std::uint32_t {};

struct EventNameRow {
  EventNameId id{};
  std::string subsystem;
  std::string name;
};

struct HitRow {
  Nanos ts = 0;
  Cpu cpu = 0;
  ThreadId thread{};
  EventNameId name{};
  // Its fields, in TraceRows::hit_text.
  std::uint32_t size = 0;
  std::size_t start = 0;
};

struct GapRow {
  Nanos ts = 0;
  Nanos dur = 0;
  Cpu cpu = 0;
};

// All are appended.
struct TraceRows {
  std::vector<CallNameRow> call_names;
  std::vector<EventNameRow> event_names;
  std::vector<ArgumentsRow> arguments;
  std::vector<DeviceRow> devices;
  std::vector<AffinityRow> affinities;

  std::vector<SpanRow> spans;
  std::vector<CallRow> calls;
  std::vector<CallStackRow> call_stacks;
  std::vector<FutexWakeRow> futex_wakes;
  std::vector<IdleRow> idle;
  std::vector<BusyRow> busy;
  std::vector<InterruptRow> interrupts;
  std::vector<BlockRow> requests;
  std::vector<HitRow> hits;
  std::vector<GapRow> gaps;
  // Strings of their own would make allocation a sixth of an import's time.
  std::string hit_text;

  std::string_view fields_of(const HitRow& hit) const {
    return {hit_text.data() + hit.start, hit.size};
  }
  void add_hit(Nanos ts, Cpu cpu, ThreadId thread, EventNameId name, std::string_view fields) {
    hits.push_back(
        {ts, cpu, thread, name, static_cast<std::uint32_t>(fields.size()), hit_text.size()});
    hit_text += fields;
  }

  // About how much memory they take.
  std::size_t bytes() const {
    const auto size = [](const auto&... rows) { return (... + (rows.size() * sizeof rows[0])); };
    return size(arguments, affinities, spans, calls, call_stacks, futex_wakes, idle, busy,
                interrupts, requests, hits) +
           hit_text.size();
  }
};

}  // namespace dwell
