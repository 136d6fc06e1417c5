package manifest

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"k8s.io/cli-runtime/pkg/resource"

	"github.com/nodejoin/nodejoin/internal/textfile"
)

const stdinName = "standard input"

type file struct {
	name string
	// path is absolute, and empty for standard input.
	path string
	// named is false for a file that was found in a folder, and so may be anything.
	named bool
}

// list gives each file once, however many of the paths lead to it.
func list(options Options) (files []file, notes []string, _ error) {
	seen := map[string]bool{}
	add := func(f file) error {
		if !seen[f.path] {
			seen[f.path] = true
			files = append(files, f)
		}
		if len(files) > MaxFiles {
			return fmt.Errorf("there are more YAML and JSON files than the limit of %d; name fewer folders", MaxFiles)
		}
		return nil
	}
	for _, path := range options.Paths {
		if err := expand(path, options.Recursive, add, &notes); err != nil {
			return nil, nil, err
		}
	}
	return files, notes, nil
}

func expand(path string, recursive bool, add func(file) error, notes *[]string) error {
	if path == "" {
		return errors.New("-f is empty")
	}
	if path == "-" {
		return add(file{name: stdinName, named: true})
	}
	if strings.Contains(path, "://") {
		return fmt.Errorf("%s: URLs are not read; download the file, or pipe it to -f -", path)
	}
	info, err := os.Stat(path)
	if errors.Is(err, fs.ErrNotExist) {
		return fmt.Errorf("%s: no such file or folder", path)
	} else if err != nil {
		return err
	}
	root, err := filepath.Abs(path)
	if err != nil {
		return err
	}
	if !info.IsDir() {
		return add(file{name: path, path: root, named: true})
	}
	return fs.WalkDir(os.DirFS(path), ".", func(inner string, entry fs.DirEntry, err error) error {
		// Hidden entries are Git's, editors' and, in a mounted ConfigMap, second copies of each file.
		hidden := inner != "." && strings.HasPrefix(filepath.Base(inner), ".")
		switch {
		case err != nil:
			return fmt.Errorf("%s: %w", path, err)
		case entry.IsDir() && (hidden || inner != "." && !recursive):
			return fs.SkipDir
		case recursive && !hidden && entry.Type() == fs.ModeSymlink && isFolder(filepath.Join(path, inner)):
			*notes = append(*notes, filepath.Join(path, inner)+" is a link to a folder, and is not followed; name it with -f")
			return nil
		case entry.IsDir() || hidden || !slices.Contains(resource.FileExtensions, strings.ToLower(filepath.Ext(inner))):
			return nil
		}
		return add(file{name: filepath.Join(path, inner), path: filepath.Join(root, inner)})
	})
}

func isFolder(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.IsDir()
}

func (f file) read(stdin io.Reader) ([]byte, error) {
	if f.path == "" {
		return textfile.Read(stdin, f.name, MaxFileSize)
	}
	opened, err := os.Open(f.name)
	if err != nil {
		return nil, err
	}
	defer func() { _ = opened.Close() }()
	return textfile.Read(opened, f.name, MaxFileSize)
}
