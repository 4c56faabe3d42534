// Command bench times the real binary through the interfaces that people use,
// on inputs generated from a seed, and prints one table. docs/performance.md
// gives the method. Run it with `make bench`.
package main

import (
	"context"
	"flag"
	"fmt"
	"log"
	"os"
	"os/signal"
	"regexp"
	"runtime"
	"time"
)

// bench is one run's settings, and the table so far.
type bench struct {
	ctx     context.Context
	program string
	python  string
	data    string
	work    string
	seed    uint64
	sizes   int
	rows    [][3]string
}

var cases = []struct {
	name string
	run  func(*bench)
}{
	{"icd10cm", codeICD},
	{"meddra", codeMedDRA},
	{"atc", codeATC},
	{"recall", indexRecall},
	{"studies", wholeJob},
	{"pages", browse},
	{"rows", manyRecords},
	{"coders", review}, // late, since later cases' workers would take up the learning that it causes
	{"workers", addWorkers},
}

func main() {
	b := &bench{}
	flag.StringVar(&b.program, "rubric", "bin/rubric", "the binary to time")
	flag.StringVar(&b.python, "python", "", "a Python with requirements.txt installed; without it, the peer is left out")
	flag.StringVar(&b.data, "data", "../shared/data", "the folder with atc/, products/, icd10cm/ and labelled/")
	flag.StringVar(&b.work, "keep", "", "a folder in which to keep the data between runs, while profiling")
	flag.Uint64Var(&b.seed, "seed", 1, "the seed of the generated inputs")
	flag.IntVar(&b.sizes, "sizes", 2, "1 leaves out the studies of ten times the usual size")
	only := flag.String("only", "", "a pattern for the cases to run")
	flag.Parse()
	log.SetFlags(log.Ltime)

	var stop context.CancelFunc
	b.ctx, stop = signal.NotifyContext(context.Background(), os.Interrupt)
	defer stop()
	if b.work == "" {
		b.work = must(os.MkdirTemp("", "rubric-bench-"))
		defer os.RemoveAll(b.work)
	}
	check(os.MkdirAll(b.work, 0o700))
	defer b.print()
	for _, c := range cases {
		if regexp.MustCompile(*only).MatchString(c.name) {
			log.Println("case", c.name)
			c.run(b)
		}
	}
}

// report adds a row to the table.
func (b *bench) report(work, target, format string, args ...any) {
	row := [3]string{work, fmt.Sprintf(format, args...), target}
	log.Printf("%s: %s", row[0], row[1])
	b.rows = append(b.rows, row)
}

func (b *bench) print() {
	fmt.Printf("Seed %d, %d cores, %s\n\n| Work | Measured | Target |\n|---|---|---|\n", b.seed, runtime.NumCPU(), time.Now().Format(time.DateOnly))
	for _, row := range b.rows {
		fmt.Printf("| %s | %s | %s |\n", row[0], row[1], row[2])
	}
}

// A benchmark has nothing to do about an error but stop. A panic still runs the clean-ups.
func check(err error) {
	if err != nil {
		panic(err)
	}
}

func must[T any](value T, err error) T {
	check(err)
	return value
}
