#include "read/perf_data/record_stream.h"

#include <fmt/core.h>
#include <zstd.h>

#include <algorithm>
#include <cstring>
#include <new>

#include "read/perf_data/record_types.h"

namespace dwell::perf {
namespace {

// Several of the largest record, and few enough bytes to stay in the cache.
constexpr std::size_t kBufferSize = 256 << 10;
// With every tracepoint of a kernel it has some 3 MB.
constexpr std::uint64_t kLargestPayload = 64 << 20;

// 0 if it is no record's header.
std::uint64_t size_of(const RecordHeader& header) {
  const bool wide = header.type > kFirstSimpleperfRecord && header.type <= kLastSimpleperfRecord;
  const std::uint64_t size = (wide ? std::uint64_t{header.misc} << 16 : 0) | header.size;
  const bool plausible = header.type <= UINT16_MAX && size >= RecordHeader::kSize;
  return plausible && size <= kLargestPayload ? size : 0;
}

RecordHeader header_at(Bytes bytes, bool swapped) {
  SwappingCursor cursor(bytes, swapped);
  return RecordHeader::read(cursor);
}

}  // namespace

void RecordStream::FreeDecompressor::operator()(ZSTD_DCtx* decompressor) const {
  ZSTD_freeDCtx(decompressor);
}

RecordStream::RecordStream(Bytes bytes, std::uint64_t offset, std::string name, bool swapped,
                           Problems& problems)
    : window_(bytes),
      offset_(offset),
      name_(std::move(name)),
      swapped_(swapped),
      problems_(problems) {}

RecordStream::RecordStream(Input& input, bool swapped, Problems& problems)
    : input_(&input), offset_(input.position()), swapped_(swapped), problems_(problems) {}

std::string RecordStream::place(std::uint64_t offset) const {
  return fmt::format("byte {}{}{}", offset, name_.empty() ? "" : " of ", name_);
}

void RecordStream::complain(std::string_view what, std::string_view remedy) {
  problems_.count(
      what, [&] { return place(record_offset_); }, remedy);
}

bool RecordStream::fill(std::uint64_t size) {
  if (window_.size() < size && input_ != nullptr) {
    input_->skip(offset_ - input_->position());
    window_ = as_bytes(input_->peek(size));
  }
  return window_.size() >= size;
}

Bytes RecordStream::consume(std::size_t size) {
  const Bytes bytes = window_.first(size);
  window_ = window_.subspan(size);
  offset_ += size;
  return bytes;
}

void RecordStream::discard(std::uint64_t size) {
  while (size > 0 && fill(1)) size -= consume(std::min<std::uint64_t>(size, window_.size())).size();
}

// `perf record -o - 2>&1` mixes its messages with the records.
bool RecordStream::skip_text() {
  constexpr std::size_t kLongestLine = 4096;
  fill(kLongestLine);
  const std::string_view text = as_text(window_).substr(0, kLongestLine);
  const auto* end = std::find_if(text.begin(), text.end(), [](unsigned char letter) {
    return letter < ' ' && letter != '\t' && letter != '\r';
  });
  if (end == text.end() || *end != '\n') return false;
  complain("lines of text among the records", "keep perf's standard error out of the pipe");
  consume(end + 1 - text.begin());
  return true;
}

std::optional<StreamRecord> RecordStream::next_in_file() {
  StreamRecord record{.lasting = input_ == nullptr};
  std::uint64_t size = 0;
  do {
    record_offset_ = offset_;
    if (!fill(1)) return std::nullopt;
    const bool whole = fill(RecordHeader::kSize);
    record.header = header_at(window_, swapped_);
    size = whole ? size_of(record.header) : 0;
  } while (size == 0 && skip_text());
  if (size == 0 && fill(RecordHeader::kSize)) {
    complain("damaged records, after which nothing could be read", kRecordAgain);
    return std::nullopt;
  }

  // Two types are followed by data that their size leaves out. simpleperf keeps it inside.
  std::uint64_t extra = 0;
  if (size > 0 && fill(size)) {
    SwappingCursor body(window_.first(size).subspan(RecordHeader::kSize), swapped_);
    if (record.header.type == kTracingDataRecord && size <= 16) extra = body.u32();
    if (record.header.type == kAuxTraceRecord) {
      const std::uint64_t trace_size = body.u64();
      consume(size);
      discard(trace_size);
      return record;
    }
  }
  if (size == 0 || extra > kLargestPayload || !fill(size + extra)) {
    complain("records cut short by the end of the file", kRecordAgain);
    return std::nullopt;
  }
  record.bytes = consume(size);
  record.payload = consume(extra);
  return record;
}

void RecordStream::start_unpacking(const StreamRecord& record) {
  if (unpacking_failed_) return complain("compressed records that are damaged", kRecordAgain);
  if (!decompressor_) {
    decompressor_.reset(ZSTD_createDCtx());
    if (!decompressor_) throw std::bad_alloc();
    buffer_.resize(kBufferSize);
  }
  SwappingCursor body(record.bytes.subspan(RecordHeader::kSize), swapped_);
  // The second type is padded, and so gives its size.
  packed_ = body.take(record.header.type == kCompressed2Record ? body.u64() : body.remaining());
}

bool RecordStream::unpack_more() {
  if (packed_.empty() && !draining_) return false;
  if (!unpacked_.empty()) std::memmove(buffer_.data(), unpacked_.data(), unpacked_.size());
  ZSTD_inBuffer in{packed_.data(), packed_.size(), 0};
  ZSTD_outBuffer out{buffer_.data(), buffer_.size(), unpacked_.size()};
  unpacking_failed_ = ZSTD_isError(ZSTD_decompressStream(decompressor_.get(), &out, &in)) != 0;
  packed_ = packed_.subspan(in.pos);
  unpacked_ = Bytes(buffer_).first(out.pos);
  draining_ = out.pos == out.size;
  return true;
}

std::optional<StreamRecord> RecordStream::next_unpacked() {
  do {
    const RecordHeader header = header_at(unpacked_, swapped_);
    const std::uint64_t size = size_of(header);
    const bool senseless = size == 0 || size > kBufferSize / 2;
    if (unpacking_failed_ || (senseless && unpacked_.size() >= RecordHeader::kSize)) {
      complain("compressed records that are damaged", kRecordAgain);
      unpacking_failed_ = true;
      packed_ = unpacked_ = {};
      draining_ = false;
      decompressor_.reset();
    } else if (!senseless && unpacked_.size() >= size) {
      const StreamRecord record{.header = header, .bytes = unpacked_.first(size), .unpacked = true};
      unpacked_ = unpacked_.subspan(size);
      return record;
    }
  } while (unpack_more());
  return std::nullopt;
}

std::optional<StreamRecord> RecordStream::next() {
  if (decompressor_) {
    if (std::optional<StreamRecord> record = next_unpacked()) return record;
  }
  const std::optional<StreamRecord> record = next_in_file();
  if (!record) {
    if (!unpacked_.empty()) complain("records cut short by the end of the file", kRecordAgain);
  } else if (record->header.type == kCompressedRecord ||
             record->header.type == kCompressed2Record) {
    start_unpacking(*record);
  }
  return record;
}

}  // namespace dwell::perf
