// Traces for tests, written as text and matched by the real trackers.
#pragma once

#include <string>
#include <string_view>

#include "recordings/builder.h"

namespace dwell::test {

// A line, or a piece between bars, is "TIME VERB WORD... KEY=VALUE...". Times are nanoseconds, or
// carry a unit. Any line may have cpu=N; by default it is where its thread last ran, or else 0.
//
//   T thread TID [name=] [pid=] [state=running]   the thread is found; its pid is 1 by default
//   T run TID [prev=idle|other]                   it takes the CPU from whoever has it, who is
//                                                 then runnable; TID may be `idle` or `other`
//   T block TID [state=sleeping] [next=idle]      it leaves the CPU; state=dead ends it
//   T wake TID [by=TID] [kind=thread] [to=CPU] [throttled=1]
//   T migrate TID to=CPU         T affinity TID MASK
//   T enter TID NAME [ARG...] [clipped=1]         T exit TID RESULT
//   T irq NAME dur=D [kind=soft]                  these two give the time of their end
//   T request DEVICE OP BYTES dur=D [queue=D] [by=TID]
//   T blind DEVICE REASON                         a device whose requests cannot be observed
//   T hit SUBSYSTEM:EVENT JSON [by=TID]           T gap
//   T share PID ADDRESS inode=N                   a page of shared memory
//   T sample TID WEIGHT STACK                     a CPU sample
//   T lose COUNT                                  a row of `losses`
//   T end                                         required
//
// stack=a;b;c on `block` gives that wait a row in `waits`, on `wake` gives it the waker's stack,
// and on `exit` gives the call a stack. Threads' totals are those of their spans.
RecordingBuilder traced(std::string_view text);

// The rows of a query on that trace: "1 a | 2 NULL".
std::string answer(std::string_view trace, const std::string& query);

}  // namespace dwell::test
