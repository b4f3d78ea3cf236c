#include "read/perf_data_writer.h"

#include <fmt/core.h>

#include <utility>

#include "read/encodings.h"
#include "read/perf_data/record_types.h"

namespace dwell::test {
namespace {

constexpr std::uint64_t kUsualFields = PERF_SAMPLE_IDENTIFIER | PERF_SAMPLE_IP | PERF_SAMPLE_TID |
                                       PERF_SAMPLE_TIME | PERF_SAMPLE_CPU | PERF_SAMPLE_PERIOD |
                                       PERF_SAMPLE_CALLCHAIN;
constexpr std::uint64_t kMagic = 0x32454c4946524550;  // PERFILE2, in little-endian.
constexpr unsigned kTracingFeature = 1;

std::string padded(std::string bytes) {
  bytes.resize((bytes.size() + 7) / 8 * 8);
  return bytes;
}

std::string terminated(std::string_view text) { return std::string(text) + '\0'; }

}  // namespace

std::string PerfDataWriter::numbers(std::size_t width,
                                    std::initializer_list<std::uint64_t> values) const {
  std::string bytes;
  for (const std::uint64_t value : values) {
    for (std::size_t i = 0; i < width; ++i) {
      bytes += static_cast<char>(value >> 8 * (big_endian_ ? width - 1 - i : i));
    }
  }
  return bytes;
}

std::string PerfDataWriter::record(std::uint32_t type, std::uint16_t misc,
                                   const std::string& body) const {
  return numbers(4, {type}) + numbers(2, {misc, 8 + body.size()}) + body;
}

std::string PerfDataWriter::text(std::string_view text) const {
  const std::string bytes = padded(terminated(text));
  return numbers(4, {bytes.size()}) + bytes;
}

void PerfDataWriter::sample(const Reading& reading) {
  const std::uint64_t fields = events_.at(reading.event).fields;
  std::string body = numbers(8, {reading.event + 1, reading.chain.empty() ? 0 : reading.chain[0]}) +
                     numbers(4, {reading.tid, reading.tid}) +
                     numbers(8, {reading.ts, 0, reading.period});
  if ((fields & PERF_SAMPLE_READ) != 0) {
    body += numbers(8, {reading.counters.size()});
    for (std::size_t i = 0; i < reading.counters.size(); ++i) {
      body += numbers(8, {reading.counters[i], i + 1});
    }
  }
  body += numbers(8, {reading.chain.size() + 1, PERF_CONTEXT_USER});
  for (const std::uint64_t address : reading.chain) body += numbers(8, {address});
  if ((fields & PERF_SAMPLE_RAW) != 0) {
    const std::string raw = padded("size" + reading.raw).substr(4);
    body += numbers(4, {raw.size()}) + raw;
  }
  records_ += record(PERF_RECORD_SAMPLE, PERF_RECORD_MISC_USER, body);
}

void PerfDataWriter::side_band(std::uint32_t type, std::uint16_t misc, const std::string& body,
                               std::uint32_t tid, std::uint64_t ts) {
  records_ += record(type, misc, padded(body) + numbers(4, {tid, tid}) + numbers(8, {ts, 0, 1}));
}

void PerfDataWriter::name(std::uint32_t tid, std::string_view name) {
  side_band(PERF_RECORD_COMM, 0, numbers(4, {tid, tid}) + terminated(name), tid, 0);
}

void PerfDataWriter::map(std::uint32_t tid, std::uint64_t start, std::uint64_t size,
                         std::string_view path) {
  side_band(PERF_RECORD_MMAP, PERF_RECORD_MISC_USER,
            numbers(4, {tid, tid}) + numbers(8, {start, size, 0}) + terminated(path), tid, 0);
}

void PerfDataWriter::compress(std::uint32_t type) {
  const std::size_t cut = records_.size() / 2 | 1;
  const std::string whole = std::exchange(records_, {});
  for (const std::string& part : {whole.substr(0, cut), whole.substr(cut)}) {
    const std::string packed = compressed("zstd", part);
    const bool sized = type == perf::kCompressed2Record;
    records_ += record(type, 0, sized ? padded(numbers(8, {packed.size()}) + packed) : packed);
  }
}

// In the first version, of 64 bytes.
std::string PerfDataWriter::attr(const Event& event) const {
  // sample_id_all is the third bit field of the third byte, from whichever end the compiler starts.
  std::string flags(8, '\0');
  flags[2] = big_endian_ ? 0x20 : 0x04;
  const std::uint64_t read_format = PERF_FORMAT_GROUP | PERF_FORMAT_ID;
  return numbers(4, {event.type, PERF_ATTR_SIZE_VER0}) +
         numbers(8, {event.config, 1, kUsualFields | event.fields, read_format}) + flags +
         numbers(8, {0, 0});
}

std::string PerfDataWriter::tracing_data() const {
  std::string systems;
  std::uint64_t count = 0;
  for (const Event& event : events_) {
    if (event.type != PERF_TYPE_TRACEPOINT) continue;
    const std::size_t colon = event.name.find(':');
    const std::string format = fmt::format(
        "name: {}\nID: {}\nformat:\n"
        "\tfield:unsigned short common_type;\toffset:0;\tsize:2;\tsigned:0;\n"
        "\tfield:unsigned char common_flags;\toffset:2;\tsize:1;\tsigned:0;\n"
        "\tfield:unsigned char common_preempt_count;\toffset:3;\tsize:1;\tsigned:0;\n"
        "\tfield:int common_pid;\toffset:4;\tsize:4;\tsigned:1;\n\n{}\nprint fmt: \"\"\n",
        event.name.substr(colon + 1), event.config, event.format);
    systems += terminated(event.name.substr(0, colon)) + numbers(4, {1}) +
               numbers(8, {format.size()}) + format;
    ++count;
  }
  return padded(terminated("\x17\x08\x44tracing0.6") + numbers(1, {big_endian_ ? 1U : 0U, 8}) +
                numbers(4, {4096}) + terminated("header_page") + numbers(8, {0}) +
                terminated("header_event") + numbers(8, {0}) + numbers(4, {0, count}) + systems +
                numbers(4, {0, 0}) + numbers(8, {0}));
}

std::vector<std::pair<unsigned, std::string>> PerfDataWriter::features() const {
  std::string names = numbers(4, {events_.size(), PERF_ATTR_SIZE_VER0});
  for (std::size_t i = 0; i < events_.size(); ++i) {
    names += attr(events_[i]) + numbers(4, {1}) + text(events_[i].name) + numbers(8, {i + 1});
  }
  return {{kTracingFeature, tracing_data()},
          {3, text("host")},
          {4, text("6.1.0")},
          {6, text(big_endian_ ? "s390x" : "x86_64")},
          {12, names}};
}

std::string PerfDataWriter::file() const {
  constexpr std::uint64_t kHeaderSize = 104;
  constexpr std::uint64_t kEntrySize = PERF_ATTR_SIZE_VER0 + 16;
  std::string ids;
  std::string entries;
  for (std::size_t i = 0; i < events_.size(); ++i) {
    entries += attr(events_[i]) + numbers(8, {kHeaderSize + ids.size(), 8});
    ids += numbers(8, {i + 1});
  }
  const std::uint64_t data = kHeaderSize + ids.size() + entries.size();
  const auto all = features();
  std::uint64_t bits = 0;
  std::string table;
  std::string sections;
  for (const auto& [feature, bytes] : all) {
    bits |= std::uint64_t{1} << feature;
    table += numbers(8, {data + records_.size() + 16 * all.size() + sections.size(), bytes.size()});
    sections += bytes;
  }
  return numbers(8, {kMagic, kHeaderSize, kEntrySize, kHeaderSize + ids.size(), entries.size(),
                     data, records_.size(), 0, 0, bits, 0, 0, 0}) +
         ids + entries + records_ + table + sections;
}

std::string PerfDataWriter::pipe() const {
  std::string bytes = numbers(8, {kMagic, 16});
  for (std::size_t i = 0; i < events_.size(); ++i) {
    bytes += record(perf::kAttrRecord, 0, attr(events_[i]) + numbers(8, {i + 1}));
  }
  for (const auto& [feature, body] : features()) {
    bytes += feature == kTracingFeature
                 ? record(perf::kTracingDataRecord, 0, numbers(4, {body.size(), 0})) + body
                 : record(perf::kFeatureRecord, 0, padded(numbers(8, {feature}) + body));
  }
  return bytes + records_;
}

}  // namespace dwell::test
