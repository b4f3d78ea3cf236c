#include <unistd.h>

#include <cerrno>
#include <map>
#include <unordered_set>

#include "base/messages.h"
#include "base/text.h"
#include "symbolize/symbolizer.h"

namespace dwell {
namespace {

constexpr std::size_t kBlock = std::size_t{64} << 10;  // Also the longest line.
constexpr std::size_t kRemembered = 256;

struct Code {
  std::uint64_t start = 0;
  std::uint64_t end = 0;
  std::string_view name;
};

std::optional<std::uint64_t> take_hex(std::string_view& line) {
  std::string_view word = take_word(line);
  if (word.starts_with("0x") || word.starts_with("0X")) word.remove_prefix(2);
  return parse_integer<std::uint64_t>(word, 16);
}

// "START SIZE NAME", where the name may have spaces.
std::optional<Code> parse_line(std::string_view line) {
  if (line.starts_with("\xef\xbb\xbf")) line.remove_prefix(3);
  const auto start = take_hex(line);
  const auto size = take_hex(line);
  if (!start || !size || *start + *size < *start || trim(line).empty()) return std::nullopt;
  return Code{*start, *start + *size, trim(line)};
}

}  // namespace

struct JitMap::Impl {
  Fd file;
  std::string name;
  std::uint64_t position = 0;
  std::string before_position;  // The last bytes read, which show whether the file was rewritten.
  std::string open_line;        // Read, but still without its newline.
  std::optional<Code> open_code;
  std::map<std::uint64_t, Code> code;  // By start; they never overlap.
  std::unordered_set<std::string> names;
  bool warned = false;

  std::string read(std::uint64_t offset, std::size_t size) const {
    std::string bytes(size, '\0');
    bytes.resize(std::max<ssize_t>(
        0, pread(file.get(), bytes.data(), bytes.size(), static_cast<off_t>(offset))));
    return bytes;
  }

  // A hole costs its maker nothing, and may be terabytes long.
  std::string read_on() {
    std::string bytes = read(position, kBlock);
    if (bytes.size() < kBlock || bytes.find_first_not_of('\0') != std::string::npos) return bytes;
    const off_t data = lseek(file.get(), static_cast<off_t>(position), SEEK_DATA);
    if (data < 0) return errno == ENXIO ? std::string() : bytes;
    position = data;
    return read(position, kBlock);
  }

  std::optional<Code> parse_and_keep(std::string_view line) {
    std::optional<Code> parsed = parse_line(line);
    if (parsed) parsed->name = *names.insert(valid_utf8(parsed->name)).first;
    return parsed;
  }

  // Makes `address` the start of a range, if it lies within one.
  void split_at(std::uint64_t address) {
    auto holder = code.lower_bound(address);
    if (holder == code.begin() || (--holder)->second.end <= address) return;
    code[address] = {address, holder->second.end, holder->second.name};
    holder->second.end = address;
  }

  void add_line(std::string_view line) {
    const std::optional<Code> added = parse_and_keep(line);
    if (!added && !trim(line).empty() && !std::exchange(warned, true)) {
      warn(name + " has lines that are not \"START SIZE NAME\", so some frames may lack names");
    }
    if (!added || added->start == added->end) return;
    split_at(added->start);
    split_at(added->end);
    code.erase(code.lower_bound(added->start), code.lower_bound(added->end));
    code[added->start] = *added;
  }

  void add_bytes(std::string_view bytes) {
    for (const std::string_view piece : split(bytes, '\n')) {
      if (piece.data() != bytes.data()) add_line(std::exchange(open_line, {}));
      if (open_line.size() < kBlock) open_line += piece;
    }
  }
};

JitMap::JitMap(Fd file, std::string name) : impl_(new Impl{std::move(file), std::move(name)}) {}
JitMap::~JitMap() = default;

bool JitMap::refresh() {
  Impl& map = *impl_;
  // Node appends to the file, but Java writes it anew each time that it is asked to.
  const std::size_t known = map.before_position.size();
  if (map.read(map.position - known, known) != map.before_position) {
    map.position = 0;
    map.before_position.clear();
    map.open_line.clear();
  }
  const std::uint64_t start = map.position;
  for (std::string bytes; !(bytes = map.read_on()).empty();) {
    map.position += bytes.size();
    map.before_position = bytes.substr(bytes.size() - std::min(bytes.size(), kRemembered));
    map.add_bytes(bytes);
  }
  // The last line may be half written or may just lack its newline. It serves until more comes.
  map.open_code = map.parse_and_keep(map.open_line);
  return map.position != start;
}

std::string_view JitMap::function_at(ProcessAddress address) const {
  const auto covers = [&](const Code& code) {
    return code.start <= raw(address) && raw(address) < code.end;
  };
  if (impl_->open_code && covers(*impl_->open_code)) return impl_->open_code->name;
  auto after = impl_->code.upper_bound(raw(address));
  if (after == impl_->code.begin() || !covers((--after)->second)) return {};
  return after->second.name;
}

}  // namespace dwell
