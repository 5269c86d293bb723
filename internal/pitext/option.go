package pitext

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/pihost/pihost/internal/fix"
	"github.com/pihost/pihost/internal/inject"
	"github.com/pihost/pihost/internal/suggest"
	"github.com/pihost/pihost/plugins"
	"github.com/pihost/pihost/plugins/mock/profile"
)

// Option is a flag of `pihost run` that the file asks for: one of [OptionNames].
type Option struct{ Name, Value string }

// OptionNames are the flags of `pihost run` that a file may ask for. None of
// them grants it anything. A profile is a built-in one's name, or the text of one.
var OptionNames = []string{"profile", "seed", "sync", "check", "shared", "revert", "inject", "device"}

// CheckOption returns a value, which may be in any letter case, as its flag spells it.
// A profile's text and a device selector are checked where they are used.
func CheckOption(name, value string) (string, error) {
	switch name {
	case "profile":
		if !strings.Contains(value, "\n") {
			return choose("built-in profile", value, profile.Names())
		}
	case "shared":
		return choose("mode of shared memory", value, []string{string(plugins.SharedPlain), string(plugins.SharedManaged)})
	case "revert":
		return choose("fix", value, fix.Names())
	case "sync", "check":
		if _, err := strconv.ParseBool(value); err != nil {
			return "", fmt.Errorf("expected true or false, and found %s", quoted(value))
		}
	case "seed":
		if _, err := strconv.ParseUint(value, 0, 64); err != nil {
			return "", fmt.Errorf("%s is not a seed: write a whole number, 0 or above", quoted(value))
		}
	case "inject":
		_, err := inject.Parse(value)
		return value, err
	}
	return value, nil
}

func choose(noun, value string, choices []string) (string, error) {
	for _, choice := range choices {
		if strings.EqualFold(choice, strings.TrimSpace(value)) {
			return choice, nil
		}
	}
	return "", fmt.Errorf("there is no %s %s: %s", noun, quoted(value), suggest.Closest(value, slices.Values(choices), "they are "+strings.Join(choices, ", ")))
}
