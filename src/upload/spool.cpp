#include "upload/spool.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <ctime>
#include <filesystem>

#include "base/fd.h"
#include "base/folder.h"
#include "base/messages.h"
#include "base/text.h"
#include "upload/codec.h"

namespace dwell::upload {
namespace {

// A file is TIME_PID_BOOT_OFFSET.KIND: when and by whom it was written, and its SteadyClock.
constexpr std::string_view kInterval = ".upload";
constexpr std::string_view kFlight = ".flight";
constexpr std::string_view kDraft = ".dwell-draft";
constexpr std::size_t kMostInMemory = 16;

Nanos boot_time() {
  timespec time{};
  clock_gettime(CLOCK_BOOTTIME, &time);
  return time.tv_sec * kSecond + time.tv_nsec;
}

const std::string& boot_id() {
  static const std::string id =
      read_file("/proc/sys/kernel/random/boot_id").value_or("").substr(0, 8);
  return id;
}

SteadyClock clock_in(std::string_view name) {
  const std::vector<std::string_view> parts = split(name.substr(0, name.rfind('.')), '_');
  const std::optional<Nanos> offset = parse_integer<Nanos>(parts.back());
  return parts.size() == 4 && offset ? SteadyClock{std::string(parts[2]), *offset} : SteadyClock{};
}

// What an agent that was killed while it wrote has left.
void remove_stale_drafts(const std::string& folder) {
  std::error_code error;
  const auto stale = std::filesystem::file_time_type::clock::now() - std::chrono::hours(1);
  for (const auto& entry : std::filesystem::directory_iterator(folder, error)) {
    const bool ours = entry.path().filename().native().find(kDraft) != std::string::npos;
    if (ours && entry.last_write_time(error) < stale) {
      std::filesystem::remove(entry, error);
    }
  }
}

}  // namespace

SteadyClock SteadyClock::current() { return {boot_id(), realtime_now() - boot_time()}; }

Nanos SteadyClock::now() const {
  return !boot.empty() && boot == boot_id() ? boot_time() + offset : realtime_now();
}

Spool::Spool(std::string folder, std::uint64_t most_bytes)
    : folder_(std::move(folder)), most_bytes_(most_bytes) {
  make_private_folder(folder_, "--spool");
  remove_stale_drafts(folder_);
}

std::vector<Spool::File> Spool::list() const {
  std::vector<File> files;
  std::error_code error;
  for (const auto& entry : std::filesystem::directory_iterator(folder_, error)) {
    const std::string name = entry.path().filename();
    if (!name.ends_with(kInterval) && !name.ends_with(kFlight)) continue;
    if (unremovable_.contains(name)) continue;
    // Another user's file or link would have root send whatever that user chose.
    struct stat status {};
    if (lstat(entry.path().c_str(), &status) == 0 && S_ISREG(status.st_mode) &&
        status.st_uid == geteuid()) {
      files.push_back({name, static_cast<std::uint64_t>(status.st_size)});
    }
  }
  for (const auto& [name, body] : in_memory_) files.push_back({name, body.size()});
  std::ranges::sort(files, {}, &File::name);
  return files;
}

std::optional<std::string> Spool::body_of(const std::string& name) const {
  if (const auto held = in_memory_.find(name); held != in_memory_.end()) return held->second;
  if (unremovable_.contains(name)) return std::nullopt;
  const Fd file(
      open((folder_ + "/" + name).c_str(), O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC));
  return file ? read_all(file.get()) : std::nullopt;
}

void Spool::erase(const std::string& name) {
  if (in_memory_.erase(name) > 0) return;
  if (unlink((folder_ + "/" + name).c_str()) != 0 && errno != ENOENT) unremovable_.insert(name);
}

// The losses that it was to report are handed on.
void Spool::count_dropped(const std::string& body, const std::string& cause) {
  ++dropped_;
  ++losses_[cause];
  try {
    for (const LossCount& loss : decode(body).upload.losses) losses_[loss.cause] += loss.count;
  } catch (const Refusal&) {
    // It is damaged, and counted as dropped.
  }
}

std::vector<std::string> Spool::choose_victims(std::uint64_t needed) {
  std::vector<File> files = list();
  for (const File& file : files) needed += file.size;
  std::stable_partition(files.begin(), files.end(),
                        [](const File& file) { return file.name.ends_with(kFlight); });
  std::vector<std::string> victims;
  for (const File& file : files) {
    if (needed <= most_bytes_) break;
    needed -= file.size;
    const std::optional<std::string> body = body_of(file.name);
    if (!body) continue;
    victims.push_back(file.name);
    count_dropped(*body, file.name.ends_with(kFlight)
                             ? "flight recordings dropped from a full spool"
                             : "intervals dropped from a full spool");
    warn("the spool is full, so the oldest uploads are dropped",
         "bring the server back, or raise --spool-mb");
  }
  return victims;
}

bool Spool::write(const std::string& name, const std::string& body) const {
  const std::string path = folder_ + "/" + name;
  const std::string draft = path + std::string(kDraft);
  const Fd file(open(draft.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, S_IRUSR | S_IWUSR));
  if (file && write_all(file.get(), body) && fsync(file.get()) == 0 &&
      rename(draft.c_str(), path.c_str()) == 0) {
    fsync(open_for_reading(folder_).get());
    return true;
  }
  warn(fmt::format("cannot write to the spool {}: {}", folder_, errno_text(errno)),
       "free space, or choose another with --spool; a few uploads wait in memory meanwhile");
  unlink(draft.c_str());
  return false;
}

void Spool::add(Upload upload, const SteadyClock& clock) {
  constexpr std::size_t kRoomForLosses = 256;
  std::string body = encode(upload);
  const bool is_flight = !upload.flights.empty();
  const std::lock_guard lock(mutex_);
  const std::uint64_t needed = body.size() + kRoomForLosses;
  if (is_flight && needed > most_bytes_ / 2) {
    return count_dropped(body, "flight recordings too large for the spool");
  }
  const std::vector<std::string> victims = choose_victims(needed);
  if (!losses_.empty()) {
    for (const auto& [cause, count] : std::exchange(losses_, {}))
      upload.losses.push_back({cause, count});
    body = encode(upload);
  }
  const std::string name = fmt::format("{:019}_{}_{}_{}{}", realtime_now(), getpid(), clock.boot,
                                       clock.offset, is_flight ? kFlight : kInterval);
  if (!write(name, body)) in_memory_.emplace(name, std::move(body));
  // Only now, so that a crash cannot lose them uncounted.
  for (const std::string& victim : victims) erase(victim);
  if (in_memory_.size() <= kMostInMemory) return;
  count_dropped(in_memory_.begin()->second, "uploads dropped since the spool could not be written");
  in_memory_.erase(in_memory_.begin());
}

std::optional<Spool::Entry> Spool::oldest() {
  const std::lock_guard lock(mutex_);
  for (bool listed = false;; queue_.pop_front()) {
    if (queue_.empty() && !std::exchange(listed, true)) {
      std::ranges::move(list(), std::back_inserter(queue_));
    }
    if (queue_.empty()) return std::nullopt;
    const std::string& name = queue_.front().name;
    if (std::optional<std::string> body = body_of(name)) {
      return Entry{name, std::move(*body), clock_in(name)};
    }
  }
}

void Spool::remove(const Entry& entry) {
  const std::lock_guard lock(mutex_);
  erase(entry.name);
}

void Spool::drop(const Entry& entry, const std::string& cause) {
  const std::lock_guard lock(mutex_);
  count_dropped(entry.body, cause);
  erase(entry.name);
}

std::string Spool::draft_path() const { return fmt::format("{}/{}{}", folder_, getpid(), kDraft); }

Spool::Figures Spool::figures() const {
  const std::lock_guard lock(mutex_);
  Figures figures{.dropped = dropped_};
  for (const File& file : list()) {
    ++figures.uploads;
    figures.bytes += file.size;
  }
  return figures;
}

}  // namespace dwell::upload
