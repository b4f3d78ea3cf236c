// The numbers of the fields of Perfetto's trace.proto that are written, by message.
#pragma once

#include <cstdint>

namespace dwell::perfetto {

inline constexpr std::uint32_t kPacket = 1;

namespace packet {
inline constexpr std::uint32_t kFtraceEvents = 1, kProcessTree = 2, kTimestamp = 8,
                               kSequenceId = 10, kTrackEvent = 11, kInternedData = 12,
                               kSequenceFlags = 13, kDefaults = 59, kTrackDescriptor = 60,
                               kPerfSample = 66, kStackSample = 135;
inline constexpr std::uint32_t kStateCleared = 1, kNeedsState = 2;  // Values of kSequenceFlags.
}  // namespace packet
namespace defaults {
inline constexpr std::uint32_t kPerfSample = 12, kStackSample = 100;
inline constexpr std::uint32_t kTimebase = 1, kTimebaseName = 10;    // In the first.
inline constexpr std::uint32_t kSource = 1, kPrimaryDescriptor = 2;  // In the second.
}  // namespace defaults
namespace counter {
inline constexpr std::uint32_t kName = 2, kUnit = 3, kUnitMultiplier = 5;
inline constexpr std::uint32_t kNanoseconds = 1, kBytes = 4, kCount = 9;  // Values of kUnit.
}  // namespace counter

namespace process_tree {
inline constexpr std::uint32_t kProcesses = 1, kThreads = 2;
inline constexpr std::uint32_t kPid = 1, kCmdline = 3;          // In the first.
inline constexpr std::uint32_t kTid = 1, kName = 2, kTgid = 3;  // In the second.
}  // namespace process_tree
namespace track {
inline constexpr std::uint32_t kUuid = 1, kName = 2, kThread = 4, kParentUuid = 5;
inline constexpr std::uint32_t kPid = 1, kTid = 2, kThreadName = 5;  // In kThread.
}  // namespace track
namespace track_event {
inline constexpr std::uint32_t kAnnotations = 4, kType = 9, kTrackUuid = 11, kName = 23,
                               kCallstackIid = 56;
inline constexpr std::uint32_t kSliceBegin = 1, kSliceEnd = 2;  // Values of kType.
}  // namespace track_event
namespace annotation {
inline constexpr std::uint32_t kString = 6, kName = 10;
}

namespace ftrace {
inline constexpr std::uint32_t kCpu = 1, kEvent = 2;  // In the bundle.
inline constexpr std::uint32_t kTimestamp = 1, kPid = 2, kSchedSwitch = 4, kCommonFlags = 5,
                               kSchedBlockedReason = 18, kSchedWaking = 20;
}  // namespace ftrace
namespace sched_switch {
inline constexpr std::uint32_t kPrevComm = 1, kPrevPid = 2, kPrevState = 4, kNextComm = 5,
                               kNextPid = 6;
}
namespace sched_waking {
inline constexpr std::uint32_t kComm = 1, kPid = 2, kTargetCpu = 5;
}
namespace blocked_reason {
inline constexpr std::uint32_t kPid = 1, kIoWait = 3;
}

namespace perf_sample {
inline constexpr std::uint32_t kPid = 2, kTid = 3, kCallstackIid = 4, kTimebaseCount = 6;
}
namespace stack_sample {
inline constexpr std::uint32_t kTaskContext = 1, kCallstackIid = 6, kPrimaryWeight = 11;
inline constexpr std::uint32_t kPid = 2, kTid = 3;  // In kTaskContext.
}  // namespace stack_sample
namespace interned {
inline constexpr std::uint32_t kFunctionNames = 5, kFrames = 6, kCallstacks = 7, kBuildIds = 16,
                               kMappingPaths = 17, kSourcePaths = 18, kMappings = 19;
inline constexpr std::uint32_t kIid = 1;  // In each of those.
inline constexpr std::uint32_t kString = 2, kFrameIds = 2;
}  // namespace interned
namespace frame {
inline constexpr std::uint32_t kFunctionNameId = 2, kMappingId = 3, kRelPc = 4, kSourcePathIid = 5,
                               kLineNumber = 6;
}
namespace mapping {
inline constexpr std::uint32_t kBuildId = 2, kEnd = 5, kPathStringIds = 7;
}

}  // namespace dwell::perfetto
