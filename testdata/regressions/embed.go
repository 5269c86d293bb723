// Package regressions holds the five founding reports, which `pihost test`
// runs when it is given no path. After a change to a guest, rebuild with
//
//	go test ./internal/suite -run TestRegressionsAreFresh -update
package regressions

import "embed"

// Files holds the test descriptions and their guests.
//
//go:embed *.test.toml *.wasm *.pi
var Files embed.FS
