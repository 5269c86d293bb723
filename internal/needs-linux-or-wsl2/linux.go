//go:build linux

// Package needs exists only on Linux. Elsewhere, importing it stops a build
// with the folder's name, in place of many errors about missing system calls.
package needs
