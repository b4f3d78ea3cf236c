#include "ingest/kernel_roles.h"

#include <algorithm>
#include <initializer_list>
#include <optional>

namespace dwell {
namespace {

// Kernels rename and inline functions freely, so each list has several prefixes for one thing.
using Prefixes = std::initializer_list<std::string_view>;

const Prefixes kTracing{
    "bpf_prog_",          "bpf_trace_run",     "__bpf_trace_",     "__traceiter_",
    "bpf_get_stack",      "__bpf_get_stack",   "bpf_trampoline_",  "trace_call_bpf",
    "perf_trace_",        "kprobe_",           "opt_pre_handler",  "aggr_pre_handler",
    "optimized_callback", "ftrace_trampoline", "ftrace_regs_call", "ftrace_ops_",
    "arch_ftrace_ops_"};
// A probe that is a breakpoint is entered through these.
const Prefixes kBreakpoint{"do_int3", "exc_int3", "asm_exc_int3"};
// Tracing frames lie near the top, though some of them have no symbol.
constexpr std::size_t kDeepestTracingFrame = 12;

const Prefixes kHardInterrupt{"sysvec_",     "common_interrupt",        "fred_sysvec_",
                              "asm_sysvec_", "asm_common_interrupt",    "asm_fred_entrypoint",
                              "fred_extint", "xen_pv_evtchn_do_upcall", "fred_entry_from_"};
const Prefixes kSoftInterrupt{"handle_softirqs", "__do_softirq"};
const Prefixes kSending{"__dev_queue_xmit", "ip_finish_output", "ip6_finish_output", "netif_rx"};

const Prefixes kTimer{"hrtimer_wakeup",    "__hrtimer_run_queues", "hrtimer_interrupt",
                      "process_timeout",   "call_timer_fn",        "__run_timers",
                      "run_timer_softirq", "timerfd_tmrproc",      "posix_timer_fn",
                      "it_real_fn"};
const Prefixes kDisk{
    "bio_endio",        "blk_update_request",      "blk_mq_end_request", "blk_complete_reqs",
    "blk_done_softirq", "blk_mq_complete_request", "scsi_end_request",   "nvme_irq",
    "virtblk_done",     "iomap_dio_complete_work", "iomap_finish_ioend", "ext4_end_io",
    "xfs_end_io",       "xlog_ioend_work",         "btrfs_end_bio",      "btrfs_finish_ordered_io"};
const Prefixes kNetwork{"net_rx_action", "__napi_poll", "__netif_receive_skb", "tcp_v4_rcv",
                        "tcp_v6_rcv",    "tcp_rcv_",    "udp_queue_rcv",       "udpv6_queue_rcv"};

bool is_one_of(std::string_view function, Prefixes prefixes) {
  return std::any_of(prefixes.begin(), prefixes.end(),
                     [&](std::string_view prefix) { return function.starts_with(prefix); });
}

// The size of the list if there is none.
std::size_t position_of(KernelFunctions functions, Prefixes prefixes) {
  return std::find_if(functions.begin(), functions.end(),
                      [&](std::string_view function) { return is_one_of(function, prefixes); }) -
         functions.begin();
}

std::optional<WakerKind> device_among(KernelFunctions functions) {
  for (const std::string_view function : functions) {
    if (is_one_of(function, kTimer)) return WakerKind::timer;
    if (is_one_of(function, kDisk)) return WakerKind::disk;
    if (is_one_of(function, kNetwork)) return WakerKind::network;
  }
  return std::nullopt;
}

WakeCause interrupt(KernelFunctions functions) {
  return {device_among(functions).value_or(WakerKind::irq), true, functions.size()};
}

}  // namespace

std::size_t tracing_frames(KernelFunctions functions) {
  std::size_t count = 0;
  for (std::size_t i = 0; i < std::min(functions.size(), kDeepestTracingFrame); ++i) {
    // Beyond an interrupt's entry lies other work, even if that is tracing too.
    if (is_one_of(functions[i], kHardInterrupt)) break;
    const bool adjoins = count > 0 && count == i;
    if (is_one_of(functions[i], kTracing) || (adjoins && is_one_of(functions[i], kBreakpoint))) {
      count = i + 1;
    }
  }
  return count;
}

WakeCause cause_of_wake(KernelFunctions functions) {
  // This takes in a softirq that runs as the interrupt returns.
  if (std::size_t end = position_of(functions, kHardInterrupt); end < functions.size()) {
    while (end < functions.size() && is_one_of(functions[end], kHardInterrupt)) ++end;
    return interrupt(functions.first(end));
  }
  if (const std::size_t entry = position_of(functions, kSoftInterrupt); entry < functions.size()) {
    const WakeCause cause = interrupt(functions.first(entry + 1));
    // A packet for this machine is received in a softirq on top of the call that sends it.
    const bool sending = position_of(functions.subspan(entry), kSending) < functions.size() - entry;
    if (cause.kind != WakerKind::network || !sending) return cause;
  }
  return {device_among(functions).value_or(WakerKind::thread), false, functions.size()};
}

}  // namespace dwell
