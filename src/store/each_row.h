// Goes through an answer that need not fit in memory.
#pragma once

#include <cstddef>
#include <string>

#include "store/recording.h"

namespace dwell {

// Calls `receive` with a Result and a row's index in it. It must not query the recording, which
// would end the stream.
template <class Receiver>
void for_each_row(const Recording& recording, const std::string& query, const Receiver& receive) {
  struct RowVisitor : ResultSink {
    explicit RowVisitor(const Receiver& given) : receiver(&given) {}
    void begin(const Result& /*columns*/) override {}
    void add(const Result& rows) override {
      for (std::size_t row = 0, count = rows.rows(); row < count; ++row) (*receiver)(rows, row);
    }
    void end() override {}

    const Receiver* receiver;
  } visitor(receive);
  recording.stream(query, visitor);
}

}  // namespace dwell
