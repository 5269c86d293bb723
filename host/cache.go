package host

import (
	"crypto/sha256"
	"encoding/hex"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"time"
)

// maxCachedGuests keeps trimming quick when guests are small.
const maxCachedGuests = 512

// guestCache is the folder of one guest in the cache. Its runner and backends
// can each write only a folder inside it, so no guest can plant code for another.
// Nothing here may stop a run, so errors only turn the cache off.
type guestCache struct {
	dir   string
	limit int64
	// size is from before the run.
	size int64
}

func openCache(config *Config, module []byte) guestCache {
	root := config.CacheDir
	if dir, err := os.UserCacheDir(); root == "" && err == nil {
		root = filepath.Join(dir, "pihost")
	}
	if root == "" || root == NoCache {
		return guestCache{}
	}
	hash := sha256.Sum256(module)
	dir, err := filepath.Abs(filepath.Join(root, hex.EncodeToString(hash[:])))
	if err != nil {
		return guestCache{}
	}
	now := time.Now()
	_ = os.Chtimes(dir, now, now) // when it was last used
	return guestCache{dir: dir, limit: int64(config.CacheLimit), size: sizeOf(dir)}
}

func (c guestCache) folder(name string) string {
	dir := filepath.Join(c.dir, name)
	if c.dir == "" || os.MkdirAll(dir, 0o700) != nil {
		return ""
	}
	return dir
}

func (c guestCache) forRunner() string { return c.folder("wasm") }

func (c guestCache) forBackend(index int) string { return c.folder("backend-" + strconv.Itoa(index)) }

// sizeOf counts a block for each entry at least, so that empty ones add up too.
func sizeOf(dir string) (size int64) {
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

// trim removes the least recently used guests, if this one has grown. Other runs may be doing the same.
func (c guestCache) trim() {
	if c.dir == "" || sizeOf(c.dir) == c.size {
		return
	}
	root := filepath.Dir(c.dir)
	entries, _ := os.ReadDir(root)
	var guests []fs.FileInfo
	for _, entry := range entries {
		hash, notOurs := hex.DecodeString(entry.Name())
		if info, err := entry.Info(); err == nil && notOurs == nil && len(hash) == sha256.Size {
			guests = append(guests, info)
		}
	}
	slices.SortFunc(guests, func(a, b fs.FileInfo) int { return b.ModTime().Compare(a.ModTime()) })
	room := c.limit
	for i, guest := range guests {
		dir := filepath.Join(root, guest.Name())
		if size := sizeOf(dir); size <= room && i < maxCachedGuests {
			room -= size
		} else {
			_ = os.RemoveAll(dir)
		}
	}
}
