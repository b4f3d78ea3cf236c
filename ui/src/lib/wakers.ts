/** By `waker_kind`, for a waker that has no name. */
export const WAKERS: Record<string, string> = {
  thread: "a thread that was not recorded",
  timer: "a timer",
  disk: "the disk",
  network: "the network",
  irq: "an interrupt",
};
