// Package dataset reads and writes tables, with a file per format.
//
// Tables stream in both directions, and every cell is a string that holds
// the value exactly as the file did.
package dataset

// File is a file on disk, with the name by which its user knows it.
type File struct {
	Name string // for messages; inside a folder or zip, the path from its root
	Path string
}
