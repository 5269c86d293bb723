package plugins_test

import (
	"reflect"
	"testing"

	"github.com/pihost/pihost/plugins"
)

func TestLaunchSurvivesEncoding(t *testing.T) {
	var decoded plugins.Launch
	for _, launch := range []plugins.Launch{
		{
			Dimensions: 3, Offset: [3]uint64{1, 2, 3}, Global: [3]uint64{1 << 40, 5, 6}, Local: [3]uint64{7, 8, 9}, HasOffset: true,
			Arguments: []plugins.Argument{
				{Index: 0, Kind: plugins.ByValue, Bytes: []byte{1, 2, 3}},
				{Index: 1, Kind: plugins.Pointer, Number: 1 << 47},
				{Index: 9, Kind: plugins.LocalMemory, Number: 64},
			},
		},
		{Dimensions: 1, Global: [3]uint64{4}, Local: [3]uint64{2}, HasLocal: true, Arguments: []plugins.Argument{}},
	} {
		if decoded.Decode(launch.AppendTo(nil)); !reflect.DeepEqual(decoded, launch) {
			t.Errorf("got %+v, want %+v", decoded, launch)
		}
	}
}
