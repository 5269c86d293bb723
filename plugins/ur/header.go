//go:build urheader

package ur

// The header is copied into this folder, since Go's build cache would not see a change to one elsewhere.

// #cgo CFLAGS: -DPIHOST_UR_HEADER
import "C"
