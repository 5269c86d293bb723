package suite

import (
	"errors"
	"fmt"
	"io"
	"slices"
	"strconv"

	"github.com/pihost/pihost/host"
	"github.com/pihost/pihost/internal/pitext"
	"github.com/pihost/pihost/plugins"
	"github.com/pihost/pihost/plugins/mock/profile"
)

// optionsWithin is as far as a .pi file's options may reach.
const optionsWithin = 1 << 20

// textOptions are what a .pi file asks for, so that a recorded failure fails
// here too. A description and the command line both overrule them.
type textOptions struct {
	profile          *Target
	seed             uint64
	sync, unchecked  bool
	shared           plugins.SharedMode
	device           string
	reverted, inject []string
}

// readOptions returns the zero value for a guest that is not a .pi file.
func readOptions(guest file) (options textOptions, err error) {
	if !hasSuffix(guest.name, textSuffix) {
		return options, nil
	}
	opened, err := guest.open()
	if err != nil {
		return options, err
	}
	defer opened.Close()
	start, err := io.ReadAll(io.LimitReader(opened, optionsWithin))
	if err != nil {
		return options, err
	}
	list, err := pitext.ReadOptions(start)
	if mistake, ok := errors.AsType[*pitext.Error](err); ok {
		mistake.File = guest.path()
	}
	for _, option := range list {
		if err := options.set(option, guest); err != nil {
			return options, fmt.Errorf("%s: option %s: %w", guest.path(), option.Name, err)
		}
	}
	return options, err
}

// set takes an option that [pitext.CheckOption] has passed.
func (o *textOptions) set(option pitext.Option, guest file) (err error) {
	switch value := option.Value; option.Name {
	case "profile":
		o.profile, err = ownProfile(value, guest)
	case "seed":
		o.seed, err = strconv.ParseUint(value, 0, 64)
	case "sync":
		o.sync, err = strconv.ParseBool(value)
	case "check":
		var check bool
		check, err = strconv.ParseBool(value)
		o.unchecked = !check
	case "shared":
		o.shared = plugins.SharedMode(value)
	case "device":
		o.device = value
	case "revert":
		o.reverted = append(o.reverted, value)
	case "inject":
		o.inject = append(o.inject, value)
	}
	return err
}

// ownProfile takes a built-in profile's name or a profile's text, and never a path.
func ownProfile(value string, guest file) (*Target, error) {
	if slices.Contains(profile.Names(), value) {
		target, err := profileTarget(value)
		return &target, err
	}
	_, err := profile.Parse([]byte(value))
	return &Target{Name: "the profile in " + guest.path(), backend: host.Mock, profile: []byte(value), private: true, inline: true}, err
}

// overruled returns the flags that keep `pihost run` from taking up an option that a description dropped.
func (o *textOptions) overruled(config host.Config) (flags []string) {
	if len(o.reverted) > 0 && len(config.Reverted) == 0 {
		flags = append(flags, "--revert=")
	}
	if len(o.inject) > 0 && len(config.Inject) == 0 {
		flags = append(flags, "--inject=")
	}
	if o.sync && !config.Sync {
		flags = append(flags, "--sync=false")
	}
	return flags
}
