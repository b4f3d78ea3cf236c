// Sleeps in the kernel, below two inlined calls.
package main

import "syscall"

var naps int

//go:noinline
func napSleep() {
	length := syscall.Timespec{Nsec: 20000000}
	for syscall.Nanosleep(&length, &length) == syscall.EINTR {
	}
}

func napInner() {
	napSleep()
	naps++
}

func napMiddle() {
	napInner()
	naps++
}

//go:noinline
func napOuter() {
	napMiddle()
}

func main() {
	napOuter()
}
