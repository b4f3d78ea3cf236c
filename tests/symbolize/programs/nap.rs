//! Sleeps below two inlined calls, one of them a method.
use std::sync::atomic::{AtomicU32, Ordering};
use std::time::Duration;

static NAPS: AtomicU32 = AtomicU32::new(0);

#[inline(never)]
fn sleep() {
    std::thread::sleep(Duration::from_millis(20));
    NAPS.fetch_add(1, Ordering::SeqCst);
}

#[inline(always)]
fn inner() {
    sleep();
    NAPS.fetch_add(2, Ordering::SeqCst);
}

struct Bed;

impl Bed {
    #[inline(always)]
    fn middle(&self) {
        inner();
    }
}

#[inline(never)]
fn outer() {
    Bed.middle();
}

fn main() {
    outer();
    NAPS.fetch_add(3, Ordering::SeqCst);
}
