#include "binary/debuginfod.h"

#include <dlfcn.h>
#include <elfutils/debuginfod.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <cstdlib>
#include <filesystem>
#include <memory>
#include <mutex>

#include "base/error.h"
#include "base/fd.h"
#include "base/messages.h"
#include "base/temporary.h"
#include "base/text.h"
#include "base/time.h"

namespace dwell {
namespace {

// The library's own default is three tries of 90 seconds, for every file.
constexpr int kDefaultTimeoutSeconds = 10;

std::string environment(const char* name) {
  const char* value = std::getenv(name);
  return value != nullptr ? value : "";
}

// Loaded on first use: it brings in thirty libraries, which would slow the start of every command.
struct Library {
  void* handle = dlopen(DEBUGINFOD_SONAME, RTLD_NOW);

  template <class Function>
  Function* find(const char* name) const {
    return handle != nullptr ? reinterpret_cast<Function*>(dlsym(handle, name)) : nullptr;
  }

  decltype(&debuginfod_begin) begin = find<decltype(debuginfod_begin)>("debuginfod_begin");
  decltype(&debuginfod_set_progressfn) set_progress =
      find<decltype(debuginfod_set_progressfn)>("debuginfod_set_progressfn");
  decltype(&debuginfod_set_verbose_fd) set_log =
      find<decltype(debuginfod_set_verbose_fd)>("debuginfod_set_verbose_fd");
  decltype(&debuginfod_find_debuginfo) fetch =
      find<decltype(debuginfod_find_debuginfo)>("debuginfod_find_debuginfo");
  decltype(&debuginfod_end) end = find<decltype(debuginfod_end)>("debuginfod_end");
};

struct Transfer {
  std::string label;
  Nanos timeout = 0;
  Nanos last_news = 0;
  long received = 0;
  bool timed_out = false;
};

// Guards the three below, and keeps two threads from fetching one file.
std::mutex fetching_mutex;
Transfer transfer;
Nanos resting_until = 0;  // A server runs for long, and debuginfod may come back.
int reported_error = 0;   // curl's words for one failure differ from call to call.

int on_progress(debuginfod_client* /*client*/, long done, long total) {
  // Until a server answers, `done` only counts calls and there is no total.
  constexpr long kMoreThanCalls = 1 << 16;
  if (total <= 0 && done < kMoreThanCalls) {
    show_progress("asking debuginfod for " + transfer.label);
  } else if (done != transfer.received) {
    transfer.received = done;
    transfer.last_news = monotonic_now();
    show_progress("downloading debug information for " + transfer.label + ": " +
                  format_bytes(done) + (total > 0 ? " of " + format_bytes(total) : ""));
  }
  transfer.timed_out =
      transfer.timeout > 0 && monotonic_now() - transfer.last_news > transfer.timeout;
  return transfer.timed_out ? 1 : 0;
}

// The library cannot be asked for its cache alone. Should its layout change, this finds nothing.
std::string cache_folder() {
  std::string folder = environment(DEBUGINFOD_CACHE_PATH_ENV_VAR);
  if (const std::string older = environment("HOME") + "/.debuginfod_client_cache";
      folder.empty() && access(older.c_str(), F_OK) == 0) {
    folder = older;
  }
  if (folder.empty()) {
    const std::string caches = environment("XDG_CACHE_HOME");
    folder = (caches.empty() ? environment("HOME") + "/.cache" : caches) + "/debuginfod_client";
  }
  return folder;
}

std::string cache_path(const std::string& build_id) {
  return cache_folder() + "/" + build_id + "/debuginfo";
}

// The library follows every link in and above its cache, as it writes files and removes old ones.
bool is_only_roots(const std::filesystem::path& folder) {
  struct stat status {};
  std::filesystem::path way;
  for (const std::filesystem::path& name : folder) {
    way /= name;
    if (lstat(way.c_str(), &status) != 0) return true;  // The library makes the rest.
    if (status.st_uid != 0 || stat(way.c_str(), &status) != 0 || status.st_uid != 0) return false;
  }
  return (status.st_mode & (S_IWGRP | S_IWOTH)) == 0;
}

// An empty file in the cache stands for "no server has it". Nothing if there is no entry.
std::optional<off_t> cached_size(const std::string& build_id) {
  struct stat status {};
  if (stat(cache_path(build_id).c_str(), &status) != 0) return std::nullopt;
  return status.st_size;
}

// The library returns ENOENT for nearly every HTTP error and for a failed TLS handshake. Only its
// log tells them apart: "server response ..." is followed by "url N" and curl's words. This gives
// the first such words that do not mean a missing file, and nothing should the log's form change.
std::string complaint_in(std::string_view log) {
  bool after_response = false;
  for (std::string_view line : split(log, '\n')) {
    const bool is_response =
        line.starts_with("server response ") && !line.ends_with("file:// file");
    if (!std::exchange(after_response, is_response) || take_word(line) != "url") continue;
    take_word(line);
    if (line.find("error: 404") == std::string_view::npos) return std::string(trim(line));
  }
  return {};
}

void note_failure(int error, const std::string& complaint, const std::string& build_id,
                  Nanos took) {
  if (transfer.timed_out) error = ETIME;
  if (error == ENOENT && complaint.empty()) return;
  // The library remembers those errors as a missing file, and before 0.189 a cancelled query too.
  if (cached_size(build_id) == 0) unlink(cache_path(build_id).c_str());
  // A quick refusal costs nothing, and another server of the list may have the next file.
  if (error == ETIME || took > 2 * kSecond) resting_until = monotonic_now() + 600 * kSecond;
  if (error == ETIME) {
    warn("debuginfod timed out, so no debug files are downloaded for ten minutes",
         "check DEBUGINFOD_URLS, or raise DEBUGINFOD_TIMEOUT (in seconds)");
  } else if (std::exchange(reported_error, error) != error) {
    warn("cannot download debug files with debuginfod: " +
             (complaint.empty() ? errno_text(error) : complaint),
         "check DEBUGINFOD_URLS, or unset it\nDEBUGINFOD_VERBOSE=1 shows each server's answer");
  }
}

}  // namespace

std::optional<std::string> fetch_debug_file(const std::string& build_id, const std::string& label) {
  if (trim(environment(DEBUGINFOD_URLS_ENV_VAR)).empty()) return std::nullopt;
  if (geteuid() == 0 && !is_only_roots(cache_folder())) {
    warn("no debug files are downloaded, since another user can change " + cache_folder(),
         "set DEBUGINFOD_CACHE_PATH to a folder of root's own");
    return std::nullopt;
  }
  const std::lock_guard lock(fetching_mutex);
  if (monotonic_now() < resting_until) {
    return cached_size(build_id) > 0 ? std::optional(cache_path(build_id)) : std::nullopt;
  }
  static const Library library;
  if (library.fetch == nullptr) {
    warn("DEBUGINFOD_URLS is set, but " DEBUGINFOD_SONAME " cannot be loaded",
         "install libdebuginfod1");
    return std::nullopt;
  }
  // One client for the life of the program keeps its connections open.
  static const std::unique_ptr<debuginfod_client, decltype(&debuginfod_end)> client(library.begin(),
                                                                                    library.end);
  if (!client) return std::nullopt;
  const int seconds =
      parse_integer<int>(environment(DEBUGINFOD_TIMEOUT_ENV_VAR)).value_or(kDefaultTimeoutSeconds);
  const Nanos start = monotonic_now();
  transfer = {.label = label, .timeout = seconds * kSecond, .last_news = start};
  library.set_progress(client.get(), on_progress);
  // With this variable, the log goes to standard error.
  const bool verbose = std::getenv(DEBUGINFOD_VERBOSE_ENV_VAR) != nullptr;
  const Fd log(verbose ? -1 : memfd_create("dwell-debuginfod", MFD_CLOEXEC));
  if (library.set_log != nullptr)
    library.set_log(client.get(), verbose ? STDERR_FILENO : log.get());
  char* path = nullptr;
  const int result = library.fetch(
      client.get(), reinterpret_cast<const unsigned char*>(build_id.c_str()), 0, &path);
  show_progress("");
  if (log && library.set_log != nullptr) library.set_log(client.get(), -1);
  if (result < 0) {
    const std::string said = log ? read_file(path_of_descriptor(log)).value_or("") : "";
    note_failure(-result, complaint_in(said), build_id, monotonic_now() - start);
    return std::nullopt;
  }
  reported_error = 0;
  const Fd file(result);
  const std::unique_ptr<char, decltype(&std::free)> owner(path, std::free);
  return path;
}

}  // namespace dwell
