#include "render/folded.h"

#include <algorithm>
#include <map>
#include <span>

#include "base/text.h"

namespace dwell {
namespace {

// The names as they are written, in order. Names that are written alike have one rank.
struct Spellings {
  std::vector<std::string> by_rank;
  std::vector<std::uint32_t> rank_of;  // By NameId.
};

Spellings spell_names(const Profile& profile) {
  std::map<std::string, std::vector<std::uint32_t>> names;
  for (std::uint32_t id = 0; id < profile.name_count(); ++id) {
    // The format has no escapes. Readers take the last word as the weight, so spaces may stay.
    std::string text = printable(profile.text(NameId{id}));
    std::replace(text.begin(), text.end(), ';', ':');
    names[text].push_back(id);
  }
  Spellings spellings{.rank_of = std::vector<std::uint32_t>(profile.name_count())};
  for (const auto& [text, ids] : names) {
    const auto rank = static_cast<std::uint32_t>(spellings.by_rank.size());
    for (const std::uint32_t id : ids) spellings.rank_of[id] = rank;
    spellings.by_rank.push_back(text);
  }
  return spellings;
}

struct Line {
  std::vector<std::uint32_t> ranks;
  Nanos ns = 0;
};

// Fractions are stored in a smaller unit, and get their decimal point back.
std::string weight_text(std::int64_t weight, const WeightUnit& unit) {
  const std::size_t places = unit.name == "thousandths" ? 3 : unit.name == "millionths" ? 6 : 0;
  std::string text = std::to_string(weight);
  if (places == 0 || weight < 0) return text;
  if (text.size() <= places) text.insert(0, places + 1 - text.size(), '0');
  text.insert(text.size() - places, ".");
  text.erase(text.find_last_not_of('0') + 1);
  if (text.ends_with('.')) text.pop_back();
  return text;
}

}  // namespace

void write_folded(const Profile& profile, const std::function<void(std::string_view)>& write) {
  constexpr std::size_t kPieceSize = 1 << 16;
  const Spellings spellings = spell_names(profile);
  std::vector<Line> lines;
  lines.reserve(profile.rows().size());
  for (const Profile::Row& row : profile.rows()) {
    std::vector<std::uint32_t>& ranks = lines.emplace_back(Line{.ns = row.ns}).ranks;
    ranks.reserve(row.stack.size() + 1);
    const Profile::Thread& thread = profile.thread(row.thread);
    if (thread.named) ranks.push_back(spellings.rank_of[raw(thread.name)]);
    for (const FrameId id : row.stack) {
      ranks.push_back(spellings.rank_of[raw(profile.frame(id).name)]);
    }
  }
  std::sort(lines.begin(), lines.end(),
            [](const Line& a, const Line& b) { return a.ranks < b.ranks; });

  std::string piece;
  for (std::size_t i = 0; i < lines.size(); ++i) {
    if (i + 1 < lines.size() && lines[i + 1].ranks == lines[i].ranks) {
      lines[i + 1].ns += lines[i].ns;
      continue;
    }
    for (const std::uint32_t rank : lines[i].ranks) piece.append(spellings.by_rank[rank]) += ';';
    piece.back() = ' ';
    piece.append(weight_text(lines[i].ns, profile.event().unit)) += '\n';
    if (piece.size() >= kPieceSize) {
      write(piece);
      piece.clear();
    }
  }
  write(piece);
}

}  // namespace dwell
