// Package boost fits gradient-boosted trees to yes-or-no labels (Friedman,
// 2001), with the second-order split gain of Chen and Guestrin (2016). The
// trees correct a starting guess, so with little data that guess stands.
package boost

import (
	"math"
	"math/rand/v2"
	"slices"
)

const (
	bins      = 32
	depth     = 5
	rate      = 0.12
	ridge     = 8.0 // λ, which shrinks a leaf that rests on few rows
	leastMass = 2.0 // of the Hessian, on each side of a split
	// Each tree sees this share of the features and of the rows.
	featureShare, rowShare = 0.5, 0.7
)

// Row is one example.
type Row struct {
	Features []float32
	Start    float64 // the log odds before any tree
	Weight   float64
	Yes      bool
}

// Node sends a row to Left if its feature is at most Value, and else to Left+1.
// A leaf has no Left, and its Value is added to the log odds.
type Node struct {
	Feature, Left int32
	Value         float32
}

// Forest is a sum of trees, each with its root first. An empty one adds nothing.
type Forest [][]Node

// Score returns what the trees add to a row's log odds.
func (f Forest) Score(features []float32) float64 {
	var sum float32
	for _, tree := range f {
		sum += leaf(tree, features)
	}
	return float64(sum)
}

func leaf(tree []Node, features []float32) float32 {
	n := tree[0]
	for n.Left != 0 {
		next := n.Left
		if features[n.Feature] > n.Value {
			next++
		}
		n = tree[next]
	}
	return n.Value
}

// Sigmoid turns log odds into a probability.
func Sigmoid(logit float64) float64 { return 1 / (1 + math.Exp(-logit)) }

type moment struct{ gradient, hessian float64 }

func (m moment) gain() float64 { return m.gradient * m.gradient / (m.hessian + ridge) }

type histogram [][bins]moment // by position among the tree's features

type grower struct {
	cuts     [][]float32 // by feature: the upper end of each bin but the last
	binned   [][]uint8   // by row
	moments  []moment
	features []int
	tree     []Node
}

// Fit grows trees on the log loss. The same rows give the same forest.
func Fit(rows []Row, trees int) Forest {
	if len(rows) == 0 {
		return nil
	}
	g := grower{moments: make([]moment, len(rows))}
	g.bin(rows)
	random := rand.New(rand.NewPCG(1, 1))
	added := make([]float64, len(rows))
	var forest Forest
	var sample []int32
	for range trees {
		sample = sample[:0]
		for i, row := range rows {
			if random.Float64() < rowShare {
				p := Sigmoid(row.Start + added[i])
				g.moments[i] = moment{row.Weight * p, row.Weight * p * (1 - p)}
				if row.Yes {
					g.moments[i].gradient -= row.Weight
				}
				sample = append(sample, int32(i))
			}
		}
		g.features = random.Perm(len(g.cuts))[:int(math.Ceil(featureShare*float64(len(g.cuts))))]
		slices.Sort(g.features)
		g.tree = []Node{{}}
		g.grow(0, sample, g.count(sample), depth)
		for i, row := range rows {
			added[i] += float64(leaf(g.tree, row.Features))
		}
		forest = append(forest, g.tree)
	}
	return forest
}

// bin cuts each feature at quantiles of its distinct values, so a value that most rows share takes one bin.
func (g *grower) bin(rows []Row) {
	const mostSampled = 8000
	for f := range rows[0].Features {
		var values, cuts []float32
		for i := 0; i < len(rows); i += 1 + len(rows)/mostSampled {
			values = append(values, rows[i].Features[f])
		}
		slices.Sort(values)
		values = slices.Compact(values)
		for b := range bins - 1 {
			cuts = append(cuts, values[b*len(values)/(bins-1)])
		}
		g.cuts = append(g.cuts, slices.Compact(cuts))
	}
	cells := make([]uint8, 0, len(rows)*len(g.cuts))
	for _, row := range rows {
		for f, value := range row.Features {
			b, _ := slices.BinarySearch(g.cuts[f], value)
			cells = append(cells, uint8(b))
		}
		g.binned = append(g.binned, cells[len(cells)-len(g.cuts):])
	}
}

func (g *grower) count(rows []int32) histogram {
	h := make(histogram, len(g.features))
	for _, i := range rows {
		m, binned := g.moments[i], g.binned[i]
		for j, f := range g.features {
			cell := &h[j][binned[f]%bins]
			cell.gradient += m.gradient
			cell.hessian += m.hessian
		}
	}
	return h
}

func (g *grower) grow(node int, rows []int32, h histogram, levels int) {
	var total moment
	for _, m := range h[0] {
		total = moment{total.gradient + m.gradient, total.hessian + m.hessian}
	}
	feature, cut := g.split(h, total)
	if levels == 0 || feature < 0 {
		g.tree[node].Value = float32(-rate * total.gradient / (total.hessian + ridge))
		return
	}
	n := 0
	for i, row := range rows {
		if int(g.binned[row][feature]) <= cut {
			rows[n], rows[i] = rows[i], rows[n]
			n++
		}
	}
	left := len(g.tree)
	g.tree[node] = Node{int32(feature), int32(left), g.cuts[feature][cut]}
	g.tree = append(g.tree, Node{}, Node{})
	// Only the smaller side is counted: the other is what remains.
	sides, small := [2][]int32{rows[:n], rows[n:]}, 0
	if n > len(rows)/2 {
		small = 1
	}
	counted := g.count(sides[small])
	for j := range h {
		for b, m := range counted[j] {
			h[j][b] = moment{h[j][b].gradient - m.gradient, h[j][b].hessian - m.hessian}
		}
	}
	g.grow(left+small, sides[small], counted, levels-1)
	g.grow(left+1-small, sides[1-small], h, levels-1)
}

// split returns the feature and the last bin on the left that gain most, or -1.
func (g *grower) split(h histogram, total moment) (feature, cut int) {
	feature, most := -1, total.gain()
	for j, f := range g.features {
		var left moment
		for b := range g.cuts[f] {
			left = moment{left.gradient + h[j][b].gradient, left.hessian + h[j][b].hessian}
			right := moment{total.gradient - left.gradient, total.hessian - left.hessian}
			if gain := left.gain() + right.gain(); gain > most && left.hessian >= leastMass && right.hessian >= leastMass {
				feature, cut, most = f, b, gain
			}
		}
	}
	return feature, cut
}
