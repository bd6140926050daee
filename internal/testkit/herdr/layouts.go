package herdr

type rect struct {
	X      int `json:"x"`
	Y      int `json:"y"`
	Width  int `json:"width"`
	Height int `json:"height"`
}

type layoutHead struct {
	Space   string `json:"workspace_id"`
	Tab     string `json:"tab_id"`
	Zoomed  bool   `json:"zoomed"`
	Focused string `json:"focused_pane_id"`
}

func headOf(p *pane) layoutHead { return layoutHead{p.tab.space.id, p.tab.id, p.tab.zoomed, p.id} }

// tabLayout is a tab as rectangles.
type tabLayout struct {
	layoutHead
	Area   rect         `json:"area"`
	Panes  []paneLayout `json:"panes"`
	Splits [0]struct{}  `json:"splits"`
}

type paneLayout struct {
	Pane    string `json:"pane_id"`
	Focused bool   `json:"focused"`
	Rect    rect   `json:"rect"`
}

func (s *Server) tabLayout(of *pane) tabLayout {
	layout := tabLayout{layoutHead: headOf(of), Area: screen}
	for _, p := range s.inTab(of.tab.id) {
		layout.Panes = append(layout.Panes, paneLayout{p.id, p == s.focused, p.rect})
	}
	return layout
}

// description is a tab as a tree of splits.
type description struct {
	layoutHead
	Root *node `json:"root"`
}

type node struct {
	Type      string   `json:"type"`
	Pane      string   `json:"pane_id,omitempty"`
	Label     string   `json:"label,omitempty"`
	Dir       string   `json:"cwd,omitempty"`
	Command   []string `json:"command,omitempty"`
	Direction string   `json:"direction,omitempty"`
	Ratio     float64  `json:"ratio,omitempty"`
	First     *node    `json:"first,omitempty"`
	Second    *node    `json:"second,omitempty"`
}

// describe puts the panes in a row, whatever their places: Usher reads only the tree's leaves.
func describe(panes []*pane) *description {
	p := panes[0]
	root := &node{Type: "pane", Pane: p.id, Label: p.label, Command: p.command}
	if len(panes) > 1 {
		root = &node{Type: "split", Direction: "right", Ratio: 0.5, First: root, Second: describe(panes[1:]).Root}
	}
	return &description{headOf(p), root}
}
