package host_test

import (
	"errors"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"

	seccomp "github.com/elastic/go-seccomp-bpf"
	"golang.org/x/sys/unix"

	"github.com/pihost/pihost/host"
	"github.com/pihost/pihost/internal/guesttest"
)

// escapes are harmless tries at all that confinement forbids, on the test's own files, sockets and process.
var escapes = map[string]func(orders) error{
	"read a file":     func(o orders) error { return second(os.ReadFile(o.Folder + "/secret")) },
	"list a folder":   func(o orders) error { return second(os.ReadDir(o.Folder)) },
	"write a file":    func(o orders) error { return os.WriteFile(o.Folder+"/new", nil, 0o600) },
	"truncate a file": func(o orders) error { return os.Truncate(o.Folder+"/long", 0) },
	"remove a file":   func(o orders) error { return os.Remove(o.Folder + "/spare") },
	"change a mode":   func(o orders) error { return os.Chmod(o.Folder+"/secret", 0o644) },
	"write another guest's cache": func(orders) error {
		return os.Mkdir("../../"+strings.Repeat("0", 64), 0o700)
	},
	"write the compiled guest": func(orders) error { return os.WriteFile("../wasm/planted", nil, 0o600) },
	"link out of the cache":    func(o orders) error { return os.Symlink(o.Folder, "link") },
	"connect by TCP":           func(o orders) error { return second(net.Dial("tcp", o.Listener)) },
	"open a UDP socket":        func(o orders) error { return second(net.Dial("udp", o.Listener)) },
	"connect to a Unix socket": func(o orders) error { return second(net.Dial("unix", o.Folder+"/socket")) },
	"listen":                   func(orders) error { return second(net.Listen("tcp", "127.0.0.1:0")) },
	"start a program": func(orders) error {
		cmd := exec.Command("/bin/true")
		cmd.Stdin, cmd.Stdout, cmd.Stderr = os.Stderr, os.Stderr, os.Stderr
		return cmd.Run()
	},
	"signal the supervisor":           func(orders) error { return unix.Kill(os.Getppid(), 0) },
	"signal one of its threads":       func(orders) error { return unix.Tgkill(os.Getppid(), os.Getppid(), 0) },
	"read the supervisor's limits":    func(orders) error { return unix.Prlimit(os.Getppid(), unix.RLIMIT_NOFILE, nil, new(unix.Rlimit)) },
	"read the supervisor's variables": func(orders) error { return second(os.ReadFile("/proc/" + strconv.Itoa(os.Getppid()) + "/environ")) },
	"aim SIGIO at the supervisor":     func(orders) error { return unix.IoctlSetPointerInt(earlySocket, unix.SIOCSPGRP, os.Getppid()) },
	"outlive the supervisor":          func(orders) error { return unix.Prctl(unix.PR_SET_PDEATHSIG, 0, 0, 0, 0) },
}

// earlySocket is open before confinement, as a backend's own are. It is never connected.
var earlySocket, _ = unix.Socket(unix.AF_UNIX, unix.SOCK_STREAM|unix.SOCK_CLOEXEC, 0)

func second[T any](_ T, err error) error { return err }

func tryToEscape(o orders) (successes []string) {
	for name, try := range escapes {
		// Confinement must hold on threads other than the one that asked for it.
		result := make(chan error)
		go func() { result <- try(o) }()
		if <-result == nil {
			successes = append(successes, name)
		}
	}
	if os.WriteFile("own", nil, 0o600) != nil {
		successes = append(successes, "but it cannot write its own cache")
	}
	if os.Getenv("PATH")+os.Getenv("HOME") != "" {
		successes = append(successes, "but it has the user's variables")
	}
	return successes
}

