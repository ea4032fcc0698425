// Package account keeps the console's users and API tokens.
//
// They are one file, which is read for each request, so that a change by the honeyfarm command counts at once.
package account

import (
	"crypto/pbkdf2"
	"crypto/rand"
	"crypto/sha256"
	"crypto/subtle"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"regexp"
	"slices"
	"strings"
	"time"
	"unicode/utf8"
)

const (
	// FirstUser is the admin that a new console has.
	FirstUser = "admin"
	// MinPassword is the length of the shortest password, in characters.
	MinPassword = 12
	rounds      = 600_000
	tokenPrefix = "honeyfarm_"
)

// Role is what an account may do.
type Role string

// The roles. A viewer changes nothing, and sees no credential.
const (
	Viewer Role = "viewer"
	Admin  Role = "admin"
)

// Kind tells users from tokens.
type Kind string

// The kinds of account.
const (
	User  Kind = "user"
	Token Kind = "token"
)

// ErrUnknown says that no account fits. It does not say what was wrong.
var ErrUnknown = errors.New("wrong name, password or token")

var validName = regexp.MustCompile(`^[a-z0-9][a-z0-9._@-]{0,63}$`)

// Account is a user or a token.
type Account struct {
	Kind    Kind      `json:"kind"`
	Name    string    `json:"name"`
	Role    Role      `json:"role"`
	Changed time.Time `json:"changed"`
	// Salt is new with each password.
	Salt string `json:"salt,omitempty"`
	Hash []byte `json:"hash,omitempty"`
}

// Book is the folder that holds the accounts.
type Book string

func tidy(word string) string { return strings.ToLower(strings.TrimSpace(word)) }

// ParseRole reads a role as people type it.
func ParseRole(word string) (Role, error) {
	if role := Role(tidy(word)); role == Viewer || role == Admin {
		return role, nil
	}
	return "", fmt.Errorf("%.40q is no role: give viewer or admin", word)
}

// hash is slow for a password. A token is random, and needs no stretching.
func (a Account) hash(secret string) []byte {
	if a.Kind == Token {
		sum := sha256.Sum256([]byte(secret))
		return sum[:]
	}
	key, err := pbkdf2.Key(sha256.New, secret, []byte(a.Salt), rounds, sha256.Size)
	if err != nil {
		panic(err)
	}
	return key
}

func (a Account) opensWith(secret string) bool {
	return subtle.ConstantTimeCompare(a.hash(secret), a.Hash) == 1
}

func (a *Account) setSecret(secret string) {
	if a.Changed = time.Now().UTC(); a.Kind == User {
		a.Salt = rand.Text()
	}
	a.Hash = a.hash(secret)
}

func index(accounts []Account, kind Kind, name string) int {
	return slices.IndexFunc(accounts, func(a Account) bool { return a.Kind == kind && a.Name == tidy(name) })
}

// Find returns a user.
func (b Book) Find(name string) (Account, error) {
	accounts, err := b.List()
	if err != nil {
		return Account{}, err
	}
	if at := index(accounts, User, name); at >= 0 {
		return accounts[at], nil
	}
	return Account{}, ErrUnknown
}

// CheckPassword takes as long for a user who does not exist.
func (b Book) CheckPassword(name, password string) (Account, error) {
	user, err := b.Find(name)
	if !user.opensWith(password) && err == nil {
		return Account{}, ErrUnknown
	}
	return user, err
}

// CheckToken returns a token's account.
func (b Book) CheckToken(token string) (Account, error) {
	accounts, err := b.List()
	if err != nil {
		return Account{}, err
	}
	for _, a := range accounts {
		if a.Kind == Token && a.opensWith(token) {
			return a, nil
		}
	}
	return Account{}, ErrUnknown
}

// Add makes an account, and returns its password or token.
func (b Book) Add(kind Kind, name string, role Role) (secret string, err error) {
	added := Account{Kind: kind, Name: tidy(name), Role: role}
	if !validName.MatchString(added.Name) {
		return "", fmt.Errorf("%.80q is no name: use up to 64 letters, digits and . _ @ -", name)
	}
	if secret = rand.Text(); kind == Token {
		secret = tokenPrefix + secret
	}
	added.setSecret(secret)
	return secret, b.change(func(_ *os.Root, accounts []Account) ([]Account, error) {
		if index(accounts, kind, name) >= 0 {
			return nil, fmt.Errorf("the %s %s exists: remove it first, or choose another name", kind, added.Name)
		}
		return append(accounts, added), nil
	})
}

// edit changes the list at the place of an account.
func (b Book) edit(kind Kind, name string, do func(accounts []Account, at int) []Account) error {
	return b.change(func(root *os.Root, accounts []Account) ([]Account, error) {
		at := index(accounts, kind, name)
		if at < 0 {
			return nil, fmt.Errorf("there is no %s %.80q: `honeyfarm console` lists them", kind, name)
		}
		if kind == User && accounts[at].Name == FirstUser {
			if err := root.Remove(firstPasswordFile); err != nil && !errors.Is(err, fs.ErrNotExist) {
				return nil, err
			}
		}
		return do(accounts, at), nil
	})
}

// Remove deletes an account.
func (b Book) Remove(kind Kind, name string) error {
	return b.edit(kind, name, func(accounts []Account, at int) []Account { return slices.Delete(accounts, at, at+1) })
}

// CheckNewPassword says why a password will not do.
func CheckNewPassword(password string) error {
	if utf8.RuneCountInString(password) < MinPassword {
		return fmt.Errorf("the password is too short: use %d characters or more", MinPassword)
	}
	return nil
}

// SetPassword gives a user a new password.
func (b Book) SetPassword(name, password string) error {
	if err := CheckNewPassword(password); err != nil {
		return err
	}
	return b.edit(User, name, func(accounts []Account, at int) []Account {
		accounts[at].setSecret(password)
		return accounts
	})
}

// FirstPassword returns FirstUser's password, until it is changed.
func (b Book) FirstPassword() (password string, err error) {
	err = b.locked(func(root *os.Root) error {
		data, err := root.ReadFile(firstPasswordFile)
		password = strings.TrimSpace(string(data))
		return err
	})
	return password, err
}
