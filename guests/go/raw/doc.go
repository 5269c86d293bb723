// Package raw holds pihost's imports as they are, for guests built with
// GOOS=wasip1 GOARCH=wasm. Most guests want package pi, which is built on it.
package raw
