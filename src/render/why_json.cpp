#include "base/json.h"
#include "render/why.h"

namespace dwell::why {
namespace {

class AnswerJson {
 public:
  AnswerJson(const Profile& profile, const Answer& answer) : profile_(profile), answer_(answer) {}

  std::string write() {
    json_.begin_object().field("file", answer_.file).field("traced", answer_.traced);
    json_.key("tids").begin_array();
    for (const ThreadId thread : answer_.threads) json_.value(answer_.tid(thread));
    json_.end_array();
    write_path(answer_.group.path);
    if (answer_.comparison) write_comparison(*answer_.comparison);
    return json_.end_object().take();
  }

 private:
  void write_cause(Cause cause) {
    json_.field("cause", name_of(cause));
    if (!is_resolved(cause)) json_.field("reason", reason_of(cause));
  }

  void write_step(const Step& step) {
    json_.begin_object().field("thread", profile_.text(profile_.frame(step.label).name));
    json_.field("tid", answer_.tid(step.thread)).field("several", step.several);
    json_.field("state", dwell::name_of(step.state));
    if (step.lock != NameId::none) json_.field("lock", profile_.text(step.lock));
    json_.key("frames").begin_array();
    for (const FrameId id : step.path == kNoPath ? Profile::Stack() : profile_.stack(step.path)) {
      json_.value(profile_.text(profile_.frame(id).name));
    }
    json_.end_array().end_object();
  }

  void write_path(const CriticalPath& path) {
    json_.field("total_ns", path.total).field("resolved_ns", path.resolved);
    json_.field("estimated_ns", path.estimated).field("followed", path.followed);
    json_.key("causes").begin_array();
    Tally<Cause> causes;
    for (const Chain& chain : path.chains) causes[chain.cause] += chain.ns;
    for (const auto& [cause, ns] : heaviest_first(causes)) {
      json_.begin_object().field("ns", ns);
      write_cause(cause);
      json_.end_object();
    }
    json_.end_array().key("chains").begin_array();
    for (const Chain& chain : path.chains) {
      json_.begin_object().field("ns", chain.ns);
      write_cause(chain.cause);
      json_.key("steps").begin_array();
      for (const Step& step : chain.steps) write_step(step);
      json_.end_array();
      if (chain.holder != Holder::none) json_.field("holder", name_of(chain.holder));
      if (chain.rival) {
        json_.key("rival");
        write_step(*chain.rival);
      }
      json_.end_object();
    }
    json_.end_array();
  }

  void write_difference(const Story& story) {
    json_.begin_object()
        .field("slowest_ns", story.amount.ns)
        .field("median_ns", story.amount.usual);
    write_cause(story.cause);
    json_.key("steps").begin_array();
    for (const Story::Link& link : story.links) {
      const ThreadId thread = heaviest_first(link.threads).at(0).first;
      const bool runs = story.cause == Cause::code && &link == &story.links.back();
      json_.begin_object().field("thread", profile_.text(profile_.thread(thread).name));
      json_.field("tid", answer_.tid(thread)).key("functions").begin_array();
      for (const NameId name : (runs ? story.details.at(0).link : link).site.functions) {
        json_.value(profile_.text(name));
      }
      json_.end_array().end_object();
    }
    json_.end_array().end_object();
  }

  void write_comparison(const Comparison& comparison) {
    const Intervals& intervals = comparison.intervals;
    json_.field("intervals", intervals.count).field("median_ns", intervals.median);
    json_.field("p99_ns", intervals.p99).field("may_be_joined", intervals.may_be_joined);
    json_.key("slowest").begin_array();
    for (const Window& slow : intervals.slowest) {
      json_.begin_object().field("tid", answer_.tid(slow.thread)).field("ts", slow.from);
      json_.field("dur", slow.to - slow.from).field("command", zoom_command(answer_, slow));
      json_.end_object();
    }
    json_.end_array().key("differences").begin_array();
    for (const Story& story : answer_.stories) write_difference(story);
    json_.end_array().key("median").begin_object().field("intervals", comparison.usual.intervals);
    write_path(comparison.usual.path);
    json_.end_object();
  }

  const Profile& profile_;
  const Answer& answer_;
  JsonWriter json_;
};

}  // namespace

std::string answer_json(const Profile& profile, const Answer& answer) {
  return AnswerJson(profile, answer).write();
}

}  // namespace dwell::why
