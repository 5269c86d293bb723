package plugins

import "path/filepath"

// Settings are what follows a backend's name, as in ur,loader=PATH. The host
// refuses a key that [Description.Settings] does not list.
type Settings struct {
	Values map[string]string
	// Folder is the user's current one, which is not the backend's.
	Folder string
}

// Path returns a setting that names a file, made absolute, or "" if it is not set.
func (s Settings) Path(key string) string {
	path := s.Values[key]
	if path == "" || filepath.IsAbs(path) {
		return path
	}
	return filepath.Join(s.Folder, path)
}
