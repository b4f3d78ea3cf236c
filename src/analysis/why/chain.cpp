#include "analysis/why/chain.h"

#include <array>

namespace dwell::why {

std::string_view name_of(Cause cause) {
  switch (cause) {
    case Cause::code: return "code";
    case Cause::cpu: return "cpu";
    case Cause::throttling: return "throttling";
    case Cause::disk: return "disk";
    case Cause::network: return "network";
    case Cause::timer: return "timer";
    case Cause::interrupt: return "interrupt";
    default: return "unknown";
  }
}

std::string_view reason_of(Cause cause) {
  switch (cause) {
    case Cause::no_waker: return "no waker was seen";
    case Cause::outside: return "the waker was not recorded";
    case Cause::unborn: return "before the waker's life began";
    case Cause::lost: return "events were lost";
    case Cause::open: return "still waiting at the end";
    case Cause::short_waits: return "waits shorter than --min-wait";
    case Cause::cycle: return "the wakers form a cycle";
    case Cause::too_deep: return "the chain is too long";
    default: return "";
  }
}

std::string_view name_of(Holder holder) {
  constexpr std::array kNames{"", "thread", "meanwhile", "other", "idle", "unseen"};
  return kNames.at(raw(holder));
}

}  // namespace dwell::why
