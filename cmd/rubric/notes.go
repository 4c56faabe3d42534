package main

import (
	"encoding/json"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"

	"rubric/internal/casenote"
	"rubric/internal/catalog"
	"rubric/internal/dataset"
	"rubric/internal/fault"
	"rubric/internal/notes"
	"rubric/internal/notes/notefile"
	"rubric/internal/notes/score"
	"rubric/internal/store"
	"rubric/internal/study"
)

type notesCommands struct {
	Learn notesLearnCommand `cmd:"" help:"Learn from coded notes. It adds to what Rubric knows, for every study."`
	Code  notesCodeCommand  `cmd:"" help:"Propose codes for notes. The notes then wait for review."`
	Eval  notesEvalCommand  `cmd:"" help:"Measure accuracy on coded notes, without learning from them."`
}

type notesInput struct {
	Notes string   `arg:"" help:"A table or JSON Lines with id and text, or a zip or folder of text files."`
	Dict  []string `placeholder:"KIND[@VERSION]" help:"Dictionaries to code to. By default, the imported icd10cm and icd10pcs."`
}

func (in notesInput) dictionaries(s *session) ([]catalog.Version, error) {
	versions, err := s.Notes.Dictionaries(s.ctx, in.Dict)
	for _, v := range versions {
		if _, err := s.dictionary(v.Ref()); err != nil { // for its word on a sample
			return nil, err
		}
	}
	return versions, err
}

type lessonsInput struct {
	notesInput
	Labels string `arg:"" help:"A table with id and code, and perhaps kind, spans, evidence and lead_span."`
}

func (in lessonsInput) read(s *session) ([]catalog.Version, []notes.Lesson, error) {
	lessons, remarks, err := notefile.Lessons(s.ctx, dataset.File{Name: in.Notes, Path: in.Notes}, dataset.File{Name: in.Labels, Path: in.Labels})
	if err != nil {
		return nil, nil, err
	}
	for _, remark := range remarks {
		fmt.Fprintln(s.err, remark)
	}
	versions, err := in.dictionaries(s)
	return versions, lessons, err
}

type notesLearnCommand struct{ lessonsInput }

func (c *notesLearnCommand) Run(s *session) error {
	versions, lessons, err := c.read(s)
	if err != nil {
		return err
	}
	fmt.Fprintf(s.err, "Learning from %d notes\n", len(lessons))
	learned, err := s.Notes.Learn(s.ctx, s.user, versions, lessons)
	if err != nil {
		return err
	}
	if learned.Unknown > 0 {
		fmt.Fprintf(s.err, "Labels that teach nothing, because these dictionaries lack their code: %d.\n", learned.Unknown)
	}
	fmt.Fprintf(s.out, "Rubric has now learned from %d coded notes.\n", learned.Known)
	return nil
}

type notesEvalCommand struct {
	lessonsInput
	JSON bool `name:"json" help:"Print the report as JSON."`
}

func (c *notesEvalCommand) Run(s *session) error {
	versions, lessons, err := c.read(s)
	if err != nil {
		return err
	}
	coder, err := s.Notes.SiteCoder(s.ctx, versions)
	if err != nil {
		return err
	}
	report, err := score.Run(s.ctx, coder, lessons)
	if err != nil {
		return err
	}
	if !c.JSON {
		return report.Print(s.out)
	}
	encoder := json.NewEncoder(s.out)
	encoder.SetIndent("", "  ")
	return encoder.Encode(report)
}

type notesCodeCommand struct {
	notesInput
	Out   string      `required:"" placeholder:"FILE" help:"Where to write a row for each proposed mention."`
	All   bool        `help:"After the likely codes, write the ranked tail too."`
	Study string      `placeholder:"NAME" help:"Study to add the notes to. By default, one named after the file."`
	Model methodFlags `embed:""`
}

func (c *notesCodeCommand) Run(s *session) (err error) {
	in := casenote.Delivery{FileName: c.Notes, Study: c.Study}
	if in.Notes, err = notefile.Notes(s.ctx, dataset.File{Name: c.Notes, Path: c.Notes}); err != nil {
		return err
	}
	if in.Dictionaries, err = c.dictionaries(s); err != nil {
		return err
	}
	if in.Method, err = c.Model.choice(s); err != nil {
		return err
	}
	format, err := dataset.FormatOf(c.Out)
	if err != nil {
		format = dataset.CSV // as for /dev/stdout
	}
	return writeWhole(c.Out, func(w io.Writer) error {
		collection, ids, err := s.Notes.Deliver(s.ctx, s.user, in)
		if err != nil {
			return err
		}
		spent, err := s.announceMethod(collection.Dataset)
		if err != nil {
			return err
		}
		defer spent()
		meter := &meter{out: s.err}
		err = s.withWorkers(func() error {
			for _, d := range collection.Parts {
				if err := s.Studies.AwaitRun(s.ctx, d, func(run store.Run) { meter.show("Reading notes", int(run.Done), int(run.Total)) }); err != nil {
					return err
				}
			}
			return nil
		})
		if err != nil {
			return err
		}
		if err := s.Notes.WriteProposals(s.ctx, s.user, collection.ID, ids, format, c.All, w); err != nil {
			return err
		}
		fmt.Fprintf(s.err, "%s: proposals for %d notes, which are in study %q for review.\n", c.Out, len(ids), collection.Study.Name)
		return nil
	})
}

// exportNotes writes the notes among an export's datasets, and reports whether they were all that it had.
func (c *exportCommand) exportNotes(s *session, format string, folder bool) (all bool, err error) {
	datasets, err := s.datasetsOf(c.Studies, c.All, c.Domain)
	if err != nil {
		return false, err
	}
	all = !slices.ContainsFunc(datasets, func(d study.Dataset) bool { return !d.Notes() })
	collections := slices.DeleteFunc(datasets, func(d study.Dataset) bool { return !d.Notes() || *d.NotesID != d.ID })
	for _, d := range collections {
		path := c.Out
		if own, _ := dataset.FormatOf(path); folder {
			path = filepath.Join(c.Out, fmt.Sprintf("notes-%d.%s", d.StudyID, format))
			if err := os.MkdirAll(c.Out, 0o700); err != nil {
				return false, fault.Invalid("Cannot make the folder %s: %v.", c.Out, err)
			}
		} else if !all || len(collections) > 1 || own != format {
			return false, fault.Invalid("%s holds notes, which go in a file of their own. Give --out a folder, or choose with --domain.", d.Study.Name)
		}
		if err := writeWhole(path, func(w io.Writer) error { return s.Notes.Export(s.ctx, s.user, d.ID, format, c.Text, w) }); err != nil {
			return false, err
		}
		fmt.Fprintf(s.err, "%s: the codes of the notes in %s.\n", path, d.Study.Name)
	}
	return all && len(collections) > 0, nil
}
