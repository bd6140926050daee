// Command screenshot photographs the dashboard of a real fleet, whose model is scripted.
//
//	screenshot BIN FILE.png     the README's picture
//	screenshot BIN FOLDER       every view: empty and with 50 seats, light and dark, wide and on a phone
package main

import (
	"bytes"
	"errors"
	"fmt"
	"image/png"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/usher-fleet/usher/internal/testbed/model"
	"github.com/usher-fleet/usher/internal/testkit/browser"
	"github.com/usher-fleet/usher/internal/testkit/need"
	"github.com/usher-fleet/usher/internal/testkit/sandbox"
	"github.com/usher-fleet/usher/schemas"
)

// studio sets up a fleet and photographs it. It does nothing more after its first error.
type studio struct {
	*sandbox.Sandbox
	model *model.Server
	page  *browser.Browser
	err   error
}

func main() {
	if err := run(os.Args[1], os.Args[2]); err != nil {
		fmt.Fprintln(os.Stderr, "screenshot:", err)
		os.Exit(1)
	}
}

func run(bin, out string) (err error) {
	s := &studio{model: model.Start()}
	defer s.model.Close()
	if s.Sandbox, err = sandbox.New(bin); err != nil {
		return err
	}
	defer func() { err = errors.Join(err, s.Close()) }()
	if s.page, err = browser.Open(s.Sandbox, need.Chromium()); err != nil {
		return err
	}
	defer s.page.Close()
	s.do(func() error { return s.Install("claude", s.model.URL()) })
	s.do(s.prepareProject)
	s.do(func() error { return s.page.Visit(get[schemas.UILink](s, "ui").Link) })

	if strings.HasSuffix(out, ".png") {
		s.runPlan()
		s.do(func() error { return s.page.Resize(1440, 780, 1.5) })
		s.shoot(out, "work", ".task-card.at-queued")
		return s.err
	}
	s.do(func() error { return os.MkdirAll(out, 0o700) })
	s.shootVariants(out, "empty", [][2]string{
		{"fleet", ".empty"}, {"threads", ".none"}, {"timeline", ".empty"}, {"handoffs", ".empty"},
		{"work", ".empty"}, {"cost", ".empty"},
	})
	s.runPlan()
	reviewed, checked := "task/"+s.task("orders-api").HandoffID, "task/"+s.task("webhooks").HandoffID
	s.do(func() error {
		return s.page.Await(`import("./drafts.js").then(({keep}) => keep("start text", %s))`,
			"# Returns\n- [ ] Add a form\n- [ ] Refund")
	})
	s.shootVariants(out, "work", [][2]string{
		{"work", ".plan-card"}, {"plan/release-2.4", ".chain"}, {"plan/release-2.4", ".graph"},
		{reviewed, ".attempts h3"}, {reviewed + "/diff", ".row"}, {reviewed + "/transcript", ".entry"},
		{reviewed + "/messages", ".composer"}, {checked, ".check-log"}, {"task/" + s.task("images").HandoffID, ".need"},
		{"digest", ".lead"}, {"cost", ".costs th"}, {"start", ".preview li"}, {"fleet", ".need"},
	})
	s.hireTeam()
	s.addCrowd(50)
	s.do(func() error { return s.page.Click(".needs .more", "") })
	seat := "seat/" + s.seat("checkout").SeatID
	s.shootVariants(out, "full", [][2]string{
		{"fleet", ".needs h2"}, {"fleet", ".seat.top"}, {"fleet", ".seat:nth-child(20)"},
		{"threads/release", ".post"}, {"timeline", ".lane"}, {"handoffs", ".graph"},
		{seat + "/screen", ".terminal"}, {seat + "/transcript", ".entry"},
		{"history/" + s.seat("search").SeatID, ".event"}, {"history/hire-search", "iframe"},
	})
	return s.err
}

// shootVariants shoots views in each colour scheme and size. A view is an address, and a selector
// that matches once it is drawn.
func (s *studio) shootVariants(folder, name string, views [][2]string) {
	for _, way := range []struct {
		name, scheme  string
		width, height int64
	}{{"light", "light", 1360, 900}, {"dark", "dark", 1360, 900}, {"phone", "light", 390, 844}} {
		s.do(func() error { return errors.Join(s.page.Resize(way.width, way.height, 1), s.page.Prefer(way.scheme)) })
		for i, view := range views {
			section, _, _ := strings.Cut(view[0], "/")
			s.shoot(filepath.Join(folder, fmt.Sprintf("%s-%s-%d-%s.png", name, way.name, i, section)), view[0], view[1])
		}
	}
}

func (s *studio) shoot(file, view, drawn string) {
	s.do(func() error { return s.page.Await(`location.hash = %s`, "#/"+view) })
	s.do(func() error { return s.page.See(drawn, "") })
	s.do(func() error {
		return s.page.Await(`document.querySelector(%s).scrollIntoView({block: "nearest"}) || true`, drawn)
	})
	s.do(func() error {
		return s.page.Await(`[...document.querySelectorAll("iframe")]
			.every(f => f.contentDocument.body.innerText.includes("Event History"))`)
	})
	s.do(func() error {
		time.Sleep(500 * time.Millisecond) // for what slides or fades in
		shot, err := s.page.Screenshot()
		if err != nil {
			return err
		}
		picture, err := png.Decode(bytes.NewReader(shot))
		if err != nil {
			return err
		}
		var small bytes.Buffer
		return errors.Join((&png.Encoder{CompressionLevel: png.BestCompression}).Encode(&small, picture),
			os.WriteFile(file, small.Bytes(), 0o644))
	})
}

func (s *studio) do(step func() error) {
	if s.err == nil {
		s.err = errors.Join(step(), s.err)
	}
}

func get[Result any](s *studio, args ...string) (result Result) {
	if s.err == nil {
		result, s.err = sandbox.Usher[Result](s.Sandbox, args...)
	}
	return result
}

func (s *studio) usher(args ...string) { get[struct{}](s, args...) }

func (s *studio) seat(name string) (found schemas.Seat) {
	for _, seat := range get[schemas.Page[schemas.Seat]](s, "seats", "--limit=200").Items {
		if seat.Name == name {
			found = seat
		}
	}
	return found
}

func (s *studio) await(name string, state schemas.SeatState) {
	s.do(func() error {
		return sandbox.Await(name+" to be "+string(state), func() bool {
			return s.seat(name).State == state || s.err != nil
		})
	})
}
