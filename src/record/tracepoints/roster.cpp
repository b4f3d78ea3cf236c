#include "record/tracepoints/roster.h"

#include <sys/stat.h>

#include <limits>

namespace dwell {
namespace {

// A task is still mentioned after its exit, as when it is reaped. Later its id may be another's.
constexpr Nanos kAfterlife = kSecond;

bool in_first_pid_namespace() {
  constexpr ino_t kFirst = 0xEFFFFFFC;  // The kernel's PROC_PID_INIT_INO.
  struct stat status {};
  return stat("/proc/self/ns/pid", &status) != 0 || status.st_ino == kFirst;
}

}  // namespace

Roster::Roster(Sink& next) : next_(next), in_first_namespace_(in_first_pid_namespace()) {}

bool Roster::has(Tid tid, Nanos ts) const {
  const auto found = members_until_.find(tid);
  return found != members_until_.end() && ts <= found->second;
}

bool Roster::has_host_id(std::int64_t id, Nanos ts) const {
  if (in_first_namespace_) return has(static_cast<Tid>(id), ts);
  const auto found = by_host_id_.find(id);
  return found != by_host_id_.end() && has(found->second, ts);
}

void Roster::add_host_id(std::int32_t id, Tid tid) {
  if (!in_first_namespace_) by_host_id_[id] = tid;
}

void Roster::forget_before(Nanos ts) {
  std::erase_if(members_until_, [&](const auto& member) { return member.second < ts; });
  std::erase_if(by_host_id_, [&](const auto& ids) { return !members_until_.contains(ids.second); });
}

void Roster::begin(Nanos ts) {
  start_ = ts;
  next_.begin(ts);
}

void Roster::on(const ThreadStart& event) {
  members_until_[event.tid] = std::numeric_limits<Nanos>::max();
  add_name(event.name);
  next_.on(event);
}

void Roster::on(const ThreadName& event) {
  add_name(event.name);
  next_.on(event);
}

void Roster::on(const ThreadTimes& event) {
  if (event.last) members_until_[event.tid] = event.ts + kAfterlife;
  next_.on(event);
}

}  // namespace dwell
