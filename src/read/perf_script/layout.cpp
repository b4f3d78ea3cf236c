#include "read/perf_script/layout.h"

#include "read/perf_script/heading.h"
#include "read/perf_script/symbols.h"
#include "read/printed/scan.h"

namespace dwell::perf_script {
namespace {

using namespace scan;

struct Votes {
  std::size_t lines = 0;  // Neither blank nor a comment.
  std::size_t frames = 0;
  std::size_t records = 0;
  std::size_t anchored = 0;  // Of the records, as are the next two.
  std::size_t timed = 0;
  std::size_t with_ids = 0;
  std::size_t events = 0;  // In the header.
  bool unmistakable = false;
  bool has_header = false;
};

// Stricter than the reader is: "add 3" would be a frame too.
bool looks_like_frame(std::string_view line) {
  const auto frame = parse_frame(line);
  if (!frame) return false;
  const bool padded = take(line, "\t") && skip_blanks(line) + take_while(line, is_hex).size() == 16;
  return padded || frame->module.starts_with('/') || frame->module.starts_with('[');
}

void read_comment(std::string_view line, FieldChoice& choice, Votes& votes) {
  if (take(line, "# os release : ")) choice.release = stripped(line);
  if (line.starts_with("# perf version : ")) votes.has_header = true;
  if (take(line, "# event : name = ") && !line.starts_with("dummy")) {
    choice.only_event = ++votes.events == 1 ? line.substr(0, line.find(", ")) : "";
  }
}

void vote_on(std::string_view line, bool frame_follows, Votes& votes) {
  const std::optional<Heading> anchored = parse_heading(line, true);
  if (!(anchored && anchored->timed) && looks_like_frame(line)) {
    ++votes.frames;
    return;
  }
  const Heading heading = anchored ? *anchored : parse_bare_heading(line, true);
  std::string_view rest = heading.rest;
  const bool located = frame_follows || !take_location(rest, false).empty();
  const bool has_id = heading.at.tid.has_value();
  const bool full = has_id && (!heading.event.empty() || heading.is_side_band());
  const bool padded_name = line.size() > 16 && line.front() == ' ' && line[16] == ' ';
  // Without a time, "3 errors:" must not pass for a record.
  const bool sure = heading.timed ? full || located : full && (located || padded_name);
  if (!sure && !located && !(heading.timed && (has_id || !heading.event.empty()))) return;
  votes.unmistakable |= sure;
  ++votes.records;
  votes.anchored += anchored.has_value();
  votes.timed += heading.timed;
  votes.with_ids += has_id;
}

bool is_source_line(std::string_view line) {
  return take(line, "  ") && !line.starts_with(' ') && !parse_heading(line, true) &&
         parse_bare_heading(line, true).rest.empty();
}

}  // namespace

FieldChoice field_choice(std::span<const std::string_view> first_lines) {
  FieldChoice choice;
  Votes votes;
  for (std::size_t i = 0; i < first_lines.size(); ++i) {
    const std::string_view line = first_lines[i];
    if (line.starts_with('#')) {
      read_comment(line, choice, votes);
      continue;
    }
    if (stripped(line).empty() || (is_source_line(line) && !looks_like_frame(line))) continue;
    ++votes.lines;
    const std::string_view next = i + 1 < first_lines.size() ? first_lines[i + 1] : "";
    const auto next_heading = parse_heading(next, true);
    vote_on(line, looks_like_frame(next) && !(next_heading && next_heading->timed), votes);
  }
  const auto nearly_all = [&](std::size_t count) { return count * 10 >= votes.records * 9; };
  choice.bare = votes.anchored * 2 < votes.records || (votes.records == 0 && votes.frames > 0);
  choice.timed = votes.timed * 2 >= votes.records && votes.timed > 0;
  // A banner right above the frames counts as a record, and has no id.
  choice.ids = nearly_all(votes.with_ids + (votes.records - votes.anchored) * !choice.bare);
  if (votes.unmistakable || votes.has_header) {
    choice.match = Match::certain;
  } else if (votes.lines > 0 && (votes.frames + votes.records) * 4 >= votes.lines * 3) {
    choice.match = votes.with_ids + votes.anchored > 0 ? Match::likely : Match::possible;
  }
  return choice;
}

}  // namespace dwell::perf_script
