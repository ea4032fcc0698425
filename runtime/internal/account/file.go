package account

import (
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"syscall"
)

const (
	version           = 1
	accountsFile      = "accounts.json"
	firstPasswordFile = "first-password"
)

type stored struct {
	Version  int       `json:"version"`
	Accounts []Account `json:"accounts"`
}

// List returns every account.
func (b Book) List() ([]Account, error) {
	path := filepath.Join(string(b), accountsFile)
	data, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	var file stored
	if err := json.Unmarshal(data, &file); err != nil {
		return nil, fmt.Errorf("%s is damaged: restore it, or remove it and restart the monitor (%w)", path, err)
	}
	if file.Version != version {
		return nil, fmt.Errorf("%s has format %d, and this program reads format %d", path, file.Version, version)
	}
	return file.Accounts, nil
}

// Begin gives a new console its first admin. It leaves an old one alone, even if that admin has been removed.
func (b Book) Begin() error {
	if _, err := b.List(); !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	if err := os.MkdirAll(string(b), 0o700); err != nil {
		return err
	}
	return b.locked(func(root *os.Root) error {
		first, password := Account{Kind: User, Name: FirstUser, Role: Admin}, rand.Text()
		first.setSecret(password)
		if err := replace(root, firstPasswordFile, []byte(password+"\n")); err != nil {
			return err
		}
		return save(root, []Account{first})
	})
}

// locked confines do to the folder, because root also writes here, among files that the monitor's user owns.
func (b Book) locked(do func(*os.Root) error) error {
	root, err := os.OpenRoot(string(b))
	if err != nil {
		return err
	}
	defer root.Close()
	folder, err := root.Open(".")
	if err != nil {
		return err
	}
	defer folder.Close()
	if err := syscall.Flock(int(folder.Fd()), syscall.LOCK_EX); err != nil {
		return err
	}
	return do(root)
}

func (b Book) change(edit func(*os.Root, []Account) ([]Account, error)) error {
	return b.locked(func(root *os.Root) error {
		accounts, err := b.List()
		if err != nil {
			return err
		}
		if accounts, err = edit(root, accounts); err != nil {
			return err
		}
		return save(root, accounts)
	})
}

func save(root *os.Root, accounts []Account) error {
	data, err := json.MarshalIndent(stored{version, accounts}, "", "  ")
	if err != nil {
		return err
	}
	return replace(root, accountsFile, append(data, '\n'))
}

// replace puts a file in place in one step, for the folder's owner alone.
func replace(root *os.Root, name string, data []byte) error {
	folder, err := root.Stat(".")
	if err != nil {
		return err
	}
	staged := name + ".new"
	root.Remove(staged)
	file, err := root.OpenFile(staged, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
	if err != nil {
		return err
	}
	_, err = file.Write(data)
	if err = errors.Join(err, file.Chown(int(folder.Sys().(*syscall.Stat_t).Uid), -1), file.Sync(), file.Close()); err != nil {
		return err
	}
	return root.Rename(staged, name)
}
