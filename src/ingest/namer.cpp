#include "ingest/namer.h"

#include <algorithm>
#include <utility>

#include "ingest/hash.h"
#include "model/frame_names.h"

namespace dwell {
namespace {

// Nearly every sample of a large program is a new path. Forgetting one costs only a repeated row.
constexpr std::size_t kMostRememberedPaths = 250'000;

const std::shared_ptr<const CodeSource>& owner_of(const CodeSource* source,
                                                  const UnwoundStack& stack) {
  return *std::find_if(stack.sources.begin(), stack.sources.end(),
                       [&](const auto& held) { return held.get() == source; });
}

std::vector<std::string_view> kernel_functions_in(std::span<const NamedFrame* const> named) {
  std::vector<std::string_view> functions;
  for (const NamedFrame* frame : named) {
    if (!frame->kernel) break;
    functions.emplace_back(frame->name);
  }
  return functions;
}

// A file that dwell exported has these as frames like any other.
bool marks_missing_root(std::string_view name) {
  using namespace frame_names;
  return name == kTruncated || name == kNoStack || name == kShortWaits || name == kLost;
}

// A sample without a call chain, as of `perf record` without -g. It is not complete, yet nothing of
// it was lost, and nobody would take its one frame for a whole stack.
bool is_lone_address(const UnwoundStack& stack) {
  return stack.cut == Cut::by_source &&
         stack.user.size() + stack.kernel.size() + stack.named.size() == 1;
}

}  // namespace

Namer::Namer(const PipelineOptions& options, LossLedger& losses)
    : losses_(losses), locations_(options.debug, batch_), kernel_(options) {}

Batch Namer::name(Chunk chunk) {
  batch_.meta = std::move(chunk.meta);
  batch_.threads = std::move(chunk.threads);
  for (Chunk::Lock& lock : chunk.locks) add_lock(lock);
  for (const KernelPart& part : chunk.kernel_parts) kernel_.recorded()->add(part);
  add_rows(chunk);
  add_open_waits(chunk);
  if (kernel_.recorded() != nullptr && kernel_.hidden() && !std::exchange(kernel_noted_, true)) {
    note_unnamed_kernel(*kernel_.recorded());
  }
  batch_.losses = losses_.all();
  locations_.end_batch();
  if (path_by_hash_.size() > kMostRememberedPaths) path_by_hash_.clear();
  return std::exchange(batch_, {});
}

void Namer::note_unnamed_kernel(const RecordedKernel& kernel) {
  batch_.meta.push_back({std::string(kKernelAnchorKey), kernel.anchor()});
  losses_.add(
      "kernels whose symbols were not found, so their frames lack names", 1,
      "import it as root on the same kernel, or give --debug-dir the folder of its vmlinux");
}

void Namer::add_lock(Chunk::Lock& lock) {
  if (lock.source && lock.row.module_address) {
    lock.row.module = locations_.module_of(lock.source);
    lock.row.name = locations_.variable_at(lock.source, *lock.row.module_address);
  }
  batch_.locks.push_back(std::move(lock.row));
}

void Namer::add_rows(Chunk& chunk) {
  std::vector<std::optional<PathId>> paths(chunk.stacks.size());
  const auto use = [&](StackIndex index) {
    const UnwoundStack& stack = chunk.stacks[raw(index)];
    std::optional<PathId>& path = paths[raw(index)];
    if (!path) path = path_of(stack, kernel_.functions_of(stack), stack.named);
    if (!is_lone_address(stack)) losses_.add(stack.cut);
    return *path;
  };

  batch_.samples.reserve(chunk.samples.size());
  for (Chunk::Sample& sample : chunk.samples) {
    sample.row.path = use(sample.stack);
    batch_.samples.push_back(std::move(sample.row));
  }

  batch_.trace = std::move(chunk.trace);
  for (std::size_t i = 0; i < chunk.call_stacks.size(); ++i) {
    batch_.trace.call_stacks[i].path = use(chunk.call_stacks[i]);
  }

  std::vector<std::optional<NamedWaker>> wakers(chunk.stacks.size());
  batch_.waits.reserve(chunk.waits.size());
  for (Chunk::Wait& wait : chunk.waits) {
    WaitRow& row = batch_.waits.emplace_back(std::move(wait.row));
    row.path = use(wait.stack);
    if (!wait.waker_stack) continue;
    std::optional<NamedWaker>& waker = wakers[raw(*wait.waker_stack)];
    if (!waker) waker = name_waker(chunk.stacks[raw(*wait.waker_stack)]);
    losses_.add(waker->cut);
    row.waker_path = waker->path;
    if (!row.waker_kind) row.waker_kind = waker->kind;
    if (!waker->by_thread) row.waker_thread.reset();
  }
}

void Namer::add_open_waits(Chunk& chunk) {
  OpenWaitRows& rows = batch_.open_waits = std::move(chunk.open_waits);
  // path_of() strikes what it returns from the set.
  tsl::robin_set<PathId> provisional = std::exchange(provisional_paths_, {});
  const std::uint32_t older_paths = path_count_;
  for (std::size_t i = 0; i < rows.begun.size(); ++i) {
    const UnwoundStack& stack = chunk.stacks[raw(chunk.open_wait_stacks[i])];
    const PathId path = rows.begun[i].path = path_of(stack, kernel_.functions_of(stack), {});
    if (raw(path) > older_paths) provisional.insert(path);
  }
  if (rows.over) rows.unused_paths.assign(provisional.begin(), provisional.end());
  provisional_paths_ = std::move(provisional);
}

Namer::NamedWaker Namer::name_waker(const UnwoundStack& stack) {
  const std::vector<std::string_view> functions = kernel_.functions_of(stack);
  // Without names, a thread that wakes another looks just like one that was interrupted.
  if (kernel_.hidden() && !stack.kernel.empty()) return {};
  const std::vector<std::string_view> spelt = kernel_functions_in(stack.named);
  const std::size_t tracing = tracing_frames(spelt);
  const NamedFrames named = NamedFrames(stack.named).subspan(tracing);
  const WakeCause cause =
      cause_of_wake(named.empty() ? functions : KernelFunctions(spelt).subspan(tracing));
  const KernelFunctions involved =
      KernelFunctions(functions).first(named.empty() ? cause.frames : 0);
  if (cause.bystander) {
    return {.kind = cause.kind,
            .path = path_of({}, involved, named.first(named.empty() ? 0 : cause.frames))};
  }
  const bool is_other = stack.placeholder == frame_names::kOther;
  return {.kind = cause.kind,
          .by_thread = true,
          .cut = stack.cut,
          .path = is_other ? path_of(stack, {}, {}) : path_of(stack, involved, named)};
}

PathId Namer::path_of(const UnwoundStack& stack, KernelFunctions kernel, NamedFrames named) {
  pushed_locations_.clear();
  pushed_names_.clear();
  const bool empty = stack.user.empty() && kernel.empty() && named.empty();
  if (!stack.placeholder.empty()) {
    push(locations_.labelled(stack.placeholder));
  } else if (empty) {
    push(locations_.labelled(frame_names::kNoStack));
  } else if (stack.cut != Cut::none && !is_lone_address(stack)) {
    push(locations_.labelled(frame_names::kTruncated));
  }
  const bool complete = pushed_locations_.empty() && stack.cut == Cut::none &&
                        (named.empty() || !marks_missing_root(named.back()->name));
  for (auto frame = named.rbegin(); frame != named.rend(); ++frame) {
    const NamedLocation location = locations_.named(**frame);
    pushed_locations_.push_back(location.id);
    pushed_names_.push_back(location.name);
  }
  for (auto frame = stack.user.rbegin(); frame != stack.user.rend(); ++frame) {
    push(frame->source == nullptr
             ? locations_.labelled("[unknown]")
             : locations_.in_code(owner_of(frame->source, stack), frame->address));
  }
  for (auto function = kernel.rbegin(); function != kernel.rend(); ++function) {
    push(locations_.in_kernel(*function, kernel_.recorded()));
  }
  return pushed_path(complete);
}

void Namer::push(const Location& location) {
  pushed_locations_.push_back(location.id);
  for (const std::string* name : location.names) pushed_names_.push_back(name);
}

PathId Namer::pushed_path(bool complete) {
  ListHash hash;
  hash.add_all(pushed_locations_);
  const auto [entry, is_new] = path_by_hash_.try_emplace(hash.value(), PathId{path_count_ + 1});
  if (is_new) {
    ++path_count_;
    batch_.paths.push_back({entry->second, pushed_stack(complete), pushed_locations_});
  } else if (!provisional_paths_.empty()) {
    provisional_paths_.erase(entry->second);
  }
  return entry->second;
}

StackId Namer::pushed_stack(bool complete) {
  ListHash hash;
  hash.add(complete ? 1 : 0);
  hash.add_all(pushed_names_);
  const auto [entry, is_new] =
      stack_by_hash_.try_emplace(hash.value(), static_cast<StackId>(stack_by_hash_.size() + 1));
  if (is_new) {
    StackRow& row = batch_.stacks.emplace_back(StackRow{.id = entry->second, .complete = complete});
    row.frames.reserve(pushed_names_.size());
    for (const std::string* name : pushed_names_) row.frames.push_back(FrameName::lasting(*name));
  }
  return entry->second;
}

}  // namespace dwell
