#!/bin/sh
# Usage: record.sh DWELL WORKLOAD, in the guest that scripts/make-fixtures boots.
#
# Makes the recordings of a release's fixtures, and prints an archive of them in base64.
set -e
dwell=$(realpath "$1")
hostname example
mkdir -p /srv/files
cp "$2" /srv/workload
cd /srv

record() {
  name=$1
  shift
  "$dwell" record -o "files/$name.dwell" -F 199 "$@" >/dev/null
}
record sampled -- ./workload in_turn finding_hot_lock wait_chain family
record rootless --backend perf -- ./workload in_turn held_ledger family
record traced --trace -- ./workload in_turn held_ledger slow_request phases wake_tree
record disk --trace -e syscalls:sys_enter_pwrite64 -- ./workload paused_writer /var/tmp 3 100 40
tar -cz files | base64 | sed 's/^/archive /'
