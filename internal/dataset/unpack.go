package dataset

import (
	"archive/zip"
	"errors"
	"io"
	"io/fs"
	"os"
	"path"
	"slices"
	"strings"

	"rubric/internal/fault"
	"rubric/internal/words"
)

const (
	zipMagic    = "PK\x03\x04"
	maxZipDepth = 3 // a zip of studies, each a zip of its own, and one to spare
)

// Unpack expands folders and zips into plain files, sorted by name. A file from
// inside one is named by its path there, after the name of what held it.
// What it writes goes under tmpDir, which the caller removes.
func Unpack(files []File, tmpDir string) ([]File, error) {
	u := unpacker{tmpDir: tmpDir}
	for _, f := range files {
		before := len(u.files)
		if err := u.add(f, 0); err != nil {
			return nil, err
		}
		if len(u.files) == before {
			return nil, fault.Invalid("%s holds no files.", f.Name)
		}
	}
	slices.SortStableFunc(u.files, func(a, b File) int { return strings.Compare(a.Name, b.Name) })
	return u.files, nil
}

type unpacker struct {
	tmpDir string
	files  []File
	count  int
	bytes  uint64
}

func (u *unpacker) add(f File, depth int) error {
	info, err := os.Stat(f.Path)
	if err != nil {
		return pathFault(f.Name, err)
	}
	if u.count++; u.count > MaxFiles {
		return fault.TooLarge("%s: there are more than the limit of %d files.", f.Name, MaxFiles)
	}
	if info.IsDir() {
		return u.addFolder(f)
	}
	file, err := os.Open(f.Path)
	if err != nil {
		return pathFault(f.Name, err)
	}
	defer file.Close()
	head := make([]byte, len(zipMagic))
	// An empty zip has only its closing record.
	if _, err := file.ReadAt(head, 0); err == nil && (string(head) == zipMagic || string(head) == "PK\x05\x06") {
		archive, err := openZip(f.Name, file, info.Size())
		if err != nil {
			return err
		}
		if !isDocument(archive) {
			return u.addZip(f.Name, archive, depth)
		}
	}
	u.files = append(u.files, f)
	return nil
}

func (u *unpacker) addFolder(folder File) error {
	return fs.WalkDir(os.DirFS(folder.Path), ".", func(inner string, entry fs.DirEntry, err error) error {
		name := path.Join(folder.Name, words.Storable(inner))
		switch {
		case err != nil:
			return pathFault(name, err)
		case inner != "." && clutter(inner) && entry.IsDir():
			return fs.SkipDir
		case entry.IsDir() || clutter(inner):
			return nil
		}
		f := File{Name: name, Path: path.Join(folder.Path, inner)}
		// A link to a file is followed. A link to a folder could lead in a circle.
		if info, err := os.Stat(f.Path); err == nil && info.Mode().IsRegular() {
			return u.add(f, 0)
		}
		return nil
	})
}

func (u *unpacker) addZip(name string, archive *zip.Reader, depth int) error {
	if depth == maxZipDepth {
		return fault.TooLarge("%s: zips are nested more than %d deep.", name, maxZipDepth)
	}
	// archive/zip refuses a member that outgrows its stated size, so the sum can be trusted.
	if u.bytes += unpackedSize(archive); u.bytes > MaxUnpackedBytes {
		return tooMuchUnpacked(name)
	}
	for _, member := range archive.File {
		inner := path.Clean("/" + strings.ReplaceAll(words.Storable(member.Name), `\`, "/"))[1:]
		if !member.Mode().IsRegular() || strings.HasSuffix(member.Name, `\`) || clutter(inner) {
			continue
		}
		if member.Flags&1 != 0 {
			return fault.Invalid("%s has a password. Unpack it, and give Rubric the folder or a zip with no password.", name)
		}
		f := File{Name: name + "/" + inner}
		var err error
		if f.Path, err = u.extract(member); err != nil {
			if diskError(err) {
				return err
			}
			return fault.Invalid("%s cannot be unpacked (%v). Zip it again, or give Rubric the folder.", f.Name, err)
		}
		if err := u.add(f, depth+1); err != nil {
			return err
		}
	}
	return nil
}

// extract never uses the member's name on disk, so no name can lead outside tmpDir.
func (u *unpacker) extract(member *zip.File) (string, error) {
	in, err := member.Open()
	if err != nil {
		return "", err
	}
	defer in.Close()
	out, err := os.CreateTemp(u.tmpDir, "unpacked-")
	if err != nil {
		return "", err
	}
	_, err = io.Copy(out, in)
	return out.Name(), errors.Join(err, out.Close())
}

func openZip(name string, r io.ReaderAt, size int64) (*zip.Reader, error) {
	archive, err := zip.NewReader(r, size)
	if err != nil && !errors.Is(err, zip.ErrInsecurePath) {
		return nil, fault.Invalid("%s was cut off or is damaged: the list of contents at its end is missing. Copy or download it again.", name)
	}
	return archive, nil
}

func unpackedSize(archive *zip.Reader) (total uint64) {
	for _, member := range archive.File {
		total += min(member.UncompressedSize64, MaxUnpackedBytes+1)
	}
	return total
}

func tooMuchUnpacked(name string) error {
	return fault.TooLarge("%s unpacks to more than the limit of %d GB.", name, MaxUnpackedBytes>>30)
}

// isDocument reports whether a zip is an Office or OpenDocument file.
func isDocument(archive *zip.Reader) bool {
	return slices.ContainsFunc(archive.File, func(member *zip.File) bool {
		return member.Name == "[Content_Types].xml" || member.Name == "mimetype"
	})
}

// clutter reports the files that desktops leave in folders.
func clutter(inner string) bool {
	return slices.ContainsFunc(strings.Split(strings.ToLower(inner), "/"), func(part string) bool {
		return strings.HasPrefix(part, ".") || strings.HasPrefix(part, "~$") ||
			part == "__macosx" || part == "thumbs.db" || part == "desktop.ini"
	})
}
