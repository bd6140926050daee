package memory

import (
	"testing"
	"testing/fstest"

	"github.com/stretchr/testify/require"
)

func TestAContainersLimitCountsWhereItIsLower(t *testing.T) {
	root := fstest.MapFS{
		"proc/meminfo":                 {Data: []byte("MemTotal:   1000 kB\nMemFree: 1 kB\nMemAvailable:  600 kB\n")},
		"sys/fs/cgroup/memory.max":     {Data: []byte("max\n")},
		"sys/fs/cgroup/memory.current": {Data: []byte("9000\n")},
		"sys/fs/cgroup/memory.stat":    {Data: []byte("active_file 7\ninactive_file 500\n")},
	}
	require.Equal(t, Usage{1000 << 10, 600 << 10}, read(root))
	root["sys/fs/cgroup/memory.max"].Data = []byte("10000\n")
	require.Equal(t, Usage{10000, 1500}, read(root))
	require.Positive(t, Read().Available)
}
