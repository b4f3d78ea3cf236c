// Cuts the data of one file into records, and takes them out of compressed ones.
#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "perf_abi/cursor.h"
#include "read/import.h"
#include "read/input.h"

struct ZSTD_DCtx_s;

namespace dwell::perf {

inline constexpr std::string_view kRecordAgain = "copy the file again, or record it again";

struct StreamRecord {
  RecordHeader header;
  Bytes bytes;    // With the header.
  Bytes payload;  // The tracing data that follows its record.
  // The bytes last as long as the file is open. Else, until the next record is asked for.
  bool lasting = false;
  bool unpacked = false;  // It comes out of a compressed one.
};

class RecordStream {
 public:
  // `bytes` begin at `offset` in their file. `name` is for one file among several, or empty.
  RecordStream(Bytes bytes, std::uint64_t offset, std::string name, bool swapped,
               Problems& problems);
  RecordStream(Input& input, bool swapped, Problems& problems);

  // A compressed record comes too, before those in it.
  std::optional<StreamRecord> next();

  // Of the last record, or of the compressed one that it ends in.
  std::uint64_t offset() const { return record_offset_; }
  std::string place(std::uint64_t offset) const;
  // How many of the bytes that it was given are still to be read.
  std::size_t remaining() const { return window_.size(); }

 private:
  struct FreeDecompressor {
    void operator()(ZSTD_DCtx_s* decompressor) const;
  };

  std::optional<StreamRecord> next_in_file();
  std::optional<StreamRecord> next_unpacked();
  void start_unpacking(const StreamRecord& record);
  bool unpack_more();
  // Whether the window now has that many bytes.
  bool fill(std::uint64_t size);
  Bytes consume(std::size_t size);
  void discard(std::uint64_t size);
  bool skip_text();
  void complain(std::string_view what, std::string_view remedy);

  Input* input_ = nullptr;
  Bytes window_;
  std::uint64_t offset_;  // Of the window.
  std::uint64_t record_offset_ = 0;
  std::string name_;
  bool swapped_;
  Problems& problems_;

  // All the compressed records of a file are one zstd stream, cut anywhere.
  std::unique_ptr<ZSTD_DCtx_s, FreeDecompressor> decompressor_;
  Bytes packed_;
  bool draining_ = false;  // The decompressor may have more, even without further input.
  bool unpacking_failed_ = false;
  std::vector<std::byte> buffer_;
  Bytes unpacked_;  // What is left in the buffer.
};

}  // namespace dwell::perf
