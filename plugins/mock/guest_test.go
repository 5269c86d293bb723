package mock_test

import (
	"os"
	"strings"
	"testing"

	"github.com/pihost/pihost/host"
	"github.com/pihost/pihost/internal/guesttest"
	"github.com/pihost/pihost/plugins"
)

func TestMain(m *testing.M) {
	host.Main()
	os.Exit(m.Run())
}

const faultsGuest = "plugins/mock/testdata/faults"

func TestGuestsAreFoundOutUntilMended(t *testing.T) {
	module := guesttest.Go(t, faultsGuest)
	for kind, inKernel := range map[string]bool{
		"out-of-bounds": true, "illegal-address": true, "misaligned": true, "use-after-free": true, "unwritten": false, "race": true,
		"guest-write": false, "managed-access": false, "shared-race": true, "divergent-barrier": true, "deadlock": true,
	} {
		t.Run(kind, func(t *testing.T) {
			t.Parallel()
			config := host.Config{Args: []string{"faults", kind}, Options: on("gtx1660-windows", checked)}
			if kind != "managed-access" {
				config.Profile = nil
			}
			out := guesttest.Checking.Run(t, module, config)
			if out.Status() != 123 || len(out.Findings) != 1 || out.Findings[0].Kind != kind {
				t.Fatalf("status %d, findings %v\n%s", out.Status(), out.Findings, out.Stderr)
			}
			finding := out.Findings[0]
			report := strings.Join(finding.Lines(), "\n")
			if t.Log(report); !strings.Contains(report, "at main.") {
				t.Error("the report has no place in the guest")
			}
			if inKernel && (finding.Thread == nil || finding.Thread.PTXLine == 0) {
				t.Error("the report has no place in the kernel")
			}

			config.Args = append(config.Args, "mended")
			for _, shared := range []plugins.SharedMode{plugins.SharedManaged, plugins.SharedPlain} {
				guesttest.Target{Options: plugins.Options{Check: true, Shared: shared}}.Run(t, module, config).MustBeClean(t)
			}
		})
	}
}

func TestGuestsSeeTheSchedule(t *testing.T) {
	module := guesttest.Go(t, faultsGuest)
	output := func(seed uint64, args ...string) string {
		out := guesttest.Checking.Run(t, module, host.Config{Args: append([]string{"faults"}, args...), Options: plugins.Options{Seed: seed}})
		out.MustBeClean(t)
		return out.Stdout
	}
	if early, late := output(0, "stale"), output(0, "stale", "mended"); early != "0\n" || late != "1\n" {
		t.Errorf("before a wait the guest read %q, and after one %q", early, late)
	}
	if first, again, other := output(5, "times"), output(5, "times"), output(6, "times"); first != again || first == other {
		t.Errorf("seed 5 gave\n%sand then\n%sand seed 6\n%s", first, again, other)
	}
	output(0, "spin")
	output(0, "callback")
}
