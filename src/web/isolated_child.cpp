// The other side of web/isolation.h.
#include <fcntl.h>
#include <fmt/core.h>
#include <seccomp.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <csignal>

#include "base/fd.h"
#include "web/isolation.h"
#include "web/route.h"
#include "web/watchdog.h"

namespace dwell {
namespace {

// It yields to the server and to the user's other programs, and dies with the server.
void step_back() {
  prctl(PR_SET_PDEATHSIG, SIGKILL);
  setpriority(PRIO_PROCESS, 0, std::min(getpriority(PRIO_PROCESS, 0) + 5, 19));
  const rlimit none{0, 0};
  setrlimit(RLIMIT_CORE, &none);
  const Fd score(open("/proc/self/oom_score_adj", O_WRONLY | O_CLOEXEC));
  if (score) write_all(score.get(), "1000");
}

// DuckDB's settings already keep a query from other files. This holds if one of them has a hole,
// and where the kernel refuses the filter, they remain.
void forbid_files_and_network() {
  scmp_filter_ctx filter = seccomp_init(SCMP_ACT_ALLOW);
  if (filter == nullptr) return;
  for (const char* name : {"open",
                           "openat",
                           "openat2",
                           "open_by_handle_at",
                           "creat",
                           "truncate",
                           "unlink",
                           "unlinkat",
                           "rename",
                           "renameat",
                           "renameat2",
                           "mkdir",
                           "mkdirat",
                           "rmdir",
                           "link",
                           "linkat",
                           "symlink",
                           "symlinkat",
                           "socket",
                           "execve",
                           "execveat",
                           "ptrace",
                           "process_vm_readv",
                           "process_vm_writev",
                           "io_uring_setup"}) {
    seccomp_rule_add(filter, SCMP_ACT_ERRNO(EPERM), seccomp_syscall_resolve_name(name), 0);
  }
  seccomp_attr_set(filter, SCMP_FLTATR_CTL_TSYNC, 1);  // DuckDB's threads exist already.
  seccomp_load(filter);
  seccomp_release(filter);
}

// Without destructors, which would only take time to free what the exit frees.
[[noreturn]] void leave(int status, const std::string& output) {
  write_all(STDOUT_FILENO, output);
  _exit(status);
}

[[noreturn]] void fail(int status, const std::string& error, const std::string& remedy) {
  leave(status, form_encoded({{"error", error}, {"remedy", remedy}}));
}

[[noreturn]] void answer() {
  FormFields job;
  FormFields fields;
  add_form_fields(read_all(STDIN_FILENO).value_or(""), job);
  add_form_fields(job["form"], fields);
  const std::vector<Route> routes = all_routes();
  const auto route = std::ranges::find(routes, job["route"], &Route::name);
  if (route == routes.end()) throw UsageError("only dwell ui gives this argument");

  Recording recording(fmt::format("/proc/self/fd/{}", kIsolatedRecordingFd));
  recording.set_path(job["path"]);
  forbid_files_and_network();
  const ServedFile file(std::move(recording));
  const RequestParameters parameters(std::move(fields));
  QueryWatchdog watchdog([] { return false; });
  ApiCall call(parameters, file, nullptr, watchdog);
  leave(0, route->answer(call));
}

}  // namespace

void answer_as_child() {
  step_back();
  try {
    answer();
  } catch (const UsageError& error) {
    fail(kIsolatedWrongUsage, error.what(), error.remedy());
  } catch (const Error& error) {
    fail(kIsolatedFailure, error.what(), error.remedy());
  } catch (const std::bad_alloc&) {
    fail(kIsolatedFailure, "the query ran out of memory", "select less time or fewer threads");
  }
}

}  // namespace dwell
