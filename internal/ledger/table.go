package ledger

import (
	"database/sql/driver"
	"encoding/json"
	"fmt"
	"reflect"
	"strings"
)

// table reads and writes whole rows of T, whose fields name their columns in db tags.
type table[T any] struct {
	selectSQL string
	insertSQL string
	saveSQL   string
	putSQL    string
}

// newTable takes the first keys fields of T as the primary key.
func newTable[T any](name string, keys int) table[T] {
	var columns, values, updates []string
	for field := range reflect.TypeFor[T]().Fields() {
		column := field.Tag.Get("db")
		columns = append(columns, column)
		values = append(values, fmt.Sprintf("$%d", len(columns)))
		updates = append(updates, column+" = "+values[len(values)-1])
	}
	list := func(items []string) string { return strings.Join(items, ", ") }
	t := table[T]{
		selectSQL: fmt.Sprintf("SELECT %s FROM %s WHERE ", list(columns), name),
		insertSQL: fmt.Sprintf("INSERT INTO %s (%s) VALUES (%s)", name, list(columns), list(values)),
		saveSQL: fmt.Sprintf("UPDATE %s SET %s WHERE %s",
			name, list(updates[keys:]), strings.Join(updates[:keys], " AND ")),
	}
	t.putSQL = fmt.Sprintf("%s ON CONFLICT (%s) DO UPDATE SET %s",
		t.insertSQL, list(columns[:keys]), list(updates[keys:]))
	return t
}

func (t table[T]) all(tx *Tx, where string, args ...any) []T {
	return rows[T](tx, t.selectSQL+where, args...)
}

func (t table[T]) one(tx *Tx, where string, args ...any) T {
	return scalar[T](tx, t.selectSQL+where, args...)
}

func (t table[T]) byID(tx *Tx, id string) (row T) {
	if id == "" {
		return row
	}
	return t.one(tx, "id = $1", id)
}

func (t table[T]) insert(tx *Tx, row T) { tx.exec(t.insertSQL, fieldValues(row)...) }

func (t table[T]) save(tx *Tx, row T) { tx.exec(t.saveSQL, fieldValues(row)...) }

// put stores a row whether or not it exists.
func (t table[T]) put(tx *Tx, row T) { tx.exec(t.putSQL, fieldValues(row)...) }

// containing is a pattern, for LIKE with ESCAPE '!', that matches any text in which s occurs.
func containing(s string) string { return "%" + escapeLike(s) + "%" }

func escapeLike(s string) string {
	return strings.NewReplacer("!", "!!", "%", "!%", "_", "!_").Replace(s)
}

func fieldValues(row any) []any {
	v := reflect.ValueOf(row)
	values := make([]any, v.NumField())
	for i := range values {
		values[i] = v.Field(i).Interface()
	}
	return values
}

// JSON is a column that holds a value as JSON text.
type JSON[T any] struct{ V T }

// Value implements driver.Valuer.
func (j JSON[T]) Value() (driver.Value, error) {
	data, err := json.Marshal(j.V)
	return string(data), err
}

// Scan implements sql.Scanner.
func (j *JSON[T]) Scan(column any) error {
	data, ok := column.(string)
	if !ok {
		return fmt.Errorf("a JSON column holds %T", column)
	}
	return json.Unmarshal([]byte(data), &j.V)
}
