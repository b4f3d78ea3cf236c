#include "cli/busy_notice.h"

#include <fmt/core.h>
#include <sys/ioctl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <chrono>
#include <cstdlib>
#include <future>
#include <memory>
#include <string_view>
#include <thread>

#include "base/messages.h"

namespace dwell {
namespace {

class Notice {
 public:
  explicit Notice(const std::string& subject) : thread_(show, subject, end_.get_future()) {}
  Notice(const Notice&) = delete;
  Notice& operator=(const Notice&) = delete;
  ~Notice() {
    end_.set_value();
    thread_.join();
  }

 private:
  static void show(const std::string& subject, const std::future<void>& ended) {
    int seconds = 0;
    while (ended.wait_for(std::chrono::seconds(1)) == std::future_status::timeout) {
      show_progress(fmt::format("dwell: working for {} s on {}", ++seconds, subject));
    }
    if (seconds > 0) show_progress("");
  }

  std::promise<void> end_;
  std::thread thread_;
};

std::unique_ptr<Notice>& current_notice() {
  static std::unique_ptr<Notice> notice;
  return notice;
}

bool someone_watches() {
  winsize size{};
  struct stat out {};
  const char* term = std::getenv("TERM");
  return ioctl(STDERR_FILENO, TIOCGWINSZ, &size) == 0 && size.ws_col > 0 &&
         (term == nullptr || std::string_view(term) != "dumb") && fstat(STDOUT_FILENO, &out) == 0 &&
         !S_ISFIFO(out.st_mode);
}

}  // namespace

void begin_busy_notice(const std::string& subject) {
  end_busy_notice();
  if (someone_watches()) current_notice() = std::make_unique<Notice>(subject);
}

void end_busy_notice() { current_notice().reset(); }

}  // namespace dwell
