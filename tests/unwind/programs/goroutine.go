// Stops itself three calls deep in a goroutine.
package main

import "syscall"

//go:noinline
func descend(depth int) {
	if depth > 0 {
		descend(depth - 1)
		return
	}
	syscall.Tgkill(syscall.Getpid(), syscall.Gettid(), syscall.SIGSTOP)
}

func init() {
	// Package initialisation runs on the main thread, which is the one that the test traces.
	descend(2)
}

func main() {}
