// SPDX-License-Identifier: MIT OR GPL-2.0-only
// How the BPF program samples short waits. Valid as C and as C++, so that tests can run it.
//
// A thread's waits of less than a period are laid end to end and cut into periods; one random point
// falls in each, and a wait weighs a period for every point in it. So its chance is proportional to
// its length, as with independent draws, but a thread's sum is off by less than a period instead of
// by several per cent.
#pragma once

#include "record/bpf/records.h"

#define DW_INLINE static inline __attribute__((always_inline))

// Where a thread stands on the line of its short waits, or of its short calls.
struct sampler {
  __u64 to_point;
  __u64 after_point;  // From the point to the end of its period.
};

// Defined by the file that includes this one.
static __u32 random_bits(void);

// Distances along that line count in fractions of the period, so they survive its widening.
DW_INLINE __u64 distance_of(__u64 duration, __u32 widening) {
  return duration << (DW_MAX_WIDENING - widening);
}

// `period` is as it was before any widening.
DW_INLINE void draw_next_point(struct sampler* sampler, __u64 period) {
  const __u64 offset = period * random_bits() >> (32 - DW_MAX_WIDENING);
  sampler->to_point += sampler->after_point + offset;
  sampler->after_point = distance_of(period, 0) - offset;
}

// Of a wait of less than the widened period. 0 if it gets no stack.
DW_INLINE __u64 weigh_short(struct sampler* sampler, __u64 duration, __u64 period, __u32 widening) {
  const __u64 distance = distance_of(duration, widening);
  __u64 weight = 0;
  // Less than a period holds two points at most.
  for (int point = 0; point < 2 && distance > sampler->to_point; ++point) {
    weight += period << widening;
    draw_next_point(sampler, period);
  }
  sampler->to_point -= distance;
  return weight;
}
