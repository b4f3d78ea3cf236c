#include "read/input.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <poll.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <deque>

#include "base/error.h"
#include "base/temporary.h"
#include "read/byte_stream.h"

namespace dwell {
namespace {

// A pprof file is gzip by itself, and people compress it again. An archive can hold itself.
constexpr std::size_t kMostDecoders = 4;
// What rest() holds in memory. More goes to a temporary file.
constexpr std::size_t kMostHeld = std::size_t{64} << 20;
// Traces shrink tens of times, and gzip never more than 1032. A few kilobytes of zstd, or of gzip
// within gzip, can stand for more than a disk holds.
constexpr std::uint64_t kMostExpansion = 2000;
constexpr std::uint64_t kAlwaysUnpacked = std::uint64_t{128} << 20;

Error unreadable(const std::string& name, int error) {
  return Error("cannot read " + name + ": " + errno_text(error),
               error == EACCES ? "sudo chown -R $USER " + name : "check the path");
}

class FileSource final : public ByteSource {
 public:
  FileSource(int fd, const std::string& name, std::uint64_t& count)
      : fd_(fd), name_(name), count_(count) {}

  std::size_t read(char* out, std::size_t room) override {
    for (;;) {
      if (const ssize_t size = ::read(fd_, out, room); size >= 0) {
        count_ += size;
        return size;
      }
      if (errno != EINTR && errno != EAGAIN) throw unreadable(name_, errno);
      // Whoever made the pipe may have made it non-blocking.
      pollfd readable{.fd = fd_, .events = POLLIN};
      poll(&readable, 1, -1);
    }
  }

 private:
  int fd_;
  const std::string& name_;
  std::uint64_t& count_;
};

class BoundedSource final : public ByteSource {
 public:
  BoundedSource(std::unique_ptr<ByteSource> decoder, const std::string& name,
                const std::uint64_t& packed)
      : decoder_(std::move(decoder)), name_(name), packed_(packed) {}

  std::size_t read(char* out, std::size_t room) override {
    const std::size_t size = decoder_->read(out, room);
    unpacked_ += size;
    limit_expansion(name_, packed_, unpacked_, "unpack it first");
    return size;
  }

 private:
  std::unique_ptr<ByteSource> decoder_;
  const std::string& name_;
  const std::uint64_t& packed_;
  std::uint64_t unpacked_ = 0;
};

}  // namespace

void limit_expansion(const std::string& name, std::uint64_t packed, std::uint64_t unpacked,
                     std::string_view way_round) {
  if (unpacked <= kAlwaysUnpacked || unpacked / kMostExpansion <= packed) return;
  throw Error(fmt::format("refusing to read {}: it unpacks to over {} times its size", name,
                          kMostExpansion),
              fmt::format("if you trust it, {}", way_round));
}

struct Input::Impl {
  ~Impl() {
    if (mapping != nullptr) munmap(mapping, mapping_size);
  }

  ByteStream& stream() { return streams.back(); }

  void add_decoders() {
    while (streams.size() <= kMostDecoders) {
      std::unique_ptr<ByteSource> decoder = decoder_for(stream(), whole->damage);
      if (!decoder) break;
      streams.emplace_back(
          std::make_unique<BoundedSource>(std::move(decoder), name, whole->bytes_read));
    }
  }

  // Empty if the file system cannot map it.
  std::string_view map(int fd, std::size_t bytes) {
    void* start = mmap(nullptr, bytes, PROT_READ, MAP_PRIVATE, fd, 0);
    if (start == MAP_FAILED) return {};
    mapping = start;
    mapping_size = bytes;
    return {static_cast<const char*>(start), bytes};
  }

  std::string_view spill() {
    const Fd copy = temporary_file();
    std::size_t bytes = 0;
    for (std::string_view part; !(part = stream().peek(1)).empty(); bytes += part.size()) {
      if (!write_all(copy.get(), part)) throw temporary_failure(errno);
      stream().skip(part.size());
    }
    const std::string_view all = map(copy.get(), bytes);
    if (all.empty()) throw temporary_failure(errno);
    return all;
  }

  std::string_view take_rest() {
    if (streams.size() == 1 && !file) return stream().peek(0);
    if (streams.size() == 1 && size && position < *size) {
      const std::string_view all = map(file.get(), offset + *size);
      if (!all.empty()) return all.substr(offset + position);
    }
    const std::string_view head = stream().peek(kMostHeld);
    return head.size() < kMostHeld ? head : spill();
  }

