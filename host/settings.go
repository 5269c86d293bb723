package host

import (
	"errors"
	"fmt"
	"maps"
	"os"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/pihost/pihost/internal/control"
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

// explainMismatch says which side to upgrade. go-plugin gives the versions only as text.
func explainMismatch(err error) error {
	found := regexp.MustCompile(`incompatible API version with plugin\. Plugin version: (\d+)`).FindStringSubmatch(err.Error())
	if found == nil {
		return err
	}
	ours := control.Handshake.ProtocolVersion
	remedy := "upgrade the backend, or rebuild it against this release of github.com/pihost/pihost"
	if theirs, _ := strconv.ParseUint(found[1], 10, 64); theirs > uint64(ours) {
		remedy = "upgrade pihost"
	}
	return fmt.Errorf("it speaks version %s of the backend protocol, and this pihost version %d: %s", found[1], ours, remedy)
}
