package confine

import (
	"os"
	"slices"
	"strings"

	seccomp "github.com/elastic/go-seccomp-bpf"
	"github.com/elastic/go-seccomp-bpf/arch"
	"golang.org/x/sys/unix"
)

// allowedCalls are what the Go runtime, the C library and a GPU driver need, on
// any architecture. Those that take a path are bounded by Landlock; those that
// it does not bound, such as chmod, are left out.
const allowedCalls = `
	futex futex_waitv sched_yield nanosleep clock_nanosleep read write pread64 pwrite64 readv writev preadv pwritev
	lseek close close_range dup dup2 dup3 fcntl flock fsync fdatasync ftruncate fallocate fadvise64 ioctl
	open openat openat2 creat getdents64 mkdir mkdirat rmdir unlink unlinkat rename renameat renameat2 link linkat
	stat lstat fstat fstatat newfstatat statx statfs fstatfs access faccessat faccessat2 readlink readlinkat getcwd umask
	brk mmap munmap mremap mprotect madvise mincore msync mlock munlock memfd_create membarrier mbind get_mempolicy set_mempolicy
	poll ppoll select pselect6 epoll_create epoll_create1 epoll_ctl epoll_wait epoll_pwait epoll_pwait2 eventfd eventfd2 pipe pipe2
	sendmsg recvmsg sendto recvfrom shutdown getsockopt getsockname getpeername
	clone clone3 exit exit_group set_robust_list set_tid_address rseq arch_prctl prctl restart_syscall
	rt_sigaction rt_sigprocmask rt_sigreturn sigaltstack tgkill
	sched_getaffinity sched_setaffinity sched_getparam sched_getscheduler sched_get_priority_max sched_get_priority_min getcpu
	clock_gettime clock_getres gettimeofday time times timer_create timer_settime timer_delete setitimer
	getpid getppid gettid getuid geteuid getgid getegid getrlimit prlimit64 getrusage getpriority getrandom sysinfo uname`

// filterCalls loads two filters, since the library's rules on arguments are only safe as refusals.
func filterCalls(extra []string) error {
	machine, err := arch.GetInfo("")
	if err != nil {
		return err
	}
	allowed := slices.DeleteFunc(append(strings.Fields(allowedCalls), extra...), func(name string) bool {
		_, exists := machine.SyscallNames[name]
		return !exists
	})
	for _, policy := range []seccomp.Policy{
		{DefaultAction: seccomp.ActionAllow, Syscalls: refusals()},
		{DefaultAction: seccomp.ActionErrno, Syscalls: []seccomp.SyscallGroup{{Action: seccomp.ActionAllow, Names: allowed}}},
	} {
		// No new privileges is already set, on every thread, by Landlock.
		if err := seccomp.LoadFilter(seccomp.Filter{Flag: seccomp.FilterFlagTSync, Policy: policy}); err != nil {
			return err
		}
	}
	return nil
}

// fioSetOwn is FIOSETOWN of asm-generic/sockios.h, which package unix lacks.
const fioSetOwn = 0x8901

func refusals() []seccomp.SyscallGroup {
	when := func(call string, conditions ...seccomp.Condition) seccomp.NameWithConditions {
		return seccomp.NameWithConditions{Name: call, Conditions: conditions}
	}
	arg := func(index uint32, is seccomp.Operation, value uint64) seccomp.Condition {
		return seccomp.Condition{Argument: index, Operation: is, Value: value}
	}
	// The kernel reads only the low half of these arguments, so the high half
	// must not disguise one. A sign-extended value is none of those refused.
	disguised := func(call string, index uint32) seccomp.NameWithConditions {
		return when(call, arg(index, seccomp.GreaterThan, 1<<32-1), arg(index, seccomp.BitsNotSet, 1<<31))
	}
	return []seccomp.SyscallGroup{
		// Its flags are in memory, out of a filter's reach. The C library then uses clone.
		{Action: seccomp.ActionErrno | seccomp.Action(unix.ENOSYS), Names: []string{"clone3"}},
		{Action: seccomp.ActionErrno, NamesWithCondtions: []seccomp.NameWithConditions{
			when("clone", arg(0, seccomp.BitsNotSet, unix.CLONE_THREAD)),
			when("prlimit64", arg(0, seccomp.NotEqual, 0)),
			// It must still die with the supervisor.
			when("prctl", arg(0, seccomp.Equal, unix.PR_SET_PDEATHSIG)), disguised("prctl", 0),
			when("tgkill", arg(0, seccomp.NotEqual, uint64(os.Getpid()))),
			// These would have the kernel signal another process.
			when("fcntl", arg(1, seccomp.Equal, unix.F_SETOWN)), when("fcntl", arg(1, seccomp.Equal, unix.F_SETOWN_EX)), disguised("fcntl", 1),
			when("ioctl", arg(1, seccomp.Equal, fioSetOwn)), when("ioctl", arg(1, seccomp.Equal, unix.SIOCSPGRP)),
			// These would type into the user's terminal.
			when("ioctl", arg(1, seccomp.Equal, unix.TIOCSTI)), when("ioctl", arg(1, seccomp.Equal, unix.TIOCLINUX)), disguised("ioctl", 1),
		}},
	}
}
