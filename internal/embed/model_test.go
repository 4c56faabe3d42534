package embed

import (
	"context"
	"fmt"
	"slices"
	"sync"
	"testing"
)

var shared = sync.OnceValues(func() (*Model, error) { return Open(context.Background(), Default) })

func model(t testing.TB) *Model {
	t.Helper()
	m, err := shared()
	if err != nil {
		t.Fatal(err)
	}
	return m
}

func embed(t testing.TB, m *Model, texts ...string) [][]float32 {
	t.Helper()
	vectors, err := m.Embed(t.Context(), texts)
	if err != nil {
		t.Fatal(err)
	}
	return vectors
}

func terms(n int) []string {
	names := []string{"paracetamol", "fever", "acute kidney injury", "metformin hydrochloride", "pain in the left knee", "atorvastatin"}
	texts := make([]string, n)
	for i := range texts {
		texts[i] = fmt.Sprint(names[i%len(names)], " ", i)
	}
	return texts
}

func TestAVectorDoesNotDependOnItsBatch(t *testing.T) {
	m, texts := model(t), append(terms(100), "", "fever")
	together := embed(t, m, texts...)
	var group sync.WaitGroup
	for i, text := range texts {
		group.Go(func() {
			alone, err := m.Embed(t.Context(), []string{text})
			if err != nil || !slices.Equal(alone[0], together[i]) {
				t.Errorf("%q has another vector alone (error %v)", text, err)
			}
		})
	}
	group.Wait()
}

func BenchmarkEmbed(b *testing.B) {
	m, texts := model(b), terms(500)
	for b.Loop() {
		embed(b, m, texts...)
	}
	b.ReportMetric(float64(b.N*len(texts))/b.Elapsed().Seconds(), "texts/s")
}

func BenchmarkOpen(b *testing.B) {
	for b.Loop() {
		m, err := Open(b.Context(), Default)
		if err != nil {
			b.Fatal(err)
		}
		m.Close()
	}
}
