package intake

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path"
	"regexp"
	"slices"
	"strings"

	"rubric/internal/account"
	"rubric/internal/catalog"
	"rubric/internal/dataset"
	"rubric/internal/fault"
	"rubric/internal/study"
	"rubric/internal/terminology/systems"
	"rubric/internal/words"
)

// Plan says where a file goes and how it is read.
type Plan struct {
	Study      string        `json:"study"`
	Domain     string        `json:"domain"`
	Dictionary string        `json:"dictionary"` // KIND@VERSION
	Mapping    study.Mapping `json:"mapping"`
	Recode     bool          `json:"recode"`
	// Omitted says why the file is not delivered with the others, or is empty.
	Omitted string `json:"omitted,omitempty"`
}

// Proposal is one file, with what Rubric would do with it.
type Proposal struct {
	File    dataset.File
	Preview study.Preview
	Plan    Plan
	// Unreadable is the fault, if the file is not a table.
	Unreadable error
}

// Damaged reports whether the file is named as a table is, and yet cannot be read.
func (p Proposal) Damaged() bool {
	_, err := dataset.FormatOf(p.File.Name)
	_, other := errors.AsType[dataset.OtherJSON](p.Unreadable)
	return p.Unreadable != nil && !other && (err == nil || strings.EqualFold(path.Ext(p.File.Name), "."+dataset.SAS7BDAT))
}

// Propose plans the delivery of unpacked files. name is the study's, if the user
// gave one. A file goes to the first of dictionaries that codes its domain.
func (s *Service) Propose(ctx context.Context, by account.User, files []dataset.File, name string, dictionaries []catalog.Version) ([]Proposal, error) {
	proposals := make([]Proposal, len(files))
	for i, file := range files {
		p := &proposals[i]
		preview, err := study.Look(ctx, file, "")
		if err != nil && fault.From(err) == nil {
			return nil, err
		}
		p.File, p.Preview, p.Unreadable = file, preview, err
		p.Preview.File, p.Plan.Domain = file.Name, preview.Mapping.Domain(preview.Meta)
	}
	nameStudies(proposals, words.Squeeze(name))
	taken := map[[2]string]string{}
	for i := range proposals {
		p := &proposals[i]
		if p.Unreadable != nil {
			p.Plan.Omitted = p.Unreadable.Error()
			continue
		}
		if err := s.complete(ctx, by, p, dictionaries); err != nil {
			return nil, err
		}
		destination := [2]string{strings.ToLower(p.Plan.Study), p.Plan.Domain}
		switch other := taken[destination]; {
		case p.Plan.Mapping.Verbatim == 0:
			p.Plan.Omitted = "No column of verbatims was recognised."
		case p.Plan.Dictionary == "":
			p.Plan.Omitted = "No dictionary was chosen for it."
		case other != "":
			p.Plan.Omitted = fmt.Sprintf("It has the same study and domain as %s.", path.Base(other))
		default:
			taken[destination] = p.File.Name
		}
	}
	return proposals, nil
}

// complete takes what an earlier delivery settled, and otherwise the usual.
func (s *Service) complete(ctx context.Context, by account.User, p *Proposal, dictionaries []catalog.Version) error {
	earlier, err := s.Studies.Remember(ctx, by, p.Plan.Study, &p.Preview)
	if err != nil {
		return err
	}
	p.Plan.Mapping, p.Plan.Domain = p.Preview.Mapping, cmp.Or(earlier.Domain, p.Plan.Domain)
	d, found, err := s.Studies.Find(ctx, by, p.Plan.Study, p.Plan.Domain)
	if found {
		p.Plan.Dictionary, p.Plan.Recode = d.Dictionary.Ref(), d.Recode
		return nil
	}
	if at := slices.IndexFunc(dictionaries, func(v catalog.Version) bool {
		return slices.Contains(v.System.Domains, p.Plan.Domain) || earlier.ID != 0 && v.System == earlier.Dictionary.System
	}); at >= 0 {
		p.Plan.Dictionary = dictionaries[at].Ref()
	}
	return err
}

