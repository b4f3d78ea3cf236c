// The field numbers of upload.proto.
#pragma once

#include <cstdint>

namespace dwell::upload::field {

// clang-format off
namespace top { enum : std::uint32_t { version = 1, labels, start, dur, origin, frames, stacks, series, losses, flights, source }; }
namespace label { enum : std::uint32_t { key = 1, value }; }
namespace frame { enum : std::uint32_t { name = 1, build_id, address }; }
namespace stack { enum : std::uint32_t { frames = 1 }; }
namespace series { enum : std::uint32_t { labels = 1, event, unit, observed, sums, long_waits }; }
namespace sum { enum : std::uint32_t { stack = 1, state, for_work, weight, longest, buckets, counts, weights }; }
namespace wait { enum : std::uint32_t { id = 1, ts, dur, ended, state, pid, tid, thread, syscall, stack,
                                        waker_kind, waker_tid, waker_thread, waker_stack, maybe_idle }; }
namespace loss { enum : std::uint32_t { cause = 1, count }; }
namespace flight { enum : std::uint32_t { wait_id = 1, recording }; }
// clang-format on

}  // namespace dwell::upload::field
