package rundir

import (
	"errors"
	"fmt"
	"io/fs"
	"net"
	"os"
	"path/filepath"

	"honeyfarm/internal/disk"
)

// SetFilter puts these compiled signatures in force. Without any content, workers stop inspecting requests.
func (d Dir) SetFilter(content []byte) error {
	if content == nil {
		return Unfilter(d.path)
	}
	if err := disk.Replace(d.file("filter"), content, 0o640, d.gid); err != nil {
		return fmt.Errorf("write the filter: %w", err)
	}
	return nil
}

// Unfilter takes the filter away from the workers.
func Unfilter(path string) error {
	if err := os.Remove(filepath.Join(path, "filter")); !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	return nil
}

// ListenToWorkers opens the socket that takes samples and faults.
func (d Dir) ListenToWorkers() (*net.UnixConn, error) {
	path := d.file("learning.sock")
	os.Remove(path + ".new")
	conn, err := net.ListenUnixgram("unixgram", &net.UnixAddr{Net: "unixgram", Name: path + ".new"})
	if err != nil {
		return nil, err
	}
	if err := publish(path+".new", path, 0o620, d.gid); err != nil {
		return nil, errors.Join(err, conn.Close())
	}
	return conn, nil
}
