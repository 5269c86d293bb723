// Package cachedir lays out the cache: a folder for each guest that has run, and
// for each source that has been built. Nothing here may stop a run, so it has no errors.
package cachedir

import (
	"crypto/sha256"
	"encoding/hex"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"time"
)

// Off is the setting for no cache.
const Off = "off"

// maxEntries keeps trimming quick when entries are small.
const maxEntries = 512

// Root returns the cache's folder for a setting, whose default is empty. It is empty if there is no cache.
func Root(setting string) string {
	if dir, err := os.UserCacheDir(); setting == "" && err == nil {
		setting = filepath.Join(dir, "pihost")
	}
	root, err := filepath.Abs(setting)
	if setting == "" || setting == Off || err != nil {
		return ""
	}
	return root
}

// Use returns the folder of the entry for a key, which may not exist yet, and counts as a use of it.
func Use(root string, key []byte) (dir string) {
	hash := sha256.Sum256(key)
	dir, now := filepath.Join(root, hex.EncodeToString(hash[:])), time.Now()
	_ = os.Chtimes(dir, now, now)
	return dir
}

// Size counts a block for each entry at least, so that empty ones add up too.
func Size(dir string) (size int64) {
	const block = 4096
	_ = filepath.WalkDir(dir, func(_ string, entry fs.DirEntry, err error) error {
		if err == nil {
			if info, err := entry.Info(); err == nil {
				size += max(info.Size(), block)
			}
		}
		return nil
	})
	return size
}

// Trim removes the least recently used entries, until the rest fit. Other processes may be doing the same.
func Trim(root string, room int64) {
	entries, _ := os.ReadDir(root)
	var ours []fs.FileInfo
	for _, entry := range entries {
		hash, notOurs := hex.DecodeString(entry.Name())
		if info, err := entry.Info(); err == nil && notOurs == nil && len(hash) == sha256.Size {
			ours = append(ours, info)
		}
	}
	slices.SortFunc(ours, func(a, b fs.FileInfo) int { return b.ModTime().Compare(a.ModTime()) })
	for i, entry := range ours {
		dir := filepath.Join(root, entry.Name())
		if size := Size(dir); size <= room && i < maxEntries {
			room -= size
		} else {
			_ = os.RemoveAll(dir)
		}
	}
}
