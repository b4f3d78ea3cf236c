#include "analysis/timeline/course.h"

#include <map>
#include <tuple>

#include "analysis/why/critical_path.h"

namespace dwell::timeline {
namespace {

using why::Segment;

auto likeness_of(const Segment& segment) {
  return std::tuple(segment.window.thread, segment.state, segment.cause);
}

void append(std::vector<Segment>& segments, const Segment& next) {
  if (!segments.empty() && likeness_of(segments.back()) == likeness_of(next) &&
      segments.back().window.to == next.window.from) {
    segments.back().window.to = next.window.to;
  } else {
    segments.push_back(next);
  }
}

// A segment of a slice or more stays as it is, so that long stalls keep their edges.
std::vector<Segment> coarsened(const std::vector<Segment>& segments, Nanos slice) {
  std::vector<Segment> kept;
  for (auto first = segments.begin(); first != segments.end();) {
    const auto length = [](const Segment& one) { return one.window.to - one.window.from; };
    std::map<decltype(likeness_of(*first)), Nanos> times;
    Segment heaviest = *first;
    auto next = first;
    do {
      const Nanos time = times[likeness_of(*next)] += length(*next);
      if (time > times[likeness_of(heaviest)]) heaviest = *next;
    } while (++next != segments.end() && next->window.from - first->window.from < slice &&
             length(*next) < slice);
    heaviest.window.from = first->window.from;
    heaviest.window.to = next[-1].window.to;
    append(kept, heaviest);
    first = next;
  }
  return kept;
}

}  // namespace

Course course_of(const Recording& recording, Profile& profile, const why::Window& window,
                 std::size_t most_segments) {
  Course course;
  std::vector<Segment> walked;
  const why::Timelines timelines(recording, profile, {&window, 1});
  course.group.path = why::find_critical_path(timelines, {&window, 1}, {}, &walked);
  course.stories = why::tell(profile, course.group);
  std::ranges::sort(walked, {}, [](const Segment& segment) { return segment.window.from; });
  for (const Segment& segment : walked) append(course.segments, segment);
  course.coarse = course.segments.size() > most_segments;
  if (course.coarse) {
    // A slice gives at most two: one that is cut short, and the long one that did so.
    const Nanos slice = (window.to - window.from) / static_cast<Nanos>(most_segments / 2) + 1;
    course.segments = coarsened(course.segments, slice);
  }
  return course;
}

}  // namespace dwell::timeline
