package config

import (
	"os"
	"sync"
	"time"
)

// File follows edits to the settings. After a bad edit the last good settings stay in force.
type File struct {
	path string

	mu      sync.Mutex
	read    stamp
	current Config
	err     error
}

type stamp struct {
	modified time.Time
	size     int64
}

// Open fails if the file is bad now.
func Open(path string) (*File, error) {
	f := &File{path: path, read: stamp{size: -1}}
	return f, f.Err()
}

// Current returns the settings in force.
func (f *File) Current() Config {
	c, _ := f.refresh()
	return c
}

// Err says why the file's present content is not in force.
func (f *File) Err() error {
	_, err := f.refresh()
	return err
}

func (f *File) refresh() (Config, error) {
	f.mu.Lock()
	defer f.mu.Unlock()
	var now stamp
	if info, err := os.Stat(f.path); err == nil {
		now = stamp{info.ModTime(), info.Size()}
	}
	if now != f.read {
		f.read = now
		var loaded Config
		if loaded, f.err = Load(f.path); f.err == nil {
			f.current = loaded
		}
	}
	return f.current, f.err
}
