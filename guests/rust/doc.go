// Package rust is the folder of the Rust SDK for guests. It has no Go code but its tests.
package rust
