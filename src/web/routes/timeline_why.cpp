#include "analysis/places.h"
#include "analysis/timeline/course.h"
#include "base/json.h"
#include "web/routes/timeline.h"

namespace dwell {
namespace timeline {
namespace {

constexpr std::size_t kMostSegments = 4000;
constexpr std::size_t kMostStories = 8;
constexpr std::size_t kMostDetails = 3;

void write_link(JsonWriter& json, const Profile& profile, const why::Story::Link& link) {
  std::vector<ThreadId> threads;
  for (const auto& [thread, ns] : heaviest_first(link.threads)) threads.push_back(thread);
  if (!threads.empty()) {
    json.field("thread", raw(threads[0])).field("name", thread_names(profile, threads));
    json.field("several", link.several || threads.size() > 1);
  }
  json.field("after_others", link.after_others).field("lock", profile.text(link.lock));
  json.key("functions").begin_array();
  if (link.site.callee != NameId::none) json.value(profile.text(link.site.callee));
  for (const NameId function : link.site.functions) json.value(profile.text(function));
  json.end_array();
}

void write_story(JsonWriter& json, const Profile& profile, const why::Story& story) {
  json.begin_object().field("ns", story.amount.ns).field("cause", why::name_of(story.cause));
  json.field("reason", why::reason_of(story.cause)).key("links").begin_array();
  for (const why::Story::Link& link : story.links) {
    write_link(json.begin_object(), profile, link);
    json.end_object();
  }
  json.end_array().key("details").begin_array();
  for (std::size_t i = 0; i < std::min(story.details.size(), kMostDetails); ++i) {
    const why::Story::Detail& detail = story.details[i];
    json.begin_object().field("ns", detail.amount.ns).field("holder", why::name_of(detail.holder));
    write_link(json, profile, detail.link);
    json.end_object();
  }
  json.end_array().end_object();
}

std::string explain(ApiCall& call) {
  call.parameters().required("thread");
  const auto thread = ThreadId(call.parameters().integer("thread", 0, UINT32_MAX).value_or(0));
  const Nanos at = required_time(call, "at");
  const why::Window window{thread, at, at + required_time(call, "dur")};
  const Recording& whole = call.open(call.file(), {}).recording;
  Profile profile(whole, Detail::function, false);
  const Course course = course_of(whole, profile, window, kMostSegments);

  JsonWriter json;
  json.begin_object().field("total_ns", course.group.path.total);
  json.field("resolved_ns", course.group.path.resolved).field("coarse", course.coarse);
  json.key("segments").begin_array();
  for (const auto& [where, state, cause] : course.segments) {
    json.begin_array().value(where.from).value(where.to - where.from).value(raw(where.thread));
    json.value(dwell::name_of(state)).value(why::name_of(cause)).end_array();
  }
  json.end_array().key("stories").begin_array();
  for (std::size_t i = 0; i < std::min(course.stories.size(), kMostStories); ++i) {
    write_story(json, profile, course.stories[i]);
  }
  return json.end_array().end_object().take();
}

}  // namespace
}  // namespace timeline

std::vector<Route> timeline_why_routes() {
  return {
      {.name = "timeline/why",
       .description =
           "The critical path of a stretch of one thread's time, as `dwell why` finds it. "
           "`segments` tile the stretch, each `[ts, dur, thread_id, state, cause]`. Beyond 4,000 "
           "they are `coarse`: each slice of time goes to the thread that had most of it. "
           "`total_ns`, `resolved_ns` and the eight heaviest `stories` are exact. A story has "
           "`links` that wait for each other, a `cause`, the `reason` if that is unknown, and "
           "`details`: the code that ran, or the `holder` of the CPU.",
       .parameters = {{"thread", "Its `thread_id`."},
                      {"at", "Where the stretch begins."},
                      {"dur", "Its length."}},
       .answer = timeline::explain}};
}

}  // namespace dwell
