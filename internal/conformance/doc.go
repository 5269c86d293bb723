// Package conformance has only tests. They run the guest in the folder below on
// every target, and check what a guest cannot see: warnings and verdicts.
package conformance
