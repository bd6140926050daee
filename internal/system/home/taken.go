package home

import (
	"path/filepath"
	"strings"
)

// Taken holds the files that commands from peers have taken along, each under one folder of this one
// and then its path on the other machine.
func (h Home) Taken() string { return h.Path("taken") }

// TakenWith finds the copy of a file, named from the root or from ~, that came with the file at path.
// It is empty if that file was not taken along.
func (h Home) TakenWith(path, name string) string {
	inside, wasTaken := strings.CutPrefix(path, h.Taken()+"/")
	if !wasTaken || !filepath.IsAbs(name) && !strings.HasPrefix(name, "~/") {
		return ""
	}
	folder, _, _ := strings.Cut(inside, "/")
	return filepath.Join(h.Taken(), folder, filepath.Clean("/"+name))
}
