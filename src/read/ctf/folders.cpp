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

// It is in packets, whose magic number has either byte order, or plain text.
bool is_metadata(const fs::path& path) {
  std::array<char, 256> bytes{};
  const Fd file = open_regular_file(path);
  const ssize_t size = file ? read(file.get(), bytes.data(), bytes.size()) : 0;
  const std::string_view head(bytes.data(), std::max<ssize_t>(size, 0));
  return head.starts_with("\x57\x1d\xd1\x75") || head.starts_with("\x75\xd1\x1d\x57") ||
         head.starts_with("\x1e{") || head.find("/* CTF") != head.npos ||
         head.starts_with("typealias");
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
  if (!is_metadata(folder / "metadata")) {
    for (const fs::directory_entry& entry : entries) {
      if (entry.is_directory(error)) search(entry.path(), depth + 1, visited, found);
    }
    return;
  }
  TraceFolder& trace = found.emplace_back(TraceFolder{fs::absolute(folder, error)});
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
