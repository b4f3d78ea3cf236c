#include "cli/sql_prompt.h"

#include <histedit.h>
#include <unistd.h>

#include <atomic>
#include <clocale>
#include <csignal>
#include <cstdio>
#include <memory>

#include "base/error.h"
#include "base/messages.h"
#include "base/temporary.h"
#include "base/text.h"
#include "cli/sql_history.h"
#include "cli/standard_output.h"

namespace dwell {
namespace {

constexpr int kHistoryEntries = 1000;

std::atomic<const Recording*> interruptible = nullptr;
std::atomic<bool> interrupted = false;

// While a line is read, Ctrl-C must break the read. While a query runs, it must not break a write.
void catch_interrupts(bool restart_calls) {
  struct sigaction action {};
  action.sa_flags = restart_calls ? SA_RESTART : 0;
  action.sa_handler = [](int) {
    interrupted = true;
    if (const Recording* recording = interruptible) recording->interrupt();
  };
  interrupted = false;
  sigaction(SIGINT, &action, nullptr);
}

class LineEditor {
 public:
  LineEditor() {
    std::setlocale(LC_CTYPE, "");
    editor_.reset(el_init("dwell", stdin, screen_, stderr));
    if (!editor_ || !history_) throw Error("cannot set up the terminal");
    history(history_.get(), &event_, H_SETSIZE, kHistoryEntries);
    history(history_.get(), &event_, H_SETUNIQUE, 1);
    transfer_history(H_LOAD);
    el_set(editor_.get(), EL_EDITOR, "emacs");
    el_set(editor_.get(), EL_SIGNAL, 1);
    el_set(editor_.get(), EL_HIST, history, history_.get());
    el_set(editor_.get(), EL_CLIENTDATA, &prompt_);
    el_set(editor_.get(), EL_PROMPT, prompt_of);
    el_set(editor_.get(), EL_BIND, "^R", "em-inc-search-prev", nullptr);
    el_set(editor_.get(), EL_BIND, "^W", "ed-delete-prev-word", nullptr);
    // A pasted query may be indented with tabs.
    el_set(editor_.get(), EL_BIND, "^I", "ed-insert", nullptr);
    el_source(editor_.get(), nullptr);
  }

  // Nothing after Ctrl-C or Ctrl-D.
  std::optional<std::string> read(const char* prompt) {
    prompt_ = prompt;
    int size = 0;
    const char* line = el_gets(editor_.get(), &size);
    if (line != nullptr) return line;
    std::fputc('\n', screen_);
    return std::nullopt;
  }

  // Saved at once, so that a closed terminal loses nothing. Without a home there is no file.
  void remember(std::string_view entry) {
    if (entry.empty()) return;
    history(history_.get(), &event_, H_ENTER, std::string(entry).c_str());
    transfer_history(H_SAVE);
  }

 private:
  void transfer_history(int direction) {
    const Fd file = sql_history_file(/*create=*/direction == H_SAVE);
    if (file) history(history_.get(), &event_, direction, path_of_descriptor(file).c_str());
  }

  static char* prompt_of(EditLine* editor) {
    void* prompt = nullptr;
    el_get(editor, EL_CLIENTDATA, &prompt);
    return static_cast<std::string*>(prompt)->data();
  }

  std::FILE* screen_ = isatty(STDOUT_FILENO) != 0 ? stdout : stderr;
  std::string prompt_;
  HistEvent event_{};
  std::unique_ptr<History, void (*)(History*)> history_{history_init(), history_end};
  std::unique_ptr<EditLine, void (*)(EditLine*)> editor_{nullptr, el_end};
};

// Reports a failure and goes on.
void run_line(SqlShell& shell, const std::string& line) {
  catch_interrupts(true);
  try {
    shell.feed(line.substr(0, line.rfind('\n')));
  } catch (const Error& error) {
    flush_stdout();
    say(interrupted ? "cancelled" : error.what(), error.remedy());
  }
  flush_stdout();
}

struct InterruptTarget {
  explicit InterruptTarget(const Recording& recording) { interruptible = &recording; }
  ~InterruptTarget() { interruptible = nullptr; }
};

}  // namespace

void run_prompt(const Recording& recording, SqlShell& shell) {
  const InterruptTarget target(recording);
  LineEditor editor;
  std::fputs("End a query with ';'. Type .tables to list the tables, or .help.\n", stderr);
  std::string entry;
  while (!shell.has_quit()) {
    catch_interrupts(false);
    const auto line = editor.read(shell.within_statement() ? "  ...> " : "dwell> ");
    if (!line && !interrupted) return;
    if (line) {
      entry += *line;
      run_line(shell, *line);
    } else {
      shell.cancel();
    }
    if (shell.within_statement()) continue;
    if (!shell.has_quit()) editor.remember(trim(entry));
    entry.clear();
  }
}

}  // namespace dwell
