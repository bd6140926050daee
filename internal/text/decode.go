// Package text reads text as people really save it, and makes other people's text safe to show.
package text

import (
	"bytes"
	"encoding/binary"
	"errors"
	"strings"
	"unicode/utf16"
	"unicode/utf8"
)

var errNotText = errors.New("it is not UTF-8 or UTF-16 text")

// Decode turns a file's bytes into clean text: UTF-8, with no byte order mark and with \n for line ends.
func Decode(data []byte) (string, error) {
	if order := utf16Order(data); order != nil {
		if len(data)%2 != 0 {
			return "", errNotText
		}
		units := make([]uint16, len(data)/2)
		for i := range units {
			units[i] = order.Uint16(data[2*i:])
		}
		return Clean(string(utf16.Decode(units)))
	}
	return Clean(string(data))
}

// Clean is Decode for text that is already UTF-8.
func Clean(s string) (string, error) {
	if !utf8.ValidString(s) || strings.ContainsRune(s, 0) {
		return "", errNotText
	}
	lineEnd := "\r\n"
	if !strings.Contains(s, "\n") {
		lineEnd = "\r"
	}
	return strings.ReplaceAll(strings.TrimPrefix(s, "\ufeff"), lineEnd, "\n"), nil
}

// utf16Order recognises UTF-16 by its mark, or by the zero half of most of its characters.
func utf16Order(data []byte) binary.ByteOrder {
	var zeros [2]int
	for i, b := range data {
		if b == 0 {
			zeros[i%2]++
		}
	}
	switch most := len(data) / 4; {
	case bytes.HasPrefix(data, []byte{0xff, 0xfe}):
		return binary.LittleEndian
	case bytes.HasPrefix(data, []byte{0xfe, 0xff}):
		return binary.BigEndian
	case zeros[1] > most:
		return binary.LittleEndian
	case zeros[0] > most:
		return binary.BigEndian
	}
	return nil
}
