package slartibartfast

import (
	"bytes"
	"encoding/json"
	"path"

	"towel/engines"
	"towel/internal/codec"
)

// persist puts every draft in the run's bucket, where nobody else can change it.
// That is the copy which is run.
func (s *step) persist() {
	s.Passed = 0
	s.call(persistKey, WriteTool, Writing{Path: s.ref().GeneratedPath(), Text: s.Draft.Text})
}

func (s *step) persisted() {
	s.Path, s.Recipe, s.Revision = s.ref().GeneratedPath(), s.ref().Name, s.Revision+1
	s.Child, s.ChildOutcome = "", ""
	s.sumUp()
	if s.Passed = s.notes.Keep(string(codec.Encode(s.Audit))); s.Mode == Edit || s.shape().published {
		s.save(saving{Name: s.Draft.Name, Unasked: true})
		return
	}
	s.placed()
}

// placed goes on from a draft that lies where it should.
func (s *step) placed() {
	if s.runs() {
		s.writeAudit(beforeRunning)
		return
	}
	s.offerFile(s.Draft.Name)
	s.conclude(s.inWords())
}

// The occasions on which the audit is written.
const (
	beforeRunning = "running"
	atTheEnd      = "end"
)

func (s *step) writeAudit(occasion string) {
	var text bytes.Buffer
	_ = json.Indent(&text, codec.Encode(s.Audit), "", "  ") // it is JSON
	s.call(auditKey+"/"+occasion, WriteTool, Writing{Path: path.Join(path.Dir(s.ref().GeneratedPath()), "audit.json"), Text: text.String()})
}

func (s *step) conclude(text string) { s.close(Done, engines.Done, text) }

// close ends the run once the audit has been written.
func (s *step) close(status Phase, outcome engines.Outcome, text string) {
	s.Status, s.Closing, s.Outcome, s.Saving = status, outcome, s.notes.Keep(text), nil
	s.writeAudit(atTheEnd)
}

func (s *step) audited(occasion string) {
	if occasion == atTheEnd {
		s.finish(s.Status, s.Closing, s.notes.Read(s.Outcome))
	} else {
		s.enter(Executing)
	}
}

func (s *step) offerFile(name string) {
	if s.p.Root || s.runs() {
		s.emit(engines.Say{File: &engines.Download{Name: name + path.Ext(s.Path), Text: s.textAs(name)}})
	}
}

func (s *step) textAs(name string) string {
	if s.shape().kind.IsYAML() {
		return renamed(s.Draft.Text, name)
	}
	return s.Draft.Text
}
