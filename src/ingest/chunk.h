// What passes from the thread that receives events to the thread that names and writes them.
#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <unordered_map>
#include <vector>

#include "ingest/code_source.h"
#include "store/rows.h"

namespace dwell {

// Why a stack does not reach its root.
enum class Cut : std::uint8_t {
  none,
  no_copy,
  copy_exhausted,
  no_rule,
  no_register,
  unreadable,
  too_deep,
  by_source
};

// A stack as addresses. It has no names yet, and no stack bytes any more.
struct UnwoundStack {
  struct Frame {
    const CodeSource* source = nullptr;  // Null outside every known mapping.
    FileAddress address{};
  };

  std::vector<Frame> user;                                 // Innermost first.
  std::vector<std::shared_ptr<const CodeSource>> sources;  // Keeps those of `user` alive.
  std::vector<std::uint64_t> kernel;                       // Innermost first.
  std::vector<const NamedFrame*> named;                    // Innermost first.
  std::string kernel_function;
  std::string placeholder;
  Cut cut = Cut::none;

  std::uint64_t hash() const;
};

// Some code of an imported file's kernel: its image, a module, or a function that it generated.
struct KernelPart {
  std::uint64_t start = 0;
  std::uint64_t size = 0;
  std::string path;
  std::string build_id;
  // The rest is for the image.
  std::uint64_t anchor = 0;  // The address of the symbol whose name ends the path.
  std::string release;
  bool from_this_machine = false;
};

enum class StackIndex : std::uint32_t {};  // Into Chunk::stacks.

// The rows lack what depends on names. A chunk refers to no stack of another.
struct Chunk {
  struct Sample {
    SampleRow row;
    StackIndex stack{};
  };
  struct Wait {
    WaitRow row;
    StackIndex stack{};
    std::optional<StackIndex> waker_stack;
    bool joins = false;  // It waits on the futex that a thread's exit wakes.
  };
  struct Lock {
    LockRow row;
    std::shared_ptr<const CodeSource> source;  // Set if it lies among that module's variables.
  };

  std::vector<MetaRow> meta;
  std::vector<ThreadRow> threads;
  std::vector<ThreadId> ended_threads;
  std::vector<Lock> locks;
  std::vector<KernelPart> kernel_parts;
  std::vector<UnwoundStack> stacks;
  std::vector<Sample> samples;
  std::vector<Wait> waits;
  TraceRows trace;
  std::vector<StackIndex> call_stacks;  // One for each of trace.call_stacks.
  OpenWaitRows open_waits;
  std::vector<StackIndex> open_wait_stacks;  // One for each of open_waits.begun.
  std::size_t label_bytes = 0;               // Those of all samples.

  // Keeps each distinct stack once.
  StackIndex add(const UnwoundStack& stack);
  // About how much memory it takes.
  std::size_t bytes() const;
  std::size_t stack_bytes() const { return stack_bytes_; }

 private:
  std::unordered_map<std::uint64_t, StackIndex> stack_by_hash_;
  std::size_t stack_bytes_ = 0;
};

}  // namespace dwell
