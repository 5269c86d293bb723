package mirror_test

import (
	"fmt"
	"os"
	"os/exec"
	"runtime"
	"strings"
	"syscall"
	"testing"
	"unsafe"

	"golang.org/x/sys/unix"
)

// A system is a set of conditions that a test runs under.
type system string

const (
	usual        system = "usual"
	oneCore      system = "one-core"
	ordinaryUser system = "ordinary-user"
	oldKernel    system = "old-kernel"
	refused      system = "userfaultfd-refused"

	systemVariable = "MIRROR_TEST_SYSTEM"
	nobody         = 65534
)

func currentSystem() system { return system(os.Getenv(systemVariable)) }

// onSystems runs a test on each system. For all but the usual one it runs in a
// copy of this process, whose children inherit the conditions.
func onSystems(t *testing.T, test func(*testing.T), systems ...system) {
	for _, s := range systems {
		t.Run(string(s), func(t *testing.T) {
			if s == usual || s == currentSystem() {
				test(t)
			} else {
				rerun(t, s)
			}
		})
	}
}

func rerun(t *testing.T, s system) {
	cmd := exec.Command("/proc/self/exe", "-test.v", "-test.timeout=3m", "-test.run=^"+strings.ReplaceAll(t.Name(), "/", "$/^")+"$")
	cmd.Args = append(cmd.Args, fmt.Sprint("-seeds=", *seeds))
	cmd.Env = append(os.Environ(), systemVariable+"="+string(s), "GORACE=atexit_sleep_ms=0")
	cmd.SysProcAttr = &syscall.SysProcAttr{Pdeathsig: syscall.SIGKILL}
	if s == ordinaryUser {
		if os.Getuid() != 0 {
			t.Skip("the other runs are an ordinary user's already")
		}
		cmd.SysProcAttr.Credential = &syscall.Credential{Uid: nobody, Gid: nobody}
		cmd.Dir = "/"
	}
	runtime.LockOSThread() // for good, so that the thread and its affinity end with this test
	if s == oneCore {
		var allowed, one unix.CPUSet
		must(t, unix.SchedGetaffinity(0, &allowed))
		for cpu := 0; one.Count() == 0; cpu++ {
			if allowed.IsSet(cpu) {
				one.Set(cpu)
			}
		}
		must(t, unix.SchedSetaffinity(0, &one))
	}
	output, err := cmd.CombinedOutput()
	switch {
	case err == nil && strings.Contains(string(output), "--- SKIP: "+t.Name()+" "):
		t.Skipf("%s", output)
	case err != nil || !strings.Contains(string(output), "--- PASS: "+t.Name()+" "):
		t.Fatalf("%v\n%s", err, output)
	}
}

// refuseUserfaultfd does to this process and its children what Docker's default profile does.
func refuseUserfaultfd() error {
	filter := []unix.SockFilter{
		{Code: unix.BPF_LD | unix.BPF_W | unix.BPF_ABS}, // the call's number
		{Code: unix.BPF_JMP | unix.BPF_JEQ | unix.BPF_K, K: unix.SYS_USERFAULTFD, Jf: 1},
		{Code: unix.BPF_RET | unix.BPF_K, K: unix.SECCOMP_RET_ERRNO | uint32(unix.EPERM)},
		{Code: unix.BPF_RET | unix.BPF_K, K: unix.SECCOMP_RET_ALLOW},
	}
	program := unix.SockFprog{Len: uint16(len(filter)), Filter: &filter[0]}
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	if err := unix.Prctl(unix.PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0); err != nil {
		return err
	}
	_, _, errno := unix.Syscall(unix.SYS_SECCOMP, unix.SECCOMP_SET_MODE_FILTER, unix.SECCOMP_FILTER_FLAG_TSYNC, uintptr(unsafe.Pointer(&program)))
	if errno != 0 {
		return errno
	}
	return nil
}

func must(t testing.TB, err error) {
	if err != nil {
		t.Helper()
		t.Fatal(err)
	}
}
