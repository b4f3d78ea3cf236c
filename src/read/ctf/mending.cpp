#include "read/ctf/mending.h"

#include <fcntl.h>
#include <fmt/core.h>

#include <cerrno>
#include <filesystem>

#include "base/error.h"
#include "base/fd.h"
#include "base/temporary.h"
#include "read/ctf/graph.h"
#include "read/ctf/salvage.h"
#include "read/input.h"

namespace dwell::ctf {
namespace {

namespace fs = std::filesystem;

// Tries one stream at a time, in a folder of its own.
class Trial {
 public:
  Trial(const fs::path& folder, const fs::path& metadata)
      : folder_(folder), file_(folder / "stream") {
    fs::create_directory(folder);
    fs::create_symlink(metadata, folder / "metadata");
  }

  bool accepts(const fs::path& stream) {
    fs::remove(file_);
    fs::create_symlink(stream, file_);
    return !refusal_of(folder_);
  }

  bool accepts(std::initializer_list<std::string_view> parts) {
    fs::remove(file_);
    const Fd file(open(file_.c_str(), O_WRONLY | O_CREAT | O_EXCL, 0600));
    for (const std::string_view part : parts) {
      if (!write_all(file.get(), part)) throw temporary_failure(errno);
    }
    return !refusal_of(folder_);
  }

  void keep_as(const fs::path& path) { fs::rename(file_, path); }

 private:
  fs::path folder_;
  fs::path file_;
};

}  // namespace

std::optional<std::string> refusal_of(const std::string& folder) {
  try {
    const Graph graph({&folder, 1});
    return std::nullopt;
  } catch (const Error& error) {
    return error.what();
  }
}

void mend(const TraceFolder& trace, const std::string& mended, WireWriter& out) {
  const fs::path from = trace.path, to = mended;
  fs::create_directory(to);
  fs::create_symlink(from / "metadata", to / "metadata");
  if (const std::optional<std::string> refusal = refusal_of(mended)) {
    throw Error(fmt::format("its metadata is damaged or too new ({})", *refusal));
  }
  Trial trial(mended + "-trial", from / "metadata");
  for (const std::string& name : trace.streams) {
    if (trial.accepts(from / name)) {
      trial.keep_as(to / name);
      continue;
    }
    Input input = Input::open(from / name);
    const StreamJudge judge = [&](auto parts) { return trial.accepts(parts); };
    if (const std::size_t size = salvage(input.rest(), judge); size > 0) {
      trial.keep_as(to / name);
      out.problem(kCutStreams, fmt::format("byte {} of {}", size, name), kCutRemedy);
    } else {
      out.problem("files that hold no packet of the trace", name,
                  "copy the trace again, by itself");
    }
    out.flush();
  }
}

}  // namespace dwell::ctf
