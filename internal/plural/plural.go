// Package plural counts things in messages.
package plural

import "fmt"

// Count is "1 byte" or "4096 bytes". The digits are not grouped, so that they can be searched for.
func Count[N int | uint64](n N, noun string) string {
	if n != 1 {
		noun += "s"
	}
	return fmt.Sprint(n, " ", noun)
}
