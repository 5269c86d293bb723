package runner

import (
	"errors"
	"fmt"
	"hash/crc32"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"time"

	"github.com/tetratelabs/wazero"
)

// wazero's cache never forgets, and does not say which file is whose. So each
// module gets a folder of its own, whose time says when it was last used.
// wazero names the files inside by SHA-256, so modules may safely share one.

func withCache(root string, limit int64, binary []byte, compile func(wazero.CompilationCache) error) error {
	dir := filepath.Join(root, fmt.Sprintf("%08x-%d", crc32.ChecksumIEEE(binary), len(binary)))
	now := time.Now()
	_ = os.Chtimes(dir, now, now)
	before := sizeOf(dir)
	cache, err := wazero.NewCompilationCacheWithDir(dir)
	if err == nil {
		err = compile(cache)
	}
	if err != nil {
		return errors.Join(err, os.RemoveAll(dir))
	}
	if sizeOf(dir) != before {
		trim(root, limit)
	}
	return nil
}

func sizeOf(dir string) (size int64) {
	_ = filepath.WalkDir(dir, func(_ string, entry fs.DirEntry, err error) error {
		if err == nil && entry.Type().IsRegular() {
			if info, err := entry.Info(); err == nil {
				size += info.Size()
			}
		}
		return nil
	})
	return size
}

// trim removes the least recently used modules. Other runs may be doing the
// same, so it passes over whatever fails.
func trim(root string, limit int64) {
	ours := regexp.MustCompile(`^[0-9a-f]{8}-[0-9]+$`)
	entries, _ := os.ReadDir(root)
	var folders []fs.FileInfo
	for _, entry := range entries {
		if info, err := entry.Info(); err == nil && info.IsDir() && ours.MatchString(info.Name()) {
			folders = append(folders, info)
		}
	}
	slices.SortFunc(folders, func(a, b fs.FileInfo) int { return b.ModTime().Compare(a.ModTime()) })
	for _, folder := range folders {
		path := filepath.Join(root, folder.Name())
		if limit -= sizeOf(path); limit < 0 {
			_ = os.RemoveAll(path)
		}
	}
}
