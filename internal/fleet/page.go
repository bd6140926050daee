package fleet

import (
	"cmp"
	"context"
	"encoding/json"
	"strconv"

	"github.com/usher-fleet/usher/schemas"
)

// A page stays small enough for a model to read, unless its one row is larger.
const (
	pageRows    = 20
	maxPageRows = 200
	pageBytes   = 15 << 10 // of rows, which leaves room in 16 KiB for what surrounds them
)

// window is a checked request for a page. Its cursor is the number of the last row seen.
type window struct {
	cursor int64
	rows   int
	bytes  int
}

func newWindow(p schemas.Paging) (window, error) {
	cursor, err := strconv.ParseInt(cmp.Or(p.Cursor, "0"), 10, 64)
	if err != nil || cursor < 0 {
		return window{}, schemas.InvalidArgument.Errorf("%.40q is not a cursor", p.Cursor).WithHint("Give the nextCursor of the page before, or none.")
	}
	if p.Limit < 0 || p.Limit > maxPageRows {
		return window{}, schemas.InvalidArgument.Errorf("a page cannot have %d rows", p.Limit).WithHint("Ask for 1 to %d.", maxPageRows)
	}
	rows := cmp.Or(p.Limit, pageRows)
	return window{cursor: cursor, rows: rows, bytes: max(pageBytes, pageBytes*rows/pageRows)}, nil
}

// list reads one page of something.
func list[Res any](ctx context.Context, f *Fleet, paging schemas.Paging, look func(txn, window) (Res, error)) (none Res, err error) {
	w, err := newWindow(paging)
	if err != nil {
		return none, err
	}
	return read(ctx, f, func(t txn) (Res, error) { return look(t, w) })
}

// fetch is how many rows to read: one more than fit, to learn whether there is another page.
func (w window) fetch() int { return w.rows + 1 }

// page turns rows into items for as long as they fit. view also gives a row's number.
func page[Row, Item any](w window, rows []Row, view func(Row) (Item, int64)) schemas.Page[Item] {
	p := schemas.Page[Item]{Items: []Item{}}
	var last int64
	for i, row := range rows {
		item, number := view(row)
		encoded, _ := json.Marshal(item) // the contract's types always encode
		if w.bytes -= len(encoded) + 1; i == w.rows || i > 0 && w.bytes < 0 {
			p.NextCursor = strconv.FormatInt(last, 10)
			break
		}
		p.Items, last = append(p.Items, item), number
	}
	return p
}

// pageOf is page for items that are all at hand, and are numbered by their places.
func pageOf[Item any](w window, all []Item) schemas.Page[Item] {
	place := min(w.cursor, int64(len(all)))
	return page(w, all[place:], func(item Item) (Item, int64) {
		place++
		return item, place
	})
}
