//go:build !linux

package shm

import _ "github.com/pihost/pihost/internal/needs-linux-or-wsl2" // every process of pihost's uses this package
