#include "record/bpf/program.h"

#include <bpf/bpf.h>
#include <bpf/libbpf.h>
#include <fcntl.h>
#include <fmt/core.h>
#include <linux/btf.h>
#include <sys/epoll.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <bit>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <string>
#include <utility>

#include "base/embedded.h"
#include "base/error.h"
#include "base/text.h"
#include "os/machine.h"
#include "record/perf_rings.h"

DWELL_EMBEDDED(bpf_recorder)

namespace dwell::bpf {
namespace {

// Some seconds of ordinary stacks at the full budget. It is mapped twice, so it counts twice
// towards dwell's resident size.
std::uint32_t ring_bytes_for(const RecordOptions& options) {
  constexpr std::uint32_t kLowBudget = 1000;
  return options.excusing && options.stack_budget <= kLowBudget ? 4U << 20 : 16U << 20;
}

// A stall may hold up a hundred threads at once.
constexpr std::uint32_t kLeastExcusingBudget = 1000;

[[noreturn]] void fail(const std::string& action) {
  throw Error(fmt::format("the kernel refused to {}: {}", action, errno_text(errno)),
              "Linux 6.1 or later; DWELL_DEBUG=1 shows libbpf's account");
}

int print_if_asked(libbpf_print_level level, const char* format, va_list arguments) {
  if (level == LIBBPF_DEBUG || std::getenv("DWELL_DEBUG") == nullptr) return 0;
  return std::vfprintf(stderr, format, arguments);
}

// The programs that only a trace needs. One whose tracepoint the kernel lacks is left out.
constexpr std::array kTracePrograms{"on_migration",       "on_syscall_entry", "on_syscall_exit",
                                    "on_irq_entry",       "on_irq_exit",      "on_softirq_entry",
                                    "on_softirq_exit",    "on_block_request", "on_block_dispatch",
                                    "on_block_completion"};
constexpr std::array kVectors{"local_timer", "reschedule", "call_function", "call_function_single",
                              "irq_work"};

// A tracepoint has a type of its name. Looking among the strings spares parsing all the types,
// which libbpf does once more anyway.
bool has_tracepoint_for(std::string_view kernel_types, const bpf_program* program) {
  const std::string_view section = bpf_program__section_name(program);
  const std::string type = fmt::format("btf_trace_{}", section.substr(section.find('/') + 1));
  return memmem(kernel_types.data(), kernel_types.size(), type.c_str(), type.size() + 1) != nullptr;
}

// The section of strings in the kernel's BTF.
std::string kernel_type_names() {
  const Fd file = open_for_reading("/sys/kernel/btf/vmlinux");
  btf_header header{};
  const bool found = file && pread(file.get(), &header, sizeof header, 0) == sizeof header &&
                     lseek(file.get(), off_t{header.hdr_len} + header.str_off, SEEK_SET) >= 0;
  std::optional<std::string> names = found ? read_all(file.get()) : std::nullopt;
  if (!names) fail("give its type information");
  return std::move(*names);
}

// 32 MB for a CPU, which lasts a fifth of a second at the highest rates, and less if there are
// many.
unsigned trace_bits_for(unsigned cpus) {
  constexpr unsigned kAllEvents = 1U << 21;
  return std::clamp<unsigned>(std::bit_width(kAllEvents / cpus) - 1, 14, 19);
}

// The compiler gives the function a suffix, such as .isra.0, that varies from build to build.
std::string finish_task_switch_symbol() {
  const std::string symbols = read_file("/proc/kallsyms").value_or("");
  const std::string_view prefix = " finish_task_switch";
  for (std::size_t at = 0; (at = symbols.find(prefix, at)) != std::string::npos; ++at) {
    std::string_view rest = std::string_view(symbols).substr(at);
    const std::string_view name = take_word(rest);
    if (name.find(".cold") == std::string_view::npos) return std::string(name);
  }
  return std::string(prefix.substr(1));
}

dw_settings settings_for(const RecordOptions& options) {
  struct stat pid_namespace {};
  if (stat("/proc/self/ns/pid", &pid_namespace) != 0) fail("name dwell's pid namespace");
  const auto cpus = static_cast<__u32>(libbpf_num_possible_cpus());
  const auto per_window = [](std::uint32_t budget) {
    return std::max(1U, budget / DW_WINDOWS_PER_SECOND);
  };
  return {.period = static_cast<__u64>(options.period()),
          .min_wait = static_cast<__u64>(options.min_wait),
          .keep_over = static_cast<__u64>(options.keep_over),
          .ring_bytes = ring_bytes_for(options),
          .stack_bytes = options.stack_bytes,
          .stacks_per_window = per_window(options.stack_budget),
          .pid_namespace = static_cast<__u32>(pid_namespace.st_ino),
          .cpus = cpus,
          .trace_bits = options.trace ? trace_bits_for(cpus) : 0,
          .long_waits_per_window = per_window(
              std::max(options.stack_budget, options.excusing ? kLeastExcusingBudget : 0)),
          .excusing = options.excusing};
}

}  // namespace

Fd open_cpu_timer(int cpu, Nanos period) {
  perf_event_attr attr{};
  attr.size = sizeof attr;
  attr.type = PERF_TYPE_SOFTWARE;
  attr.config = PERF_COUNT_SW_CPU_CLOCK;
  attr.sample_period = period;
  attr.disabled = 1;
  return open_perf_event(attr, -1, cpu);
}

Program::Program(const RecordOptions& options)
    : object_(nullptr, bpf_object__close),
      ring_(nullptr, ring_buffer__free),
      settings_(settings_for(options)) {
  libbpf_set_print(print_if_asked);
  load(kernel_type_names());
  shared_ = map_shared(map(".data.shared"), DW_PAGE);
  ring_.reset(ring_buffer__new(map("ring"), deliver, this, nullptr));
  if (!shared_ || !ring_) fail("map the program's memory");

  if (options.trace) attach_trace();
  if (bpf_program__autoload(program("on_resumed"))) {
    attach("on_resumed");
  } else {
    const std::string symbol = finish_task_switch_symbol();
    keep(bpf_program__attach_kprobe(program("on_finish_task_switch"), false, symbol.c_str()),
         "a kprobe on finish_task_switch");
  }
  for (const char* name : {"on_switch", "on_waking", "on_new_task", "on_exec", "on_exit"}) {
    attach(name);
  }
  for (const int cpu : online_cpus()) {
    if (!start_timer(cpu)) fail(fmt::format("start a timer on CPU {}", cpu));
  }
}

bool Program::start_timer(int cpu) {
  timers_.erase(cpu);
  const Fd timer = open_cpu_timer(cpu, static_cast<Nanos>(settings_.period));
  if (!timer) return false;
  const int links_own = fcntl(timer.get(), F_DUPFD_CLOEXEC, 0);  // The link closes it.
  Link link(bpf_program__attach_perf_event(program("on_tick"), links_own), bpf_link__destroy);
  if (!link) fail("attach on_tick");
  timers_.emplace(cpu, std::move(link));
  return true;
}

std::uint64_t Program::sample_new_cpus() {
  std::uint64_t count = 0;
  cpus_.check([&](int cpu) {
    const bool started = start_timer(cpu);
    count += started ? 1 : 0;
    return started;
  });
  return count;
}

Program::~Program() = default;

void Program::load(std::string_view kernel_types) {
  const std::string_view image = embedded_bpf_recorder();
  bpf_object_open_opts open_options{.sz = sizeof open_options, .object_name = "dwell"};
  object_.reset(bpf_object__open_mem(image.data(), image.size(), &open_options));
  DWELL_CHECK(object_ != nullptr);
  const auto enable = [&](const char* name, bool on) {
    bpf_program__set_autoload(program(name), on);
  };
  const bool tracing = settings_.trace_bits != 0;
  enable(has_tracepoint_for(kernel_types, program("on_resumed")) ? "on_finish_task_switch"
                                                                 : "on_resumed",
         false);
  for (const char* name : kTracePrograms) {
    enable(name, tracing && has_tracepoint_for(kernel_types, program(name)));
  }
  enable("on_vector_entry", tracing);
  enable("on_vector_exit", tracing);

  const auto find = [&](const char* name) {
    return bpf_object__find_map_by_name(object_.get(), name);
  };
  DWELL_CHECK(bpf_map__set_initial_value(find(".rodata.settings"), &settings_, sizeof settings_) ==
              0);
  bpf_map__set_max_entries(find("ring"), static_cast<__u32>(settings_.ring_bytes));
  bpf_map__set_max_entries(find("work_sites"), settings_.excusing != 0 ? 32768 : 1);
  bpf_map__set_max_entries(find("events"), settings_.cpus << settings_.trace_bits);
  bpf_map__set_max_entries(find("event_tails"), settings_.cpus);
  bpf_map__set_max_entries(find("submissions"), tracing ? 65536 : 1);
  bpf_map__set_max_entries(find("staging"), settings_.cpus * DW_SLOTS_PER_CPU + 1);
  // The verifier cannot see that the last page of a copy is a partial one.
  bpf_map__set_value_size(find("staging"),
                          static_cast<__u32>(sizeof(dw_stack)) + settings_.stack_bytes + DW_PAGE);
  if (bpf_object__load(object_.get()) != 0) fail("load the BPF program");
}

void Program::attach_trace() {
  events_ = map_shared(map("events"), (sizeof(dw_event) * settings_.cpus) << settings_.trace_bits);
  event_tails_ = map_shared(map("event_tails"), sizeof(dw_tail) * settings_.cpus);
  if (!events_ || !event_tails_) fail("map the trace's rings");
  // An exit goes first: without one, a handler would seem to run for ever.
  for (auto name = kTracePrograms.rbegin(); name != kTracePrograms.rend(); ++name) {
    if (bpf_program__autoload(program(*name))) attach(*name);
  }
  for (const std::string vector : kVectors) {
    for (const std::string edge : {"exit", "entry"}) {
      bpf_link* link = bpf_program__attach_raw_tracepoint(
          program(("on_vector_" + edge).c_str()), fmt::format("{}_{}", vector, edge).c_str());
      if (link != nullptr || errno != ENOENT) keep(link, vector.c_str());
    }
  }
}

EventMemory Program::event_memory() const {
  return {reinterpret_cast<dw_event*>(events_.get()),
          reinterpret_cast<dw_tail*>(event_tails_.get()), settings_.trace_bits, settings_.cpus};
}

bpf_program* Program::program(const char* name) const {
  bpf_program* found = bpf_object__find_program_by_name(object_.get(), name);
  DWELL_CHECK(found != nullptr);
  return found;
}

int Program::map(const char* name) const {
  return bpf_object__find_map_fd_by_name(object_.get(), name);
}

void Program::attach(const char* name) { keep(bpf_program__attach(program(name)), name); }

void Program::keep(bpf_link* link, const char* name) {
  if (link == nullptr) fail(fmt::format("attach {}", name));
  links_.emplace_back(link, bpf_link__destroy);
}

volatile dw_shared& Program::shared() const { return *reinterpret_cast<dw_shared*>(shared_.get()); }

void Program::want_process(Pid pid) {
  if (bpf_map_update_elem(map("wanted"), &pid, &pid, BPF_ANY) != 0) fail("note a target");
}

void Program::excuse(std::uint64_t site) {
  const Nanos until = monotonic_now() + kExcusedFor;
  bpf_map_update_elem(map("work_sites"), &site, &until, BPF_ANY);
}

void Program::watch_cgroup_members() { attach("on_switch_in_cgroup"); }
void Program::adopt_existing() { iterate("adopt_existing"); }
void Program::preview_threads() { iterate("preview_threads"); }
void Program::close_remaining() { iterate("close_remaining"); }

void Program::iterate(const char* name) {
  const Link link(bpf_program__attach_iter(program(name), nullptr), bpf_link__destroy);
  const Fd iterator(link ? bpf_iter_create(bpf_link__fd(link.get())) : -1);
  if (!iterator) fail("list its tasks");
  // The iterator prints nothing; the kernel pauses a silent one after a million tasks.
  while (!read_all(iterator.get())) {
    if (errno != EAGAIN) fail("list its tasks");
  }
}

void Program::also_wait_for(int fd) const {
  // By edge, since a perf event whose thread has gone stays hung up.
  epoll_event event{.events = EPOLLIN | EPOLLET};
  if (epoll_ctl(ring_buffer__epoll_fd(ring_.get()), EPOLL_CTL_ADD, fd, &event) != 0) {
    fail("watch a ring");
  }
}

void Program::wait(Nanos limit) const {
  epoll_event event{};
  epoll_wait(ring_buffer__epoll_fd(ring_.get()), &event, 1, static_cast<int>(limit / kMillisecond));
}

void Program::read(const std::function<void(Bytes)>& receive, Nanos deadline) {
  receive_ = &receive;
  deadline_ = deadline;
  ring_buffer__consume(ring_.get());
  if (failure_) std::rethrow_exception(std::exchange(failure_, nullptr));
}

int Program::deliver(void* self, void* data, std::size_t size) {
  Program& program = *static_cast<Program*>(self);
  try {
    (*program.receive_)(Bytes(static_cast<const std::byte*>(data), size));
  } catch (...) {
    program.failure_ = std::current_exception();  // It must not unwind through libbpf.
    return -1;
  }
  return monotonic_now() < program.deadline_ ? 0 : -1;
}

}  // namespace dwell::bpf
