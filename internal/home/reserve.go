package home

import (
	"crypto/rand"
	"fmt"
	"io"
	"os"
	"syscall"

	"golang.org/x/sys/unix"
)

// maxReserve is room for Temporal and the ledger to carry on with what has been accepted.
const maxReserve = 16 << 20

// room gives the disk's free bytes, and the size of its reserve, which is zero if the disk does not say.
func (h Home) room() (free, reserve uint64) {
	var disk unix.Statfs_t
	if unix.Statfs(h.Dir, &disk) != nil {
		return 0, 0
	}
	return disk.Bavail * uint64(disk.Bsize), min(disk.Blocks*uint64(disk.Bsize)/16, maxReserve)
}

// FreeBytes is the room left on the home's disk, if that says.
func (h Home) FreeBytes() (free uint64, known bool) {
	free, reserve := h.room()
	return free, reserve > 0
}

// CheckRoom fails with ENOSPC if the disk is all but full. Giving up the reserve does not change that.
func (h Home) CheckRoom() error {
	if free, reserve := h.room(); free < 2*reserve {
		return fmt.Errorf("%s has only %d KiB free: %w", h.Dir, free>>10, syscall.ENOSPC)
	}
	return nil
}

// TendReserve keeps a file that holds some of the disk, and gives that up when the rest runs out.
func (h Home) TendReserve() error {
	free, reserve := h.room()
	switch _, missing := os.Stat(h.Path("reserve")); {
	case missing == nil && free < reserve:
		return os.Remove(h.Path("reserve"))
	case missing != nil && free > 4*reserve && reserve > 0:
		return write(h.Path("reserve"), nil, func(f *os.File) error { return allocate(f, int64(reserve)) }, os.Rename)
	}
	return nil
}

// fill writes what no file system can compress.
func fill(f *os.File, size int64) error {
	_, err := io.CopyN(f, rand.Reader, size)
	return err
}
