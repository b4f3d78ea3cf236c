#include "read/ctf/folders.h"

#include <unistd.h>

#include <algorithm>
#include <array>
#include <filesystem>

#include "base/fd.h"

namespace dwell::ctf {
namespace {

namespace fs = std::filesystem;

// HOST/SESSION/archives/CHUNK/ust/uid/1000/64-bit has eight.
constexpr int kDeepestFolder = 10;
// So that a folder named by mistake, such as a home, is refused soon.
constexpr std::size_t kMostFolders = 100'000;

// Of CTF; 0 if the file is no metadata. That is in packets, whose magic number has either byte
// order, or plain text.
int version_of(const fs::path& metadata) {
  constexpr std::size_t kPacketHeader = 37;
  std::array<char, 256> bytes{};
  const Fd file = open_regular_file(metadata);
  const ssize_t size = file ? read(file.get(), bytes.data(), bytes.size()) : 0;
  const std::string_view head(bytes.data(), std::max<ssize_t>(size, 0));
  if (head.starts_with("\x57\x1d\xd1\x75") || head.starts_with("\x75\xd1\x1d\x57")) {
    return head.find("\x1e{", kPacketHeader) != head.npos ? 2 : 1;
  }
  if (head.starts_with("\x1e{")) return 2;
  return head.find("/* CTF") != head.npos || head.starts_with("typealias") ? 1 : 0;
}

void search(const fs::path& folder, int depth, std::size_t& visited,
            std::vector<TraceFolder>& found) {
  if (depth > kDeepestFolder || ++visited > kMostFolders) return;
  std::error_code error;
  std::vector<fs::directory_entry> entries;
  for (fs::directory_iterator entry(folder, error), end; entry != end; entry.increment(error)) {
    entries.push_back(*entry);
  }
  std::sort(entries.begin(), entries.end());
  const int version = version_of(folder / "metadata");
  if (version == 0) {
    for (const fs::directory_entry& entry : entries) {
      if (entry.is_directory(error)) search(entry.path(), depth + 1, visited, found);
    }
    return;
  }
  TraceFolder& trace = found.emplace_back(TraceFolder{fs::absolute(folder, error), version});
  for (const fs::directory_entry& entry : entries) {
    const std::string name = entry.path().filename();
    if (name == "metadata" || name.starts_with('.') || !entry.is_regular_file(error)) continue;
    trace.streams.push_back(name);
    trace.bytes += entry.file_size(error);
  }
}

}  // namespace

std::vector<TraceFolder> find_traces(const std::string& folder) {
  std::vector<TraceFolder> found;
  std::size_t visited = 0;
  search(folder, 0, visited, found);
  return found;
}

}  // namespace dwell::ctf
