// Package pihost runs sandboxed WebAssembly guests against GPUs.
//
// Programs that embed it start at [github.com/pihost/pihost/host], backends at
// [github.com/pihost/pihost/plugins], and guests at
// [github.com/pihost/pihost/guests/go/pi].
package pihost

import "embed"

// Sources holds the guest SDKs, and the examples from which `pihost new`
// starts a project, at their paths in this module.
//
//go:embed abi/*.go guests/go guests/c/include guests/rust/Cargo.toml guests/rust/src
//go:embed guests/examples/vectoradd guests/examples/reduce guests/examples/check.h guests/rust/examples/saxpy
var Sources embed.FS
