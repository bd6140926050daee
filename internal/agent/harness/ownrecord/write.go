package ownrecord

import (
	"bytes"
	"encoding/json"
	"errors"
	"os"
	"path/filepath"
	"time"
)

// Append adds lines to a record in one write, and makes the record if need be. Any goroutine or
// process may call it.
//
// Record a text before giving it to the agent, and hold it back if that fails: what the record
// lacks counts as never shown, and is sent again.
func Append(record string, lines ...Line) error {
	if err := os.MkdirAll(filepath.Dir(record), 0o700); err != nil {
		return err
	}
	f, err := os.OpenFile(record, os.O_RDWR|os.O_CREATE|os.O_APPEND, 0o600)
	if err != nil {
		return err
	}
	var data bytes.Buffer
	if endsMidLine(f) {
		data.WriteByte('\n')
	}
	encoder := json.NewEncoder(&data)
	encoder.SetEscapeHTML(false)
	for _, line := range lines {
		if line.At.IsZero() {
			line.At = time.Now().UTC()
		}
		err = errors.Join(err, encoder.Encode(line))
	}
	if err == nil {
		_, err = f.Write(data.Bytes())
	}
	return errors.Join(err, f.Close())
}

// endsMidLine reports whether a full disk or a power cut left the last line unfinished. That would
// spoil the next one too.
func endsMidLine(f *os.File) bool {
	last := []byte{'\n'}
	if info, err := f.Stat(); err == nil && info.Size() > 0 {
		_, _ = f.ReadAt(last, info.Size()-1) // if this fails, so will the write
	}
	return last[0] != '\n'
}
