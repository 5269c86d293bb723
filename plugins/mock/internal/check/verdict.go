package check

import (
	"github.com/pihost/pihost/abi"
	"github.com/pihost/pihost/plugins"
)

// verdict is what the checker has found.
type verdict struct {
	// halted is the error of every command once a finding has ended the run.
	halted error
	// suspected is a finding that a race, not yet seen, may explain.
	suspected *plugins.Finding
	warned    map[warningKey]bool
}

// warningKey tells apart the places that a warning is given for.
type warningKey struct {
	site    plugins.SiteID
	kernel  string
	ptxLine int
}

func (k *Checker) warn(c *command, ptxLine int, finding plugins.Finding) {
	key := warningKey{c.origin.Site, c.kernel, ptxLine}
	if k.warned[key] {
		return
	}
	if k.warned == nil {
		k.warned = map[warningKey]bool{}
	}
	k.warned[key], finding.Warning = true, true
	k.host.Report(finding)
}

// halt ends the run with a finding.
func (k *Checker) halt(finding plugins.Finding) {
	k.host.Report(finding)
	k.halted = abi.Errorf(abi.ErrCommandExecutionFailure, "%s: %s", finding.Kind, finding.Message)
	for _, c := range k.pending {
		if !hasRun(c) {
			k.refuse(c, k.halted)
		}
	}
}

// suspect holds a finding back while every command that does not depend on its
// own runs. A read of unwritten memory, or a wild address, often comes from a
// missing wait, and then the race is the better report.
func (k *Checker) suspect(finding plugins.Finding) {
	if k.suspected == nil {
		k.suspected, k.awaited = &finding, false
		k.want(k.pending)
	}
}

func (k *Checker) reportSuspect() {
	if k.suspected != nil && k.halted == nil {
		k.halt(*k.suspected)
	}
}

// reportEndlessWait ends a run whose guest waits for target, which waits for a parked kernel.
func (k *Checker) reportEndlessWait(target *command) {
	for target.task.core == nil {
		target = firstPending(target.after)
	}
	core := target.task.core
	core.stop() // which makes the launch say where it spins
	k.halt(k.endlessWaitFinding(target, core.result.Wait))
}
