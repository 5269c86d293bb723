package wire

import (
	"unsafe"

	"golang.org/x/sys/unix"
)

// abort ends the process as C's abort does, by SIGABRT and with no Go stack dump.
func abort(why string) error {
	_, _ = unix.Write(unix.Stderr, []byte(why+"\n"))
	var defaultAction [4]uint64
	const signalSetSize = 8
	_, _, _ = unix.RawSyscall6(unix.SYS_RT_SIGACTION, uintptr(unix.SIGABRT), uintptr(unsafe.Pointer(&defaultAction)), 0, signalSetSize, 0, 0)
	// A core dump would hold all of the guest's memory file.
	_ = unix.Prctl(unix.PR_SET_DUMPABLE, 0, 0, 0, 0)
	return unix.Tgkill(unix.Getpid(), unix.Gettid(), unix.SIGABRT)
}
