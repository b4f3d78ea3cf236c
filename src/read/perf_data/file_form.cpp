#include "read/perf_data/file_form.h"

#include <fmt/core.h>
#include <linux/perf_event.h>

#include <array>
#include <bit>
#include <bitset>

#include "base/error.h"

namespace dwell::perf {
namespace {

constexpr std::size_t kFeatureBits = 256;

struct FileSection {
  static constexpr std::size_t kSize = 16;

  std::uint64_t offset = 0;
  std::uint64_t size = 0;

  static FileSection read(SwappingCursor& cursor) { return {cursor.u64(), cursor.u64()}; }
  // As much of it as the file has.
  Bytes in(Bytes file) const {
    const Bytes rest = file.subspan(std::min<std::uint64_t>(offset, file.size()));
    return rest.first(std::min<std::uint64_t>(size, rest.size()));
  }
};

// They are an array of longs, and nothing says how long those were. Every perf writes the host's
// name, so that tells; on a little-endian machine it makes no difference.
std::bitset<kFeatureBits> read_feature_bits(SwappingCursor& cursor, bool swapped) {
  constexpr std::uint64_t kHostname = 1U << 3;
  const std::array<std::uint64_t, 4> words{cursor.u64(), cursor.u64(), cursor.u64(), cursor.u64()};
  const bool narrow = swapped && (words[0] & kHostname) == 0 && (words[0] >> 32 & kHostname) != 0;
  std::bitset<kFeatureBits> bits;
  for (std::size_t bit = 0; bit < kFeatureBits; ++bit) {
    bits[bit] = (std::rotl(words[bit / 64], narrow ? 32 : 0) >> (bit % 64) & 1) != 0;
  }
  return bits;
}

void read_events(Bytes file, Bytes entries, std::uint64_t entry_size, Description& description) {
  if (entry_size < PERF_ATTR_SIZE_VER0 + FileSection::kSize) return;
  // The lists of a sound file do not overlap. This keeps the work in proportion for any other.
  std::size_t id_bytes = 0;
  for (SwappingCursor cursor(entries, description.swapped());
       cursor.remaining() >= entry_size && id_bytes <= file.size();) {
    const Bytes attr = cursor.take(entry_size - FileSection::kSize);
    const Bytes ids = FileSection::read(cursor).in(file);
    id_bytes += ids.size();
    description.events().add(attr, ids);
  }
}

void read_features(Bytes file, std::uint64_t table, const std::bitset<kFeatureBits>& bits,
                   Description& description, Problems& problems) {
  SwappingCursor cursor(FileSection{table, UINT64_MAX}.in(file), description.swapped());
  for (std::size_t feature = 0; feature < kFeatureBits; ++feature) {
    if (!bits[feature]) continue;
    const FileSection section = FileSection::read(cursor);
    const Bytes bytes = section.in(file);
    const bool sound = description.add_feature(feature, bytes);
    if (sound && cursor.ok() && bytes.size() == section.size) continue;
    problems.count(
        "sections of the file's header that are cut short or damaged",
        [&] { return fmt::format("byte {}", cursor.ok() ? section.offset : file.size()); },
        "copy the file again: they hold the events' names and the binaries' build ids");
  }
}

}  // namespace

std::optional<Magic> Magic::of(std::string_view head) {
  const bool swapped = head.starts_with("2ELIFREP");
  if (!swapped && !head.starts_with("PERFILE2")) return std::nullopt;
  return Magic{swapped, SwappingCursor(as_bytes(head.substr(8)), swapped).u64() == kSize};
}

Bytes read_sections(Bytes file, const std::string& name, Description& description,
                    Problems& problems) {
  SwappingCursor cursor(file, description.swapped());
  cursor.take(8);
  const std::uint64_t header_size = cursor.u64();
  const std::uint64_t entry_size = cursor.u64();
  const FileSection entries = FileSection::read(cursor);
  const FileSection data = FileSection::read(cursor);
  FileSection::read(cursor);  // The events' names, before perf had a feature for them.
  std::bitset<kFeatureBits> bits;
  if (header_size > cursor.position()) bits = read_feature_bits(cursor, description.swapped());

  read_events(file, entries.in(file), entry_size, description);
  if (description.events().all().empty()) {
    throw Error(name + " is a perf.data file whose header is cut short or damaged",
                "copy the file again, or record it again");
  }

  // perf fills in the size as it ends.
  const Bytes records = FileSection{data.offset, data.size == 0 ? UINT64_MAX : data.size}.in(file);
  const auto end = [&] { return fmt::format("byte {}", file.size()); };
  if (data.size == 0) {
    // A recording that did end, and caught nothing, has the table of its features there.
    SwappingCursor first(records, description.swapped());
    if (RecordHeader::read(first).size == 0) return {};
    problems.count("recordings that perf did not finish, so build ids and formats are missing", end,
                   "end perf record with Ctrl-C, and let it finish writing");
  } else if (records.size() < data.size) {
    problems.count("files cut short, so later records, build ids and formats are missing", end,
                   "copy the file again");
  } else {
    read_features(file, data.offset + data.size, bits, description, problems);
  }
  return records;
}

}  // namespace dwell::perf
