// The "=> function" lines below a <stack trace> or a <user stack trace>.
#pragma once

#include <array>
#include <string_view>

#include "read/by_text.h"
#include "read/import.h"

namespace dwell::ftrace {

class StackLines {
 public:
  explicit StackLines(FrameTable& table) : table_(table) {}

  // `text` is what follows the arrow. Null for the zeros that fill an entry up.
  const NamedFrame* frame_of(std::string_view text, bool kernel);

 private:
  using Known = ByText<const NamedFrame*>;

  FrameTable& table_;
  std::array<Known, 2> known_;  // User, kernel.
};

// The function in "schedule+0x5c/0xa0 [module] <ffffffff823e9cec>" or "schedule(rq=0x1)".
std::string_view kernel_function_in(std::string_view text);

}  // namespace dwell::ftrace
