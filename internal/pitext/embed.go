package pitext

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"syscall"
)

// Embed replaces each file(...) of the program with that file's bytes, which
// must lie within folder. With no folder, a file is an error. An error is an [*Error].
func (p *Program) Embed(folder string) error {
	e := embedder{folder: folder, read: map[string][]byte{}, room: MaxFileSize}
	for i := range p.Statements {
		s := &p.Statements[i]
		for _, args := range [][]Arg{s.Args, s.Outputs} {
			for _, arg := range args {
				if err := e.embed(arg.Value); err != nil {
					return &Error{Line: s.Line, Column: 1, Message: err.Error()}
				}
			}
		}
	}
	return nil
}

// FolderOf is the folder for the .pi file at path. A pipe or a device has none.
func FolderOf(path string) string {
	target, err := filepath.EvalSymlinks(path)
	if info, statErr := os.Stat(target); err != nil || statErr != nil || !info.Mode().IsRegular() {
		return ""
	}
	folder, _ := filepath.Abs(filepath.Dir(target))
	return folder
}

type embedder struct {
	folder string
	read   map[string][]byte
	room   int64
}

func (e *embedder) embed(v Value) error {
	switch v := v.(type) {
	case List:
		for _, item := range v {
			if err := e.embed(item); err != nil {
				return err
			}
		}
	case Data:
		for i, piece := range v {
			if piece.Form != File {
				continue
			}
			content, err := e.file(piece.Name)
			if inner, ok := errors.AsType[*fs.PathError](err); ok {
				err = inner.Err
			}
			if err != nil {
				return fmt.Errorf("cannot read %q from this file's folder: %w", piece.Name, err)
			}
			v[i] = Piece{Form: Text, Bytes: content, Repeat: piece.Repeat}
		}
	}
	return nil
}

func (e *embedder) file(path string) ([]byte, error) {
	if content, ok := e.read[path]; ok {
		return content, nil
	}
	if e.folder == "" {
		return nil, errors.New("it was given none")
	}
	root, err := os.OpenRoot(e.folder)
	if err != nil {
		return nil, err
	}
	defer root.Close()
	// Opening a pipe would wait for a writer.
	file, err := root.OpenFile(path, os.O_RDONLY|syscall.O_NONBLOCK, 0)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	info, err := file.Stat()
	switch {
	case err != nil:
		return nil, err
	case !info.Mode().IsRegular():
		return nil, errors.New("it is not a regular file")
	case info.Size() > e.room:
		return nil, fmt.Errorf("the files are over the limit of %d GiB in all", MaxFileSize>>30)
	}
	e.room -= info.Size()
	e.read[path] = make([]byte, info.Size())
	_, err = io.ReadFull(file, e.read[path])
	return e.read[path], err
}
