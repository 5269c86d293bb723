//go:build !amd64

package ptx

import "unsafe"

const hasVectors = false

func loadNearby(_, _ unsafe.Pointer, _ bool, _ unsafe.Pointer, _, _ uint64, m mask) mask { return m }

func storeInOrder(_, _ unsafe.Pointer, _ bool, _ unsafe.Pointer, _, _ uint64, m mask) mask { return m }
