package suite

import (
	"cmp"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/pihost/pihost/abi"
	"github.com/pihost/pihost/host"
	"github.com/pihost/pihost/internal/aspects"
	"github.com/pihost/pihost/internal/pitext"
	"github.com/pihost/pihost/internal/tomlfile"
	"github.com/pihost/pihost/plugins"
	"github.com/pihost/pihost/plugins/mock/profile"
)

const descriptionFormat = 1

// settings are the keys that may stand at the top of a description or in a
// case. One that is left out is nil.
type settings struct {
	Guest          *string  `toml:"guest"`
	Stdin          *string  `toml:"stdin"`
	Args           []string `toml:"args"`
	Env            []string `toml:"env"`
	Revert         []string `toml:"revert"`
	Inject         []string `toml:"inject"`
	Sync           *bool    `toml:"sync"`
	Shared         *string  `toml:"shared"`
	Timeout        *string  `toml:"timeout"`
	Profiles       []string `toml:"profiles"`
	Backends       []string `toml:"backends"`
	Architectures  []string `toml:"architectures"`
	Requires       []string `toml:"requires"`
	RequiresNative []string `toml:"requires_native"`
	Expect         *string  `toml:"expect"`
	Output         []string `toml:"output"`
}

type description struct {
	tomlfile.Header
	settings
	Cases []struct {
		Name string `toml:"name"`
		settings
	} `toml:"case"`
}

// parseDescription returns a description's cases, each of which starts from the
// settings at the top. With no case, those are the test.
func parseDescription(source file, text []byte) ([]Case, error) {
	cases, err := casesOf(source, text)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", source.path(), err)
	}
	return cases, nil
}

func casesOf(source file, text []byte) ([]Case, error) {
	var d description
	decoded, err := tomlfile.Decode(text, descriptionFormat, &d)
	if err != nil {
		return nil, err
	}
	stem := trimSuffix(trimSuffix(source.name, ".toml"), ".test")
	base := Case{Name: source.sibling(stem).path(), Expect: Passed, guest: source.sibling(stem + guestSuffix)}
	if text := source.sibling(stem + textSuffix); base.guest.check() != nil && text.check() == nil {
		base.guest = text
	}
	s := section{decoded: decoded, source: source, profiles: map[string]Target{}, options: map[string]textOptions{}}
	if err := s.apply(d.settings, &base); err != nil {
		return nil, err
	}
	if len(d.Cases) == 0 {
		err := s.settleGuest(&base)
		return []Case{base}, err
	}
	cases := make([]Case, len(d.Cases))
	names := map[string]bool{}
	for i, entry := range d.Cases {
		s.prefix = fmt.Sprintf("case.%d.", i)
		name := cmp.Or(strings.TrimSpace(entry.Name), fmt.Sprint(i+1))
		if names[name] {
			return nil, decoded.Errorf(s.prefix+"name", "two cases are named %q", name)
		}
		names[name] = true
		cases[i] = base
		cases[i].Name += ":" + name
		if err := s.apply(entry.settings, &cases[i]); err != nil {
			return nil, err
		}
		if err := s.settleGuest(&cases[i]); err != nil {
			return nil, err
		}
	}
	return cases, nil
}

// section reads the settings at the top of a file, and then those of each case. It keeps the first mistake.
type section struct {
	decoded tomlfile.File
	source  file
	prefix  string
	err     error
	// These hold the files read so far, which many cases may name.
	options  map[string]textOptions
	profiles map[string]Target
}

// settleGuest also checks the guest that a description implies by its own name.
func (s *section) settleGuest(c *Case) error {
	options, ok := s.options[c.guest.path()]
	if !ok {
		err := c.guest.check()
		if err != nil {
			err = fmt.Errorf("%w: name the guest with guest = \"FILE\"", err)
		} else {
			options, err = readOptions(c.guest)
		}
		s.refuse("guest", err)
	}
	c.asks, s.options[c.guest.path()] = options, options
	return s.err
}

