#include "record/side_band.h"

#include <cerrno>

namespace dwell {

void report_side_band(const perf::Record& record, Sink& sink) {
  if (const auto* mapping = std::get_if<Mapping>(&record.body)) {
    sink.on(*mapping);
  } else if (const auto* fork = std::get_if<perf::TaskFork>(&record.body)) {
    if (fork->pid != fork->parent_pid) sink.on(Fork{record.ts, fork->parent_pid, fork->pid});
  } else if (const auto* comm = std::get_if<perf::Comm>(&record.body)) {
    if (comm->exec) sink.on(Exec{record.ts, comm->pid});
  }
}

void report_mapping(Pid pid, const MapsLine& line, Nanos ts, Sink& sink) {
  sink.on(Mapping{.ts = ts,
                  .pid = pid,
                  .start = line.start,
                  .size = line.size,
                  .offset = line.offset,
                  .device = line.device,
                  .inode = line.inode,
                  .executable = line.executable,
                  .shared = line.shared,
                  .path = line.path});
}

int report_mappings(Pid pid, Nanos ts, Sink& sink) {
  const std::optional<std::vector<MapsLine>> lines = maps_of(pid);
  if (!lines) return errno;
  for (const MapsLine& line : *lines) report_mapping(pid, line, ts, sink);
  return 0;
}

}  // namespace dwell
