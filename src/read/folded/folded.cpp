// Folded stacks: "root;caller;leaf WEIGHT" on each line, or two weights in a differential file.
#include <algorithm>
#include <array>
#include <set>
#include <vector>

#include "base/text.h"
#include "read/folded/decimal.h"
#include "read/format.h"
#include "read/lines.h"
#include "read/totals/chatter.h"
#include "read/totals/totals.h"

namespace dwell {
namespace {

// The columns and the unit of the weights are judged by this much of the file.
constexpr std::size_t kJudgedBytes = std::size_t{4} << 20;

// Takes the last word off a trimmed line, if that is a number.
std::optional<FoldedNumber> take_number(std::string_view& line) {
  const std::size_t start = line.find_last_of(" \t") + 1;
  const std::optional<FoldedNumber> number = FoldedNumber::parse(line.substr(start));
  if (number) line = trim(line.substr(0, start));
  return number;
}

// "1,234", unlike "0,234" and "1,23".
bool may_have_thousands(std::string_view line) {
  const std::string_view word = line.substr(line.find_last_of(" \t") + 1);
  return word.size() >= 5 && word.size() <= 7 && word[word.size() - 4] == ',' && word[0] != '0' &&
         FoldedNumber::parse(word);
}

// bcc ends no line before it prints the first stack.
std::string_view tidied(std::string_view line) {
  return trim(line.starts_with("^C") ? line.substr(2) : line);
}

// "Profile of the login service, run 3" has the form of a stack with one frame.
bool is_prose(std::string_view stack) {
  return stack.find_first_of(";(<[") == std::string_view::npos &&
         (std::count(stack.begin(), stack.end(), ' ') >= 2 || stack.ends_with(':'));
}

Match recognise_folded(const Probe& probe) {
  std::size_t stacks = 0;
  std::size_t deep = 0;
  std::size_t above = 0;
  std::size_t among = 0;
  for (const std::string_view line : probe.lines) {
    if (is_chatter(line)) continue;
    std::string_view stack = tidied(line);
    if (stack.find('\0') == std::string_view::npos && take_number(stack) && !is_prose(stack)) {
      stacks += stack.empty() ? 0 : 1;
      deep += stack.find(';') != std::string_view::npos ? 1 : 0;
    } else {
      ++(stacks == 0 ? above : among);
    }
  }
  if (deep == 0) return stacks > 0 && above + among == 0 ? Match::possible : Match::no;
  if (among > stacks || above > 10 * stacks) return Match::no;
  return above + among == 0 ? Match::likely : Match::possible;
}

struct Layout {
  bool differential = false;
  bool deep = false;  // Some stack has more than one frame.
  int places = 0;     // Weights are integers, so they count units of 10^-places.
};

// "main;worker 2 30" is one weight or two. It is two if every line has two, unless what would then
// be a leaf and a number is also a caller, or two lines would have the same stack.
Layout layout_of(Input& input) {
  const std::string_view head = input.peek(kJudgedBytes + 1);
  const std::vector<std::string> lines =
      whole_lines(head.substr(0, kJudgedBytes), head.size() <= kJudgedBytes && !input.damage());
  Layout layout;
  std::size_t singles = 0;
  std::size_t pairs = 0;
  std::array<int, 2> decimals{};
  std::set<std::string_view> leaves;
  std::set<std::string_view> stacks;
  bool repeats = false;
  for (const std::string& line : lines) {
    std::string_view stack = tidied(line);
    const std::optional<FoldedNumber> last = is_chatter(line) ? std::nullopt : take_number(stack);
    if (!last || is_prose(stack)) continue;
    layout.deep = layout.deep || stack.find(';') != std::string_view::npos;
    decimals[0] = std::max(decimals[0], last->decimals());
    const std::string_view leaf = stack.substr(stack.rfind(';') + 1);
    if (const auto first = take_number(stack); first && !stack.empty()) {
      decimals[1] = std::max(decimals[1], first->decimals());
      if (singles == 0) leaves.insert(leaf);
      if (singles == 0) repeats = !stacks.insert(stack).second || repeats;
      ++pairs;
    } else if (&line != &lines.back() || pairs < 2) {  // The last line may be cut.
      ++singles;
    }
  }
  const auto calls_on = [&](const std::string& line) {
    const std::vector<std::string_view> frames = split(line, ';');
    return std::any_of(frames.begin(), frames.end() - 1,
                       [&](std::string_view frame) { return leaves.contains(frame); });
  };
  layout.differential =
      singles == 0 && pairs >= 2 && !repeats && std::none_of(lines.begin(), lines.end(), calls_on);
  const int most = std::max(decimals[0], layout.differential ? decimals[1] : 0);
  layout.places = most == 0 ? 0 : most <= 3 ? 3 : 6;
  return layout;
}

class FoldedReader {
 public:
  FoldedReader(Input& input, Import& import)
      : import_(import), layout_(layout_of(input)), lines_(input, import), totals_(import) {}

