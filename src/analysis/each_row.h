// For answers that are too long to hold.
#pragma once

#include <cstddef>
#include <string>

#include "store/recording.h"

namespace dwell {

// Passes on each row as it is read.
template <class Receiver>
void for_each_row(const Recording& recording, const std::string& query, const Receiver& receive) {
  struct Reader : ResultSink {
    explicit Reader(const Receiver& given) : receiver(&given) {}
    void begin(const Result& /*columns*/) override {}
    void add(const Result& rows) override {
      for (std::size_t row = 0, count = rows.rows(); row < count; ++row) (*receiver)(rows, row);
    }
    void end() override {}

    const Receiver* receiver;
  } reader(receive);
  recording.stream(query, reader);
}

}  // namespace dwell
