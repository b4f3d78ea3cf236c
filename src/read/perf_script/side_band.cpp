#include "read/perf_script/side_band.h"

#include "read/printed/scan.h"

namespace dwell::perf_script {
namespace {

using namespace scan;

struct TaskIds {
  Pid pid{};
  Tid tid{};
};

std::optional<TaskIds> ids_of(std::string_view text, char separator) {
  const std::size_t at = text.find(separator);
  if (at == kNowhere) return std::nullopt;
  const auto pid = parse_integer<std::int32_t>(stripped(text.substr(0, at)));
  const auto tid = parse_integer<std::int32_t>(stripped(text.substr(at + 1)));
  if (!pid || !tid || *pid < -1 || *tid < -1) return std::nullopt;
  return TaskIds{Pid{*pid}, Tid{*tid}};
}

// " OUT preempt  next pid/tid:    11/11", of which a task's own record has only the first words.
bool read_switch(const Occasion& at, std::string_view text, Timeline& timeline) {
  const std::string_view direction = take_first_word(text);
  std::optional<Tid> other;
  if (const auto ids = ids_of(last_word(text), '/'); ids && raw(ids->tid) >= 0) other = ids->tid;
  if (direction == "OUT") timeline.switched_out(at, first_word(text) == "preempt", other);
  if (direction == "IN") timeline.switched_in(at);
  return direction == "IN" || direction == "OUT";
}

// " exec: name:10/12"
bool read_name(std::string_view text, Timeline& timeline) {
  take(text, " exec");
  const std::size_t colon = text.rfind(':');
  if (!take(text, ": ") || colon < 2) return false;
  const auto ids = ids_of(text.substr(colon - 1), '/');
  if (ids && raw(ids->tid) > 0) timeline.named(ids->pid, ids->tid, text.substr(0, colon - 2));
  return ids.has_value();
}

// "(10:12):(10:10)", the task and its parent.
bool read_life(Nanos ts, bool begins, std::string_view text, Timeline& timeline) {
  const std::size_t middle = text.find("):(");
  if (middle == kNowhere || !text.starts_with('(') || !take_last(text, ")")) return false;
  const auto task = ids_of(text.substr(1, middle - 1), ':');
  const auto parent = ids_of(text.substr(middle + 3), ':');
  if (!task || !parent) return false;
  if (raw(task->tid) <= 0) return true;
  if (begins) {
    timeline.forked(ts, parent->tid, task->pid, task->tid);
  } else {
    timeline.exited(ts, task->tid);
  }
  return true;
}

}  // namespace

bool read_side_band(const Occasion& at, std::string_view record, Timeline& timeline) {
  record = stripped(record);
  take(record, "PERF_RECORD_");
  const std::string_view name = take_while(record, is_name_letter);
  if (name == "SWITCH" || name == "SWITCH_CPU_WIDE") return read_switch(at, record, timeline);
  if (name == "COMM") return read_name(record, timeline);
  if (name == "FORK" || name == "EXIT") return read_life(at.ts, name == "FORK", record, timeline);
  if (name == "LOST") {
    const auto count = parse_integer<std::uint64_t>(last_word(record));
    if (count) timeline.lost(at.ts, at.cpu, *count);
    return count.has_value();
  }
  // Mappings and the rest served perf to name the frames, which it has done.
  return !name.empty();
}

}  // namespace dwell::perf_script
