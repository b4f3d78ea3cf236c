// Goes through an answer that need not fit in memory.
#pragma once

#include <cstddef>
#include <functional>
#include <string>

#include "store/recording.h"

namespace dwell {

// `visit` must not query the recording, which would end the stream.
inline void for_each_row(const Recording& recording, const std::string& select,
                         const std::function<void(const Result&, std::size_t)>& visit) {
  struct RowVisitor final : ResultSink {
    explicit RowVisitor(decltype(visit) given) : each(given) {}
    void begin(const Result& /*columns*/) override {}
    void add(const Result& rows) override {
      for (std::size_t row = 0; row < rows.rows(); ++row) each(rows, row);
    }
    void end() override {}
    decltype(visit) each;
  } visitor(visit);
  recording.stream(select, visitor);
}

}  // namespace dwell
