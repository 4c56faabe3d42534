package audit

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"strings"

	"rubric/internal/fault"
	"rubric/internal/store"
)

// Anchor is a chain's last event at some moment. The hashes use no secret, so
// the database's owner could rewrite a whole chain, but not an anchor kept elsewhere.
type Anchor struct {
	Chain    int64  `json:"chain"`
	Position int64  `json:"position"`
	Hash     string `json:"hash"`
}

const anchorLine = "chain %d event %d sha256 %s"

func (a Anchor) String() string { return fmt.Sprintf(anchorLine, a.Chain, a.Position, a.Hash) }

// Anchors returns the present end of each chain.
func Anchors(ctx context.Context, q *store.Queries) ([]Anchor, error) {
	heads, err := q.ChainHeads(ctx)
	anchors := make([]Anchor, len(heads))
	for i, head := range heads {
		anchors[i] = Anchor{head.StudyID, head.Events, hex.EncodeToString(head.Hash)}
	}
	return anchors, err
}

// ParseAnchors reads anchors, one a line, passing over blank lines and # comments.
func ParseAnchors(text string) ([]Anchor, error) {
	var anchors []Anchor
	for i, line := range strings.Split(strings.TrimPrefix(text, "\uFEFF"), "\n") {
		if line = strings.TrimSpace(line); line == "" || line[0] == '#' {
			continue
		}
		var a Anchor
		_, err := fmt.Sscanf(strings.ToLower(line), anchorLine, &a.Chain, &a.Position, &a.Hash)
		if hash, notHex := hex.DecodeString(a.Hash); err != nil || notHex != nil || len(hash) != sha256.Size {
			return nil, fault.Invalid("Line %d is not an anchor as `rubric audit anchor` prints it.", i+1)
		}
		anchors = append(anchors, a)
	}
	if len(anchors) == 0 {
		return nil, fault.Invalid("The file holds no anchor.")
	}
	return anchors, nil
}
