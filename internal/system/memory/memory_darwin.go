package memory

import "golang.org/x/sys/unix"

// Read says how the memory is used now.
func Read() Usage {
	total, _ := unix.SysctlUint64("hw.memsize")
	percent, err := unix.SysctlUint32("kern.memorystatus_level") // the free share, as memory_pressure prints it
	if err != nil {
		percent = 100
	}
	return Usage{Total: int64(total), Available: int64(total) / 100 * int64(percent)}
}