var (
	// genericFolder matches the folders of a submission that do not name its study.
	genericFolder = regexp.MustCompile(`(?i)^(sdtm|adam|tabulations?|datasets?|data|raw|xpt|csv|sas|json|exports?)$`)
	domainWord    = regexp.MustCompile(`(?i)(^|[\s_.-])(cm|ae|mh)($|[\s_.-])`)
)

// nameStudies makes each folder a study. Where a folder holds several files of
// one domain, each of them is a study, named by its STUDYID or else its file.
func nameStudies(proposals []Proposal, given string) {
	folders, stems, crowded := map[string]bool{}, map[[2]string]string{}, map[string]bool{}
	for _, p := range proposals {
		if folder := studyFolder(p.File.Name); p.Preview.Mapping.Verbatim != 0 {
			slot, own := [2]string{folder, p.Plan.Domain}, ownName(p)
			crowded[folder] = crowded[folder] || stems[slot] != "" && stems[slot] != own
			folders[folder], stems[slot] = true, own
		}
	}
	for i := range proposals {
		p := &proposals[i]
		folder := studyFolder(p.File.Name)
		switch {
		case given != "" && len(folders) <= 1 && !crowded[folder]:
			p.Plan.Study = given
		case folder == "." || crowded[folder]:
			p.Plan.Study = words.Squeeze(given + " " + ownName(*p))
		default:
			p.Plan.Study = words.Squeeze(given + " " + strings.TrimSuffix(path.Base(folder), ".zip"))
		}
	}
}

func studyFolder(name string) string {
	folder := path.Dir(name)
	for genericFolder.MatchString(path.Base(folder)) {
		folder = path.Dir(folder)
	}
	if base := path.Base(folder); base == "/" || base == ".." {
		return "."
	}
	return folder
}

func ownName(p Proposal) string {
	if at := p.Preview.Index("STUDYID", "study"); at >= 0 && len(p.Preview.Rows) > 0 && words.Squeeze(p.Preview.Rows[0][at]) != "" {
		return p.Preview.Rows[0][at]
	}
	stem := strings.TrimSuffix(path.Base(p.File.Name), path.Ext(p.File.Name))
	return cmp.Or(words.Squeeze(domainWord.ReplaceAllString(stem, " ")), stem)
}

// Delivery returns the delivery that a plan describes.
func (s *Service) Delivery(ctx context.Context, file dataset.File, plan Plan) (study.Delivery, error) {
	in := study.Delivery{File: file, Study: plan.Study, Domain: plan.Domain, Mapping: plan.Mapping, Recode: plan.Recode}
	if plan.Dictionary == "" {
		return in, fault.Invalid("Choose a dictionary for %s.", file.Name)
	}
	var err error
	in.Dictionary, err = s.Studies.Catalog.Resolve(ctx, plan.Dictionary)
	return in, err
}

// Dictionaries lists what a study can be coded to, each kind's usual version
// first. A sample is offered only where nothing of its kind is imported.
func (s *Service) Dictionaries(ctx context.Context) ([]catalog.Version, error) {
	versions, err := s.Studies.Catalog.Versions(ctx)
	if err != nil {
		return nil, err
	}
	var imported, samples []catalog.Version
	for _, system := range systems.All {
		usual, err := s.Studies.Catalog.Resolve(ctx, system.Kind)
		switch {
		case system.Supplements != "" || fault.Is(err, fault.KindNotFound):
			continue
		case err != nil:
			return nil, err
		case usual.Sample:
			samples = append(samples, usual)
			continue
		}
		imported = append(imported, usual)
		for _, v := range versions {
			if v.System == system && !v.Sample && v.ID != usual.ID {
				imported = append(imported, v)
			}
		}
	}
	return append(imported, samples...), nil
}
