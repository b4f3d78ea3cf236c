#include "read/ftrace/wrappers.h"

#include <algorithm>

#include "base/error.h"
#include "read/ftrace/entry.h"
#include "read/lines.h"
#include "read/printed/scan.h"
#include "read/utf16.h"

namespace dwell::ftrace {
namespace {

using namespace scan;

constexpr std::string_view kJsonKey = R"("systemTraceEvents")";
constexpr std::string_view kDataScript = R"(<script class="trace-data")";
constexpr std::string_view kDataString = R"(var linuxPerfData = "\)";
constexpr std::size_t kLongestGreeting = 4096;

// Where the zlib data starts, or 0.
std::size_t start_of_compressed(std::string_view head) {
  const std::size_t mark = head.substr(0, kLongestGreeting).find("TRACE:");
  if (mark == kNowhere) return 0;
  std::string_view rest = head.substr(mark + 6);
  take_while(rest, [](char c) { return c == '\r'; });
  return take(rest, "\n") && rest.starts_with("\x78\x9c") ? head.size() - rest.size() : 0;
}

// An old `adb shell` puts a CR or two before each LF, binary data or not.
class CompressedPart final : public ByteSource {
 public:
  explicit CompressedPart(Input& input) : input_(input) {
    const std::string_view head = input.peek(2 * kLongestGreeting);
    const std::string_view greeting = head.substr(0, start_of_compressed(head));
    ending_ = greeting.substr(greeting.rfind(':') + 1);
    input.skip(greeting.size());
  }

  std::size_t read(char* out, std::size_t room) override {
    const std::string_view ahead = input_.peek(ending_.size());
    if (ahead.starts_with(ending_)) {
      input_.skip(ending_.size());
      *out = '\n';
      return 1;
    }
    const std::size_t size = ahead.copy(out, std::min(room, ahead.find(ending_.front(), 1)));
    input_.skip(size);
    return size;
  }

 private:
  Input& input_;
  std::string ending_;
};

// Not RapidJSON's reader, which would hold the whole string, and that is nearly the whole file.
class JsonPart final : public ByteSource {
 public:
  explicit JsonPart(Input& input) : input_(input) {
    if (!skip_past(kJsonKey) || !skip_past("\"")) {
      throw Error("cannot read " + input.name() + ": it is a JSON trace without ftrace's text in " +
                      std::string(kJsonKey),
                  "record it with systrace or atrace, and the category `sched`");
    }
  }

  std::size_t read(char* out, std::size_t room) override {
    constexpr std::size_t kLongestEscape = 12;
    std::size_t size = 0;
    while (!ended_ && size + kLongestEscape < room) {
      const std::string_view ahead = input_.peek(kLongestEscape);
      std::string_view rest = ahead.substr(0, room - size);
      const std::string_view plain = take_while(rest, [](char c) { return c != '\\' && c != '"'; });
      if (!plain.empty()) {
        size += plain.copy(out + size, plain.size());
      } else if (rest.size() >= 2 && take(rest, "\\")) {
        size += unescape(rest, out + size);
      } else {
        // The string's end also ends its last line, while the file's leaves that open.
        if (rest.starts_with('"')) out[size++] = '\n';
        ended_ = true;
      }
      input_.skip(rest.data() - ahead.data());
    }
    return size;
  }

 private:
  bool skip_past(std::string_view text) {
    for (std::string_view ahead; (ahead = input_.peek(text.size())).size() >= text.size();) {
      const std::size_t at = ahead.find(text);
      input_.skip(at == kNowhere ? ahead.size() - text.size() + 1 : at + text.size());
      if (at != kNowhere) return true;
    }
    return false;
  }

  static char32_t take_unit(std::string_view& text) {
    const std::string_view digits = text.substr(0, 4);
    text.remove_prefix(digits.size());
    return parse_integer<std::uint16_t>(digits, 16).value_or(u'\ufffd');
  }

  static std::size_t unescape(std::string_view& text, char* out) {
    constexpr std::string_view kLetters = "ntrbf";
    const char letter = text.front();
    text.remove_prefix(1);
    if (letter != 'u') {
      const std::size_t index = kLetters.find(letter);
      *out = index == kNowhere ? letter : "\n\t\r\b\f"[index];
      return 1;
    }
    char32_t code = take_unit(text);
    if ((code & 0xfc00) == 0xd800 && take(text, "\\u")) {
      code = 0x10000 + ((code & 0x3ff) << 10 | (take_unit(text) & 0x3ff));
    }
    return encode_utf8(code, out);
  }

  Input& input_;
  bool ended_ = false;
};

}  // namespace

Wrapper wrapper_of(std::string_view head) {
  if (start_of_compressed(head) != 0) return Wrapper::compressed;
  const std::string_view greeting = head.substr(0, kLongestGreeting);
  for (const std::string& line : whole_lines(greeting, true)) {
    const std::string_view text = stripped(line);
    // A thread's name may start like a wrapper, and a marker may quote one.
    if (!text.starts_with("{\"") && parse_entry(line)) break;
    if (text.starts_with('{') && (contains(head, kJsonKey) || contains(head, R"("traceEvents")"))) {
      return Wrapper::json;
    }
    if (text.starts_with('<') && (contains(head, "<title>Android System Trace") ||
                                  contains(head, kDataScript) || contains(head, kDataString))) {
      return Wrapper::html;
    }
  }
  return Wrapper::none;
}

std::unique_ptr<ByteSource> compressed_part(Input& input) {
  return std::make_unique<CompressedPart>(input);
}

std::unique_ptr<ByteSource> json_part(Input& input) { return std::make_unique<JsonPart>(input); }

std::optional<std::string_view> PageFilter::data_in(std::string_view line) {
  if (place_ == Place::outside) {
    if (stripped(line).starts_with(kDataScript)) place_ = Place::script;
    if (stripped(line).ends_with(kDataString)) place_ = Place::string;
    return std::nullopt;
  }
  if (place_ == Place::string) {
    // Early pages have a JavaScript string, continued from line to line.
    if (take_last(line, R"(\n\)")) return line;
    if (take_last(line, R"(\n";)") || take_last(line, R"(";)")) place_ = Place::outside;
    return line;
  }
  const std::size_t end = line.find("</script>");
  if (end != kNowhere) place_ = Place::outside;
  return line.substr(0, end);
}

}  // namespace dwell::ftrace
