#include "web/answer_cache.h"

namespace dwell {
namespace {

std::size_t bytes_of(const std::string& key, const std::string& answer) {
  constexpr std::size_t kBookkeeping = 160;
  return key.size() + answer.size() + kBookkeeping;
}

}  // namespace

std::optional<std::string> AnswerCache::find(std::string_view key) {
  const std::lock_guard lock(mutex_);
  const auto found = by_key_.find(key);
  if (found == by_key_.end()) return std::nullopt;
  newest_first_.splice(newest_first_.begin(), newest_first_, found->second);
  return found->second->second;
}

void AnswerCache::add(const std::string& key, const std::string& answer) {
  const std::lock_guard lock(mutex_);
  // One huge answer should not push out all others.
  if (bytes_of(key, answer) > most_bytes_ / 2 || by_key_.contains(key)) return;
  newest_first_.emplace_front(key, answer);
  by_key_.emplace(newest_first_.front().first, newest_first_.begin());
  bytes_ += bytes_of(key, answer);
  while (bytes_ > most_bytes_) {
    const auto& [old_key, old_answer] = newest_first_.back();
    bytes_ -= bytes_of(old_key, old_answer);
    by_key_.erase(old_key);
    newest_first_.pop_back();
  }
}

}  // namespace dwell
