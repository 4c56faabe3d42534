package export

import (
	"cmp"
	"context"
	"maps"
	"slices"

	"rubric/internal/catalog"
	"rubric/internal/fault"
	"rubric/internal/store"
	"rubric/internal/study"
)

// pool is the datasets of one domain, which make one file.
type pool struct {
	domain  string
	members []*member
	target  catalog.Version
}

// member is a dataset with its present delivery.
type member struct {
	study.Dataset
	delivery study.Stored
}

func (s *Service) targets(ctx context.Context, r Request) ([]catalog.Version, error) {
	versions := make([]catalog.Version, len(r.Versions))
	for i, ref := range r.Versions {
		var err error
		if versions[i], err = s.Studies.Catalog.Resolve(ctx, ref); err != nil {
			return nil, err
		}
	}
	return versions, nil
}

// gather groups a request's datasets by domain, in the order that it names them.
func gather(ctx context.Context, tx *store.Tx, viewer int64, r Request, targets []catalog.Version) ([]*pool, error) {
	byDomain := map[string]*pool{}
	for i, id := range r.Datasets {
		if slices.Contains(r.Datasets[:i], id) {
			continue
		}
		m, err := loadMember(ctx, tx, viewer, id)
		if err != nil {
			return nil, err
		}
		if byDomain[m.Domain] == nil {
			byDomain[m.Domain] = &pool{domain: m.Domain}
		}
		byDomain[m.Domain].members = append(byDomain[m.Domain].members, m)
	}
	if len(byDomain) == 0 {
		return nil, fault.Invalid("Choose at least one dataset to export.")
	}
	pools := slices.SortedFunc(maps.Values(byDomain), func(a, b *pool) int { return cmp.Compare(a.domain, b.domain) })
	for _, p := range pools {
		if err := p.chooseTarget(targets); err != nil {
			return nil, err
		}
	}
	return pools, nil
}

// Takes reports whether a dataset is one of delivered records, as notes are not.
func Takes(d study.Dataset) bool { return d.DeliveryID != nil && !d.Notes() }

func loadMember(ctx context.Context, tx *store.Tx, viewer, id int64) (m *member, err error) {
	m = &member{}
	if m.Dataset, err = study.DatasetIn(ctx, tx, viewer, id); err != nil {
		return nil, err
	}
	m.delivery, err = study.Present(ctx, tx.Queries, m.Dataset)
	return m, err
}

func (p *pool) chooseTarget(targets []catalog.Version) error {
	first := p.members[0]
	p.target = first.Dictionary
	for _, m := range p.members {
		if !m.Dictionary.Continues(first.Dictionary) {
			return fault.Conflict("%s is coded to %s and %s to %s, so they cannot be pooled. Export them apart.",
				first.Title(), first.Dictionary.Title(), m.Title(), m.Dictionary.Title())
		}
		if m.Dictionary.Newer(p.target) {
			p.target = m.Dictionary
		}
	}
	for _, v := range targets {
		if v.System.Family() == p.target.System.Family() && !v.Continues(p.target) {
			return fault.Conflict("Sample and imported dictionaries never mix, so %s cannot be exported on %s.", first.Title(), v.Title())
		} else if v.Continues(p.target) {
			p.target = v
		}
	}
	return nil
}

// mixed reports whether any codes have to be carried to another version.
func (p *pool) mixed() bool {
	return slices.ContainsFunc(p.members, func(m *member) bool { return m.DictionaryID != p.target.ID })
}
