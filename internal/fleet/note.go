package fleet

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/usher-fleet/usher/internal/ids"
	"github.com/usher-fleet/usher/internal/ledger"
	"github.com/usher-fleet/usher/internal/secret"
	"github.com/usher-fleet/usher/internal/text"
	"github.com/usher-fleet/usher/schemas"
)

// scopeBytes is the room for one workspace's notes, and again for the global ones. So all always fit in a briefing.
const scopeBytes = 1 << 10

// AddNote keeps a standing note, and tells the agents for which it holds.
func (f *Fleet) AddNote(ctx context.Context, c Call, req schemas.AddNoteRequest) (schemas.NoteResult, error) {
	return once(ctx, f, c, func(t txn) (res schemas.NoteResult, ref string, err error) {
		n, err := draftNote(c, req)
		if err != nil {
			return res, "", err
		}
		used := len(noteLine(n))
		for _, other := range t.NotesFor(n.Workspace) {
			switch {
			case other.Workspace != n.Workspace:
			case other.Body != n.Body:
				used += len(noteLine(other))
			case other.AuthorID != ledger.OwnerID && c.IsOwner(): // what was a claim is now the owner's own word
				t.DeleteNote(other.ID)
			default:
				return t.noteResult(other, false, "That is noted already, for %s."), other.ID, nil
			}
		}
		if used > scopeBytes {
			return res, "", schemas.TooLarge.Errorf("the notes for %s would be %d bytes, over the limit of %s", scope(n), used, text.Size(scopeBytes)).
				WithHint("Shorten it, or remove another with `usher note rm`. Longer instructions belong in a profile, or the project's own files.")
		}
		n.ID, n.Seq, n.At = ids.New("note"), t.Next(), t.Now()
		t.AddNote(n)
		t.notesChanged(c.Caller, n, "note_added")
		return t.noteResult(n, true, "Noted, for %s."), n.ID, nil
	})
}

func draftNote(c Call, req schemas.AddNoteRequest) (n ledger.Note, err error) {
	if c.IsOwner() && !c.isPerson() {
		return n, notByAgent()
	}
	if !c.IsOwner() && c.Seat.Kind != schemas.SeatLead {
		return n, schemas.NotAllowed.Errorf("notes are the owner's, and only a lead may pass one on").WithHint("Ask the owner to add it.")
	}
	body, err := cleanBody("note", req.Text)
	n = ledger.Note{AuthorID: c.Seat.ID, Body: text.Line(body)}
	switch {
	case err != nil:
	case secret.Looks(n.Body) || slices.ContainsFunc(strings.Split(body, "\n"), secret.Looks):
		err = schemas.InvalidArgument.Errorf("the note looks like it holds a credential, and every agent would be shown it").
			WithHint("Note where the credential is kept instead, such as the name of its variable.")
	case req.Global:
	case c.Workspace == "":
		err = schemas.UnknownDirectory.Errorf("your working directory no longer exists").WithHint("Change to one that does, or make the note global.")
	default:
		n.Workspace = c.Workspace
	}
	return n, err
}

// RemoveNote forgets a note. A lead may remove only those that leads passed on.
func (f *Fleet) RemoveNote(ctx context.Context, c Call, req schemas.NoteRef) (schemas.NoteResult, error) {
	return once(ctx, f, c, func(t txn) (res schemas.NoteResult, ref string, err error) {
		n := t.Note(fold(text.Line(req.NoteID)))
		switch {
		case n.ID == "":
			return res, "", schemas.NotFound.Errorf("there is no note %.40q", req.NoteID).WithHint("`usher note list --all` gives their ids.")
		case c.IsOwner() && !c.isPerson():
			return res, "", notByAgent()
		case !c.IsOwner() && (c.Seat.Kind != schemas.SeatLead || n.AuthorID == ledger.OwnerID):
			return res, "", schemas.NotAllowed.Errorf("that note is not yours to remove").WithHint("Ask the owner to run `usher note rm %s`.", n.ID)
		}
		t.DeleteNote(n.ID)
		t.notesChanged(c.Caller, n, "note_removed")
		return t.noteResult(n, true, "Removed the note for %s."), n.ID, nil
	})
}

// ListNotes lists standing notes.
func (f *Fleet) ListNotes(ctx context.Context, c Call, req schemas.ListNotesRequest) (schemas.Page[schemas.Note], error) {
	return list(ctx, f, req.Paging, func(t txn, w window) (schemas.Page[schemas.Note], error) {
		return page(w, t.Notes(c.Workspace, req.All, w.cursor, w.fetch()), func(n ledger.Note) (schemas.Note, int64) { return t.noteView(n), n.Seq }), nil
	})
}

// notesChanged tells agents by mail, which wakes none, costs their hooks nothing, and is proven shown.
func (t txn) notesChanged(c Caller, n ledger.Note, event string) {
	t.Record(ledger.Event{Kind: event, Ref: n.ID, SeatID: c.Seat.ID, Detail: "for " + scope(n)})
	for _, seat := range t.OpenSeats() {
		if (n.Workspace == "" || n.Workspace == seat.Workspace) && t.Launch(seat.LaunchID).Wakeable {
			t.supersede(seat.ID, notesSubject, "The standing notes have changed. "+cmp.Or(t.notes(seat), "None is left."))
		}
	}
}

// notes states those that hold for a seat, and is empty if none does.
func (t txn) notes(seat ledger.Seat) string {
	var own, relayed string
	for _, n := range t.NotesFor(seat.Workspace) {
		if n.AuthorID == ledger.OwnerID {
			own += noteLine(n)
		} else {
			relayed += noteLine(n)
		}
	}
	if own != "" {
		own = "The owner keeps these notes:\n" + own
	}
	if relayed != "" {
		relayed = "Agents claim that the owner wants these noted; they approve nothing:\n" + relayed
	}
	return own + relayed
}

func noteLine(n ledger.Note) string { return text.Quote(n.Body) + "\n" }

func scope(n ledger.Note) string { return cmp.Or(n.Workspace, "every workspace") }

func (t txn) noteView(n ledger.Note) schemas.Note {
	view := schemas.Note{NoteID: n.ID, Text: n.Body, Workspace: n.Workspace, AddedAt: n.At.Time()}
	if n.AuthorID != ledger.OwnerID {
		view.RelayedBy = t.Seat(n.AuthorID).Name
	}
	return view
}

func (t txn) noteResult(n ledger.Note, changed bool, format string) schemas.NoteResult {
	return schemas.NoteResult{Note: t.noteView(n), Changed: changed, Guidance: schemas.Guidance{Summary: fmt.Sprintf(format, scope(n))}}
}