func (s *section) apply(from settings, c *Case) error {
	set(&c.guest, from.Guest, func(name string) file { return s.file("guest", name) })
	set(&c.stdin, from.Stdin, func(name string) file { return s.file("stdin", name) })
	c.sync = cmp.Or(from.Sync, c.sync)
	set(&c.shared, from.Shared, func(mode string) plugins.SharedMode { return plugins.SharedMode(s.option("shared")("shared", mode)) })
	set(&c.timeout, from.Timeout, s.timeout)
	set(&c.Expect, from.Expect, s.ending)
	setList(&c.args, from.Args, "args", s.argument)
	setList(&c.env, from.Env, "env", s.variable)
	setList(&c.reverted, from.Revert, "revert", s.option("revert"))
	setList(&c.inject, from.Inject, "inject", s.option("inject"))
	setList(&c.output, from.Output, "output", s.output)
	if from.Profiles != nil || from.Backends != nil {
		c.profiles, c.backends = nil, from.Backends
		setList(&c.profiles, from.Profiles, "profiles", s.profile)
	}
	if from.Architectures != nil {
		c.architectures = from.Architectures
	}
	if from.Requires != nil {
		c.requires = s.aspects("requires", from.Requires)
	}
	if from.RequiresNative != nil {
		c.requiresNative = s.aspects("requires_native", from.RequiresNative)
	}
	return s.err
}

func set[From, To any](to *To, from *From, convert func(From) To) {
	if from != nil {
		*to = convert(*from)
	}
}

func setList[To any](to *[]To, from []string, key string, convert func(key, value string) To) {
	if from == nil {
		return
	}
	*to = make([]To, len(from))
	for i, value := range from {
		(*to)[i] = convert(fmt.Sprintf("%s.%d", key, i), value)
	}
}

func (s *section) refuse(key string, err error) {
	if s.err == nil && err != nil {
		s.err = s.decoded.Errorf(s.prefix+key, "%w", err)
	}
}

func (s *section) choice(key, value string, choices ...string) (chosen string) {
	if s.err == nil {
		chosen, s.err = s.decoded.Choice(s.prefix+key, value, choices...)
	}
	return chosen
}

func (s *section) aspects(key string, names []string) (set abi.Aspects) {
	if s.err == nil {
		set, s.err = aspects.Parse(s.decoded, s.prefix+key, names)
	}
	return set
}

func (s *section) file(key, name string) file {
	f := s.source.sibling(name)
	s.refuse(key, f.check())
	return f
}

func (s *section) timeout(text string) time.Duration {
	limit, err := time.ParseDuration(strings.ToLower(strings.ReplaceAll(text, " ", "")))
	if err != nil || limit <= 0 {
		s.refuse("timeout", fmt.Errorf("%q is not a time limit such as \"500ms\", \"30s\" or \"2m\"", text))
	}
	return limit
}

func (s *section) ending(text string) Ending {
	return Ending(s.choice("expect", text, string(Passed), string(Failed), string(Trapped), string(Faulted), string(TimedOut), string(BackendDied)))
}

func (s *section) argument(key, text string) string {
	if strings.Contains(text, "\x00") {
		s.refuse(key, fmt.Errorf("%q holds a NUL", text))
	}
	return text
}

func (s *section) variable(key, text string) string {
	if strings.Index(text, "=") < 1 {
		s.refuse(key, fmt.Errorf("%q is not NAME=VALUE", text))
	}
	return s.argument(key, text)
}

// option reads the values of a key that is also an option of the text form.
func (s *section) option(name string) func(key, value string) string {
	return func(key, value string) string {
		value, err := pitext.CheckOption(name, value)
		s.refuse(key, err)
		return value
	}
}

func (s *section) output(key, text string) string {
	if text == "" || len(text) > keptOutput {
		s.refuse(key, errors.New("an output text must have between 1 byte and 32 KiB"))
	}
	return text
}

// profile reads a built-in profile's name, or that of a file beside the description.
func (s *section) profile(key, name string) Target {
	if !hasSuffix(name, ".toml") {
		target, err := profileTarget(s.choice(key, name, append(profile.Names(), "FILE.toml")...))
		s.refuse(key, err)
		return target
	}
	f := s.source.sibling(name)
	if target, ok := s.profiles[f.path()]; ok {
		return target
	}
	text, err := f.read(tomlfile.MaxSize)
	if err == nil {
		if _, err = profile.Parse(text); err != nil {
			err = fmt.Errorf("profile %s: %w", f.path(), err)
		}
	}
	s.refuse(key, err)
	s.profiles[f.path()] = Target{Name: f.path(), backend: host.Mock, profile: text, private: true}
	return s.profiles[f.path()]
}
