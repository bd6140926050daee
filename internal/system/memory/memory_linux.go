package memory

import (
	"io/fs"
	"os"
	"strconv"
	"strings"
)

// Read says how the memory is used now.
func Read() Usage { return read(os.DirFS("/")) }

func read(root fs.FS) Usage {
	file := func(name string) string {
		data, _ := fs.ReadFile(root, name) // one that is missing sets no limit
		return string(data)
	}
	info := file("proc/meminfo")
	u := Usage{Total: numberAfter(info, "MemTotal:") << 10, Available: numberAfter(info, "MemAvailable:") << 10}
	// In a container the root of the hierarchy is the container's own group.
	if limit := numberAfter(file("sys/fs/cgroup/memory.max"), ""); limit > 0 && limit < u.Total {
		cache := numberAfter(file("sys/fs/cgroup/memory.stat"), "inactive_file ")
		used := numberAfter(file("sys/fs/cgroup/memory.current"), "") - cache
		u = Usage{Total: limit, Available: min(u.Available, limit-used)}
	}
	return u
}

// numberAfter reads the number that follows a label at the start of a line. It is zero if there is none.
func numberAfter(content, label string) int64 {
	_, rest, _ := strings.Cut("\n"+content, "\n"+label)
	for word := range strings.FieldsSeq(rest) {
		n, _ := strconv.ParseInt(word, 10, 64)
		return n
	}
	return 0
}
