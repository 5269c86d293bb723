package host

import (
	"errors"
	"fmt"
	"maps"
	"os"
	"regexp"
	"slices"
	"strings"

	"github.com/pihost/pihost/plugins"
)

// cutSettings splits an entry of [Config.Backends]. A comma that no KEY= follows is part of a path.
func cutSettings(entry string) (name string, settings plugins.Settings, err error) {
	if !strings.Contains(entry, "=") {
		return entry, settings, nil
	}
	keys := regexp.MustCompile(`,\s*([\w-]+)=`).FindAllStringSubmatchIndex(entry, -1)
	settings.Values = map[string]string{}
	name = entry
	for _, at := range slices.Backward(keys) {
		key := name[at[2]:at[3]]
		if _, repeated := settings.Values[key]; repeated {
			return name[:keys[0][0]], settings, fmt.Errorf("%s is set twice", key)
		}
		// An empty variable in a script must not stand for the default.
		if name, settings.Values[key] = name[:at[0]], name[at[1]:]; settings.Values[key] == "" {
			return entry[:keys[0][0]], settings, fmt.Errorf("%s is set to nothing", key)
		}
	}
	settings.Folder, err = os.Getwd()
	return name, settings, err
}

func checkSettings(settings plugins.Settings, known []string) error {
	for _, key := range slices.Sorted(maps.Keys(settings.Values)) {
		if len(known) == 0 {
			return errors.New("it takes no settings")
		}
		if !slices.Contains(known, key) {
			return fmt.Errorf("it has no setting %s, only %s", key, strings.Join(known, ", "))
		}
	}
	return nil
}