  Impl* whole = this;  // The input that this is a part of.
  std::string name;
  Fd file;
  bool folder = false;
  std::uint64_t offset = 0;           // Standard input may start within its file.
  std::optional<std::uint64_t> size;  // From there on. Unset for a pipe.
  std::uint64_t bytes_read = 0;       // Before any decoder.
  std::uint64_t position = 0;
  std::optional<std::string> damage;
  std::deque<ByteStream> streams;  // Each draws on the one before it.

  std::optional<std::size_t> rest_size;
  void* mapping = nullptr;
  std::size_t mapping_size = 0;
};

Input Input::open(const std::string& path) {
  auto impl = std::make_unique<Impl>();
  const bool standard = path == "-";
  impl->name = standard ? "standard input" : path;
  impl->file = standard ? Fd(fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, 0)) : open_for_reading(path);
  const int fd = impl->file.get();
  struct stat status {};
  if (!impl->file || fstat(fd, &status) != 0) throw unreadable(impl->name, errno);
  if (isatty(fd) != 0) {
    throw Error("cannot read " + impl->name + ": it is a terminal",
                "name a file, or pipe one in: perf script | dwell report -");
  }
  if (S_ISDIR(status.st_mode)) {
    impl->folder = true;
    impl->streams.emplace_back(std::string_view());
    return Input(std::move(impl));
  }
  // The files of tracefs and procfs claim to be empty.
  if (S_ISREG(status.st_mode) && status.st_size > 0) {
    impl->offset = std::clamp<off_t>(lseek(fd, 0, SEEK_CUR), 0, status.st_size);
    impl->size = status.st_size - impl->offset;
  }
  impl->streams.emplace_back(std::make_unique<FileSource>(fd, impl->name, impl->bytes_read));
  impl->add_decoders();
  return Input(std::move(impl));
}

Input Input::of_bytes(std::string_view bytes, std::string name) {
  auto impl = std::make_unique<Impl>();
  impl->name = std::move(name);
  impl->size = impl->bytes_read = bytes.size();
  impl->streams.emplace_back(bytes);
  impl->add_decoders();
  return Input(std::move(impl));
}

Input Input::within(Input& outer, std::unique_ptr<ByteSource> source) {
  auto impl = std::make_unique<Impl>();
  impl->whole = outer.impl_->whole;
  impl->name = outer.name();
  impl->streams.emplace_back(std::move(source));
  impl->add_decoders();
  return Input(std::move(impl));
}

Input::Input(std::unique_ptr<Impl> impl) : impl_(std::move(impl)) {}
Input::Input(Input&& other) noexcept = default;
Input::~Input() = default;

const std::string& Input::name() const { return impl_->name; }
bool Input::is_folder() const { return impl_->folder; }
std::uint64_t Input::position() const { return impl_->position; }
const std::optional<std::string>& Input::damage() const { return impl_->whole->damage; }

std::uint64_t Input::stored_size() const {
  return std::max(impl_->whole->size.value_or(0), impl_->whole->bytes_read);
}

std::string_view Input::peek(std::size_t size) { return impl_->stream().peek(size); }

void Input::skip(std::size_t size) {
  ByteStream& stream = impl_->stream();
  DWELL_CHECK(size <= stream.buffered());
  stream.skip(size);
  impl_->position += size;
}

// It consumes nothing: a last stream over the same bytes serves later calls of peek().
std::string_view Input::rest() {
  if (!impl_->rest_size) {
    const std::string_view bytes = impl_->take_rest();
    impl_->streams.emplace_back(bytes);
    impl_->rest_size = bytes.size();
  }
  return peek(0);
}

void Input::release_pages() {
  if (impl_->mapping != nullptr) madvise(impl_->mapping, impl_->mapping_size, MADV_DONTNEED);
}

std::optional<double> Input::progress() const {
  const auto share = [](std::uint64_t done, std::uint64_t all) {
    return done >= all ? 1 : static_cast<double>(done) / static_cast<double>(all);
  };
  if (const auto all = impl_->rest_size) return share(*all - impl_->stream().buffered(), *all);
  const Impl& whole = *impl_->whole;
  if (!whole.size) return std::nullopt;
  return share(whole.bytes_read - whole.streams.front().buffered(), *whole.size);
}

}  // namespace dwell
