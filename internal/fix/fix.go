// Package fix names the guards that `--revert` can take out, so that the bug
// which each one mends shows again.
package fix

// The names of the fixes.
const (
	HintConcurrentAccess = "hint-concurrent-access"
	HintManagedOnly      = "hint-managed-only"
	AdviceReset          = "advice-reset"
	SelectByImage        = "select-by-image"
	USMAspects           = "usm-aspects"
)

// Fix is one guard.
type Fix struct {
	Name string `json:"name"`
	// Report is the letter of the founding report, and Upstream its fix in intel/llvm.
	Report   string `json:"report"`
	Upstream string `json:"upstream"`
	Summary  string `json:"summary"`
}

// All lists the fixes.
var All = []Fix{
	{HintConcurrentAccess, "A", "#5043, #6281", "ignore a hint on a device without concurrent managed access"},
	{HintManagedOnly, "B", "#5446, #6567", "ignore a hint on memory that is not managed"},
	{AdviceReset, "C", "#5536", "take advice 0 as a reset instead of passing it to the driver"},
	{SelectByImage, "D", "#1689", "prefer a device that runs the guest's images, and list native platforms before OpenCL twins"},
	{USMAspects, "E", "#18782", "claim system and atomic USM aspects only for the architectures that may have them"},
}

// Names lists the names of the fixes.
func Names() (names []string) {
	for _, f := range All {
		names = append(names, f.Name)
	}
	return names
}
