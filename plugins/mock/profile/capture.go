package profile

import (
	"fmt"
	"strings"

	"github.com/pelletier/go-toml/v2"

	"github.com/pihost/pihost/plugins/cuda/driver"
)

// Capture writes the profile of the machine behind a driver. It leaves out
// UUIDs, which would identify the cards.
func Capture(drv driver.Driver) (string, error) {
	c := capture{drv: drv}
	version := c.number(drv.DriverGetVersion())
	count := c.number(drv.DeviceGetCount())
	cuda := Version{version / 1000, version % 1000 / 10}
	c.pair("format", format)
	c.pair("summary", fmt.Sprintf("a captured machine with CUDA %s", cuda))
	c.pair("source", "Every value was read from the driver by pihost devices --save-profile.")
	c.pair("cuda_version", cuda.String())
	for device := range driver.Device(count) {
		c.device(device, driver.Device(count))
	}
	if c.err != nil {
		return "", fmt.Errorf("capturing a profile: %w", c.err)
	}
	return c.text.String(), nil
}

// capture builds the text, and keeps the first error.
type capture struct {
	drv  driver.Driver
	text strings.Builder
	err  error
}

func (c *capture) note(err error) {
	if c.err == nil {
		c.err = err
	}
}

func (c *capture) number(value int, err error) int {
	c.note(err)
	return value
}

func (c *capture) pair(key string, value any) {
	c.note(toml.NewEncoder(&c.text).Encode(map[string]any{key: value}))
}

func (c *capture) device(device, count driver.Device) {
	name, err := c.drv.DeviceGetName(device)
	c.note(err)
	memory, err := c.drv.DeviceTotalMem(device)
	c.note(err)
	value := func(id driver.Attribute) int { return c.number(c.drv.DeviceGetAttribute(id, device)) }
	peersWith := func(id driver.P2PAttribute, among []driver.Device) (peers []driver.Device) {
		for _, peer := range among {
			if c.number(c.drv.DeviceGetP2PAttribute(id, device, peer)) != 0 {
				peers = append(peers, peer)
			}
		}
		return peers
	}
	var others []driver.Device
	for other := range count {
		if other != device {
			others = append(others, other)
		}
	}

	c.text.WriteString("\n[[device]]\n")
	c.pair("name", name)
	c.pair("compute_capability", Version{value(driver.AttrComputeCapabilityMajor), value(driver.AttrComputeCapabilityMinor)}.String())
	c.pair("memory", size(memory).String())
	if peers := peersWith(driver.P2PAccessSupported, others); len(peers) > 0 {
		c.pair("peers", peers)
		c.pair("atomic_peers", peersWith(driver.P2PNativeAtomicSupported, peers))
	}
	c.pair("measured", []string{everyKey})
	c.text.WriteString("\n[device.attributes]\n")
	for _, a := range attributes {
		if a.isFlag() {
			c.pair(a.name, value(a.id) != 0)
		} else {
			c.pair(a.name, value(a.id))
		}
	}
}
