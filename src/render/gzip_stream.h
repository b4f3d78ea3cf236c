// Compresses as it goes.
#pragma once

#include <memory>
#include <string_view>

#include "render/exporting.h"

struct z_stream_s;

namespace dwell {

class GzipStream {
 public:
  explicit GzipStream(WriteBytes output);
  GzipStream(const GzipStream&) = delete;
  GzipStream& operator=(const GzipStream&) = delete;
  ~GzipStream();

  void write(std::string_view bytes);
  void finish();

 private:
  void compress(std::string_view bytes, int flush);

  WriteBytes output_;
  std::unique_ptr<z_stream_s> stream_;
};

}  // namespace dwell
