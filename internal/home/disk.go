package home

import "golang.org/x/sys/unix"

// FreeBytes is the room left on the home's disk, if that says.
func (h Home) FreeBytes() (free uint64, known bool) {
	var disk unix.Statfs_t
	known = unix.Statfs(h.Dir, &disk) == nil && disk.Blocks > 0
	return disk.Bavail * uint64(disk.Bsize), known
}