  void read() {
    const std::vector<std::string_view> events =
        layout_.differential ? std::vector<std::string_view>{"before", "after"}
                             : std::vector{kWeightEvent};
    import_.sink().fact("main_event", events.back());
    for (const std::string_view event : events) {
      if (layout_.places == 0) break;
      import_.sink().fact("unit:" + std::string(event),
                          layout_.places == 3 ? "thousandths" : "millionths");
    }
    while (const std::optional<std::string_view> line = lines_.next()) {
      if (const std::optional<Loss> loss = loss_in(*line)) import_.sink().on(*loss);
      if (!is_chatter(*line)) read_line(tidied(*line), events);
    }
  }

 private:
  void read_line(std::string_view stack, std::span<const std::string_view> events) {
    std::array<FoldedNumber, 2> numbers;
    for (std::size_t i = events.size(); i-- > 0;) {
      if (may_have_thousands(stack)) count_comma();
      const std::optional<FoldedNumber> number = take_number(stack);
      // A banner above the data is no loss.
      if (!number && (begun_ || stack.find(';') != std::string_view::npos)) lines_.reject();
      if (!number) return;
      numbers[i] = *number;
    }
    if (!begun_ && layout_.deep && is_prose(stack)) {
      return lines_.reject("lines above the stacks that end in a number, taken for a title");
    }
    begun_ = true;
    split_frames(stack);
    for (std::size_t i = 0; i < events.size(); ++i) {
      const std::optional<std::int64_t> weight = numbers[i].scaled(layout_.places);
      if (!weight || !totals_.admit(*weight)) return lines_.reject("weights too large to add up");
      if (numbers[i].decimals() > layout_.places) count_rounding();
      totals_.add({.frames = frames_, .weight = *weight, .event = events[i]});
    }
  }

  // bcc leaves an empty frame where it knows no waker, and some scripts keep a stack's indentation.
  void split_frames(std::string_view stack) {
    frames_.clear();
    while (!stack.empty()) {
      const std::size_t end = std::min(stack.find(';'), stack.size());
      if (const std::string_view name = trim(stack.substr(0, end)); !name.empty()) {
        frames_.push_back(totals_.frame(name));
      }
      stack.remove_prefix(std::min(end + 1, stack.size()));
    }
    std::reverse(frames_.begin(), frames_.end());
  }

  void count_comma() {
    import_.problems().count(
        "weights such as 1,234, whose comma was taken for a decimal point",
        [this] { return "line " + std::to_string(lines_.number()); },
        "if it marks thousands, remove it");
  }

  void count_rounding() {
    import_.problems().count(
        "weights that were rounded", [this] { return "line " + std::to_string(lines_.number()); },
        "write the weights in a smaller unit");
  }

  Import& import_;
  Layout layout_;
  Lines lines_;
  StackTotals totals_;
  std::vector<const NamedFrame*> frames_;
  bool begun_ = false;
};

Nanos read_folded(Input& input, Import& import) {
  FoldedReader(input, import).read();
  return 0;
}

}  // namespace

Format folded_format() { return {"folded stacks", recognise_folded, read_folded}; }

}  // namespace dwell
