#include "cli/user_files.h"

#include <iconv.h>

#include <algorithm>
#include <cstdlib>

namespace dwell {
namespace {

std::string from_utf16(std::string bytes) {
  iconv_t converter = iconv_open("UTF-8", "UTF-16");
  if (converter == reinterpret_cast<iconv_t>(-1)) return bytes;
  std::string text(bytes.size() * 2, '\0');
  char* in = bytes.data();
  char* out = text.data();
  std::size_t in_left = bytes.size();
  std::size_t out_left = text.size();
  iconv(converter, &in, &in_left, &out, &out_left);
  iconv_close(converter);
  text.resize(text.size() - out_left);
  return in_left == 0 ? text : bytes;
}

}  // namespace

std::string environment(const char* name) {
  const char* value = std::getenv(name);
  return value != nullptr ? value : "";
}

std::string in_home(const std::string& name) {
  const std::string home = environment("HOME");
  return home.empty() ? "" : home + (home.ends_with('/') ? "" : "/") + name;
}

std::string xdg_file(const char* variable, const std::string& fallback, const std::string& name) {
  // The specification says to ignore a relative path.
  const std::string folder = environment(variable);
  return folder.starts_with('/') ? folder + "/dwell/" + name : in_home(fallback + "/dwell/" + name);
}

std::string plain_text(std::string_view bytes) {
  if (bytes.starts_with("\xef\xbb\xbf")) bytes.remove_prefix(3);
  const bool wide = bytes.starts_with("\xff\xfe") || bytes.starts_with("\xfe\xff");
  std::string text = wide ? from_utf16(std::string(bytes)) : std::string(bytes);
  if (text.find('\n') != std::string::npos) std::erase(text, '\r');
  std::replace(text.begin(), text.end(), '\r', '\n');
  return text;
}

}  // namespace dwell
