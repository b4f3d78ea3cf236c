// Recent answers, so that Back and a change of tab cost no query.
#pragma once

#include <cstddef>
#include <list>
#include <map>
#include <mutex>
#include <optional>
#include <string>
#include <string_view>

namespace dwell {

// Safe for many threads. Past its size it forgets what was used longest ago.
class AnswerCache {
 public:
  explicit AnswerCache(std::size_t most_bytes) : most_bytes_(most_bytes) {}

  std::optional<std::string> find(std::string_view key);
  void add(const std::string& key, const std::string& answer);

 private:
  using Entries = std::list<std::pair<std::string, std::string>>;

  std::mutex mutex_;
  std::size_t most_bytes_;
  std::size_t bytes_ = 0;
  Entries newest_first_;
  std::map<std::string_view, Entries::iterator> by_key_;
};

}  // namespace dwell
