#include "ingest/processes.h"

#include <algorithm>
#include <cerrno>
#include <csignal>

namespace dwell {
namespace {

bool is_generated_code(const Mapping& event) {
  if (event.inode == 0) return event.path != "[vdso]";
  // Some runtimes map one piece of memory twice, once to write it and once to run it.
  return event.path.starts_with("/dev/zero") || event.path.starts_with("/anon_hugepage") ||
         (event.shared && event.path.starts_with("/memfd:"));
}

bool exists(Pid pid) { return raw(pid) > 0 && (kill(raw(pid), 0) == 0 || errno != ESRCH); }

}  // namespace

Processes::Processes(std::vector<std::string> debug_directories, RecordedModules* recorded)
    : modules_(std::move(debug_directories)), recorded_(recorded) {}

std::vector<Pid> Processes::lineage_of(Pid pid) const {
  constexpr std::size_t kLongest = 6;  // Reused pids can form a cycle.
  std::vector<Pid> lineage{pid};
  while (lineage.size() < kLongest) {
    const auto found = processes_.find(lineage.back());
    const std::optional<Pid> parent =
        found != processes_.end() ? found->second.parent : std::nullopt;
    if (!parent) break;
    lineage.push_back(*parent);
  }
  return lineage;
}

// Only for what happened just now: a mapping that was there at the start has no time of its own.
std::optional<Nanos> Processes::wall_clock_at(Nanos ts) const {
  if (ts <= start_) return std::nullopt;
  const Nanos age = monotonic_now() - ts;
  if (age < 0 || age > 60 * kSecond) return std::nullopt;
  return realtime_now() - age;
}

std::shared_ptr<Module> Processes::generated_code_of(Pid pid, Program& program) const {
  if (!program.generated_code) {
    program.generated_code =
        recorded_ != nullptr
            ? recorded_->of_generated_code(pid)
            : Modules::of_generated_code(pid, wall_clock_at(program.since).value_or(0));
  }
  return program.generated_code;
}

std::shared_ptr<Module> Processes::module_of(const Mapping& event, Program& program) {
  if (recorded_ != nullptr ? RecordedModules::is_generated_code(event) : is_generated_code(event)) {
    return generated_code_of(event.pid, program);
  }
  if (recorded_ != nullptr) return recorded_->of_file(event);
  return modules_.of_file(event, lineage_of(event.pid), wall_clock_at(event.ts));
}

std::shared_ptr<LockTable> Processes::shared_locks_of(const Mapping& event) {
  // Without an identity, only a fork can share it.
  if (event.device == 0 && event.inode == 0) return std::make_shared<LockTable>();
  std::weak_ptr<LockTable>& known = shared_locks_[{event.device, event.inode}];
  std::shared_ptr<LockTable> table = known.lock();
  if (!table) known = table = std::make_shared<LockTable>();
  return table;
}

void Processes::on(const Mapping& event) {
  if (event.size == 0 || event.size > UINT64_MAX - raw(event.start)) return;
  if (event.path == "[vsyscall]") return;
  Process& process = processes_[event.pid];
  process.last_event = std::max(process.last_event, event.ts);
  Program& program = process.programs.back();
  Region region{
      .start = event.start, .size = event.size, .offset = event.offset, .since = event.ts};
  if (event.executable) region.module = module_of(event, program);
  if (event.shared) region.shared_locks = shared_locks_of(event);
  program.space.map(std::move(region));
}

Program& Processes::start_program(Pid pid, Nanos ts) {
  Process& process = processes_[pid];
  process.last_event = std::max(process.last_event, ts);
  // A new entry has a blank program, which would hide this one from a stack a moment earlier.
  const bool blank =
      process.programs.size() == 1 && process.programs.back().space.regions().empty();
  if (blank) process.programs.clear();
  return process.programs.emplace_back(Program{.since = ts});
}

void Processes::on(const Fork& event) {
  if (event.parent == event.child) return;
  const Program& parent = processes_[event.parent].programs.back();
  Program& child = start_program(event.child, event.ts);
  processes_[event.child].parent = event.parent;
  for (Region region : parent.space.regions()) {
    // The child inherits the generated code, and the parent's map names it.
    region.since = std::numeric_limits<Nanos>::min();
    child.space.map(std::move(region));
  }
}

void Processes::on(const Exec& event) { start_program(event.pid, event.ts).began_with_exec = true; }

Program& Processes::program_at(Pid pid, Nanos ts) {
  std::list<Program>& programs = processes_[pid].programs;
  const auto found = std::find_if(programs.rbegin(), programs.rend(),
                                  [&](const Program& program) { return program.since <= ts; });
  return found == programs.rend() ? programs.front() : *found;
}

const Program* Processes::replaced_by(Pid pid, const Program& program) {
  const Program* before = nullptr;
  for (const Program& each : processes_[pid].programs) {
    if (&each == &program) break;
    before = &each;
  }
  return program.began_with_exec ? before : nullptr;
}

void Processes::thread_started(Pid pid) { ++processes_[pid].threads; }

void Processes::thread_ended(Pid pid, Nanos ts) {
  Process& process = processes_[pid];
  --process.threads;
  process.last_event = std::max(process.last_event, ts);
}

void Processes::forget_before(Nanos ts) {
  for (auto at = processes_.begin(); at != processes_.end();) {
    Process& process = at->second;
    // One that runs without observed threads may yet move into the cgroup that is recorded. One in
    // a file may have its first sample at any time, and its totals after its end.
    if (recorded_ == nullptr && process.threads == 0 && process.last_event < ts &&
        !exists(at->first)) {
      at = processes_.erase(at);
      continue;
    }
    std::list<Program>& programs = process.programs;
    while (programs.size() > 1 && std::next(programs.begin())->since < ts) programs.pop_front();
    for (Program& program : programs) program.space.forget_before(ts);
    ++at;
  }
  std::erase_if(shared_locks_, [](const auto& item) { return item.second.expired(); });
  modules_.close_unused();
}

}  // namespace dwell
