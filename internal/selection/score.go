package selection

import (
	"math/bits"
	"slices"

	"github.com/pihost/pihost/abi"
	"github.com/pihost/pihost/internal/fix"
)

// DPC++'s points.
const (
	askedTypePoints = 1000
	imagePoints     = 1000
	levelZeroPoints = 50
)

var kindPoints = map[string]int{"gpu": 500, "cpu": 300, "fpga": 75}

// Term is one part of a score.
type Term struct {
	Points int    `json:"points"`
	Reason string `json:"reason"`
}

// Score says how much a selector wants a device. The first term is for the
// device's type, and the rest are its preference. A rejected device has none.
type Score []Term

// Total is the sum of the terms.
func (s Score) Total() int {
	total := 0
	for _, term := range s {
		total += term.Points
	}
	return total
}

func (s Score) beats(other Score) bool {
	switch {
	case len(s) == 0 || len(other) == 0:
		return len(s) > 0
	case s.Total() != other.Total():
		return s.Total() > other.Total()
	}
	return s[1:].Total() > other[1:].Total()
}

// Rate scores a device for a guest that asks for one of types and holds images for targets.
func Rate(p Platform, d Device, types abi.DeviceType, targets, reverted []string) Score {
	anyType := types&abi.DeviceTypeDefault != 0
	kind := KindName(d.Info.Type)
	var score Score
	switch {
	case !anyType && types&d.Info.Type == 0:
		return nil
	case p.Info.Backend == abi.BackendESIMD:
		return Score{{0, "is the ESIMD emulator"}}
	case !anyType && bits.OnesCount64(uint64(types)) == 1:
		score = Score{{askedTypePoints, "has the type asked for"}}
	default:
		score = Score{{kindPoints[kind], "has the type " + kind}}
	}
	runs := slices.IndexFunc(targets, func(target string) bool { return slices.Contains(d.Info.Targets, target) })
	if runs >= 0 && !slices.Contains(reverted, fix.SelectByImage) {
		score = append(score, Term{imagePoints, "runs the " + targets[runs] + " image"})
	}
	if p.Info.Backend == abi.BackendLevelZero {
		score = append(score, Term{levelZeroPoints, "is on Level Zero"})
	}
	return score
}

// Choose is the default selector. It returns the indices of the device with the
// best score. A tie goes to the higher preference, and then to the first listed.
func Choose(platforms []Platform, types abi.DeviceType, targets []string, reverted []string) (platform, device int, ok bool) {
	var best Score
	for p := range platforms {
		for d, candidate := range platforms[p].Devices {
			if score := Rate(platforms[p], candidate, types, targets, reverted); score.beats(best) {
				best, platform, device = score, p, d
			}
		}
	}
	return platform, device, best != nil
}