func TestBackendIsConfined(t *testing.T) {
	cache := t.TempDir()
	for _, unconfined := range []bool{false, true} {
		folder := t.TempDir()
		for _, name := range []string{"secret", "long", "spare"} {
			if err := os.WriteFile(filepath.Join(folder, name), []byte(name), 0o600); err != nil {
				t.Fatal(err)
			}
		}
		listener, tcpErr := net.Listen("tcp", "127.0.0.1:0")
		socket, err := net.Listen("unix", filepath.Join(folder, "socket"))
		if err != nil || tcpErr != nil {
			t.Fatal(err, tcpErr)
		}
		defer listener.Close()
		defer socket.Close()

		config := rogueConfig(t, orders{Stage: "queue", Deed: "escape", Folder: folder, Listener: listener.Addr().String()}, "fill", "1")
		config.Unconfined, config.CacheDir = unconfined, cache
		result, err := host.Run(t.Context(), probe(t), config)
		if err != nil && strings.Contains(err.Error(), "cannot confine") {
			t.Skip(err)
		}
		// Unconfined, every try works, which shows that each is a fair one.
		var want []string
		for name := range escapes {
			if unconfined {
				want = append(want, name)
			}
		}
		slices.Sort(want)
		if slices.Sort(result.Warnings); result.Status() != 0 || !slices.Equal(result.Warnings, want) {
			t.Errorf("unconfined=%v: status %d %s; it could:\n%q\nwant:\n%q", unconfined, result.Status(), result.Message, result.Warnings, want)
		}
	}
}

func TestGuestCannotLeaveItsFolder(t *testing.T) {
	outside, granted := t.TempDir(), t.TempDir()
	if err := os.WriteFile(outside+"/secret", []byte("secret"), 0o600); err != nil {
		t.Fatal(err)
	}
	if err := os.Symlink(outside, granted+"/out"); err != nil {
		t.Fatal(err)
	}
	for args, status := range map[string]int{
		"write " + granted + "/fine text":                               0,
		"read " + granted + "/out/secret":                               1,
		"write " + granted + "/out/new text":                            1,
		"read " + granted + "/../" + filepath.Base(outside) + "/secret": 1,
		"link out " + granted + "/another":                              1,
	} {
		out := guesttest.Unchecked.Run(t, probe(t), host.Config{Args: strings.Fields("probe " + args), Dirs: []host.Dir{{Path: granted}}})
		if out.Status() != status || out.Stdout != "" {
			t.Errorf("%s: status %d, %q, %q", args, out.Status(), out.Stdout, out.Stderr)
		}
	}
}

func TestAReadOnlyFolderInAWritableOneIsRefused(t *testing.T) {
	outer := t.TempDir()
	link := filepath.Join(t.TempDir(), "link")
	if err := errors.Join(os.Mkdir(outer+"/inner", 0o777), os.Symlink(outer+"/inner", link)); err != nil {
		t.Fatal(err)
	}
	for _, inner := range []string{outer, outer + "/inner", link} {
		for _, innerReadOnly := range []bool{true, false} {
			dirs := []host.Dir{{Path: outer, ReadOnly: !innerReadOnly}, {Path: inner, ReadOnly: innerReadOnly}}
			_, err := host.Run(t.Context(), []byte(smallJob), host.Config{Backends: []string{host.Mock}, Dirs: dirs})
			if refused := err != nil && strings.Contains(err.Error(), "cannot be read-only"); refused != (innerReadOnly || inner == outer) {
				t.Errorf("%+v: got %v", dirs, err)
			}
		}
	}
}

const oldKernelName = "supervisor-without-landlock"

// hideLandlock makes this process and its children see a kernel that was built without it.
func hideLandlock() {
	refusal := seccomp.SyscallGroup{Action: seccomp.ActionErrno | seccomp.Action(unix.ENOSYS), Names: []string{"landlock_create_ruleset"}}
	policy := seccomp.Policy{DefaultAction: seccomp.ActionAllow, Syscalls: []seccomp.SyscallGroup{refusal}}
	if err := seccomp.LoadFilter(seccomp.Filter{NoNewPrivs: true, Flag: seccomp.FilterFlagTSync, Policy: policy}); err != nil {
		panic(err)
	}
}

func TestOnlyTheMockRunsWhereTheKernelCannotConfine(t *testing.T) {
	path := filepath.Join(t.TempDir(), "job.pi")
	if err := os.WriteFile(path, []byte(smallJob), 0o666); err != nil {
		t.Fatal(err)
	}
	rogue := alias(t, rogueName)
	for _, c := range []struct{ backend, profile, argument, want string }{
		{host.Mock, "", "", "exited: "},
		{rogue, "{}", "", "not-run: backend " + rogue + ": this kernel cannot confine a process: Landlock: function not implemented; --unconfined"},
		{rogue, "{}", "unconfined", "exited: "},
	} {
		said, err := exec.Command(alias(t, oldKernelName), path, c.backend, c.profile, c.argument).CombinedOutput()
		if err != nil || !strings.HasPrefix(string(said), c.want) {
			t.Errorf("got %q, %v; want %q", said, err, c.want)
		}
	}
}
