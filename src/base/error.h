// The three kinds of failure: a bad record is counted as a loss, a failed operation throws Error
// with its remedy, and a bug of ours aborts through DWELL_CHECK.
#pragma once

#include <stdexcept>
#include <string>
#include <utility>

namespace dwell {

// Printed as "dwell: MESSAGE", then "  try: REMEDY". The program exits with 1.
class Error : public std::runtime_error {
 public:
  explicit Error(const std::string& message, std::string remedy = {})
      : std::runtime_error(message), remedy_(std::move(remedy)) {}
  const std::string& remedy() const { return remedy_; }

 private:
  std::string remedy_;
};

// A wrong command line. The program exits with 2.
class UsageError : public Error {
 public:
  using Error::Error;
};

// The text for an errno value, starting in lower case.
std::string errno_text(int error);

[[noreturn]] void check_failed(const char* condition, const char* file, int line);

}  // namespace dwell

#define DWELL_CHECK(condition) \
  ((condition) ? void() : ::dwell::check_failed(#condition, __FILE__, __LINE__))
