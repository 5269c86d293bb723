package main

import (
	"strings"
	"testing"

	"github.com/pihost/pihost/host"
	"github.com/pihost/pihost/plugins"
)

func TestDiffBlamesOnlyARecordingInDoubt(t *testing.T) {
	mismatch := plugins.Finding{Message: "other bytes", Calls: []plugins.Party{{Stack: []plugins.Frame{{Line: 7}}}}}
	doubted := host.Result{Findings: []plugins.Finding{{Kind: host.DoubtNotice, Warning: true}}}
	for name, c := range map[string]struct {
		differing, agreeing host.Result
		want                bool
	}{
		"the recording that differs": {differing: doubted, want: true},
		"the other recording":        {agreeing: doubted},
	} {
		first, second := &side{name: "first"}, &side{name: "second"}
		agrees := &comparison{recordedOn: first, replayedOn: second, original: c.agreeing}
		differs := &comparison{recordedOn: second, replayedOn: first, original: c.differing}
		differs.replay = host.Result{ExitCode: 1, Findings: []plugins.Finding{mismatch}}
		var report strings.Builder
		_ = reportDiff(&report, agrees, differs) // the error is only the exit status
		if text := report.String(); !strings.Contains(text, "other bytes") || strings.Contains(text, "may be to blame") != c.want {
			t.Errorf("with doubt in %s, the report is:\n%s", name, text)
		}
	}
}
